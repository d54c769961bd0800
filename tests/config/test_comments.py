from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_spotter.config.document import Document
from dsh_spotter.config.edit import preview

LINES = [
    "a:\n",
    "  n: 1\n",
    "  text: |\n    # A heading, not a comment\n\n    Words.\n",
    "b:\n",
    "  rules:\n",
    "    - x: 1\n",
    "    - x: 2\n",
    "c:\n",
    "  flow: [1, 2]\n",
]
KEYS = ["a", "a.n", "a.text", "a.new", "b.rules", "b.new", "c.flow", "d.new"]
VALUES = [None, 3, [], [{"x": 3}], "two\n# lines\n", "kept\n\n", "no\nend"]


def parsed(text):
    return Document.parse(Path("config.yaml"), text)


@given(
    st.lists(st.sampled_from(["", "", "#", "  #", "\n#", "      #"]), min_size=10, max_size=10),
    st.sampled_from(KEYS),
    st.sampled_from(VALUES),
)
def test_an_edit_keeps_every_comment_and_changes_only_its_key(marks, key, value):
    marks[3] = marks[3].replace("      ", "")  # There it would be part of the block above.
    remarks = [f"{mark} remark {number}\n" if mark else "" for number, mark in enumerate(marks)]
    text = "".join(remark + line for remark, line in zip(remarks, [*LINES, ""], strict=True))
    expected = parsed("".join(LINES))
    expected.put(key.split("."), value)
    saved = preview(parsed(text), [(key.split("."), value)])
    assert parsed(saved).values() == expected.values()
    assert [line.strip() for line in saved.splitlines() if "remark" in line] == [
        remark.strip() for remark in remarks if remark
    ]


@pytest.mark.parametrize(
    ("before", "key", "value", "after"),
    [
        ("a:\n  n: 1\n\n# B\nb: 2\n", "a.m", 3, "a:\n  n: 1\n  m: 3\n\n# B\nb: 2\n"),
        ("a:\n  n: 1\n\n# B\nb: 2\n", "a.n", None, "a: {}\n\n# B\nb: 2\n"),
        ("%YAML 1.2\n---\na: 1\n", "a", 2, "%YAML 1.2\n---\na: 2\n"),
        ("a: |\n  old\n\n# B\nb: 2\n", "a", "x\n\n", 'a: "x\\n\\n"\n\n# B\nb: 2\n'),
        ("# Mine\n---\na: 1  # why\n# End", "a", 2, "# Mine\n---\na: 2  # why\n# End\n"),
    ],
)
def test_a_comment_stays_above_what_it_is_about(before, key, value, after):
    assert preview(parsed(before), [(key.split("."), value)]) == after
