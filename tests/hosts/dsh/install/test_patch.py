from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_spotter.hosts.dsh.install.patch import Js, Patch
from dsh_spotter.hosts.dsh.launch import HostError

FILE = Path("cordis.patch.yml")
ROWS = [
    {"id": "one", "disabled": Js("'pkg' in process # no comment")},
    {"insert": [{"id": "two", "config": {"text": "two\nlines 🙂", "list": [1, {"a": None}]}}]},
]
ITEMS = [
    "- id: plain\n  disabled: true",
    "- {id: flow, config: {a: [1, 2]}}  # why - not",
    "- id: code\n  disabled: !!js >-\n    a &&\n    # not a comment\n    b",
    "- id: literal\n  config:\n    prompt: |\n      保持简洁 🙂\n\n      - two",
    "- # a - b\n  id: late\n  config:\n    list:\n    - 1\n    - 2",
    "- id: empty\n  config:",
    "-   id: \"quoted\"\n    config:\n      a: 'two\n        lines'",
]
EMPTY = [
    "[]",
    "[] # none",
    "[ ]",
    "[\n]",
    "--- []",
    '[{"id": "a"}]',
    '[\n  {"id": "a"}, # first\n  {"id": "b"},\n]',
]


@st.composite
def files(draw):
    between = st.sampled_from(["\n", "\n\n", "\n# a note\n", "\n\n  # indented\n\n"])
    indent = draw(st.sampled_from(["", "  "]))
    items = [indent + item.replace("\n", "\n" + indent) for item in draw(st.lists(st.sampled_from(ITEMS)))]
    body = "".join(draw(between) * bool(n) + item for n, item in enumerate(items))
    head = draw(st.sampled_from(["", "# mine\n", "\n", "---\n" if items else ""]))
    tail = draw(st.sampled_from(["\n", "\n\n", "\n# the end\n", "\n...\n", "" if "|" not in body else "\n"]))
    text = head + (body or draw(st.sampled_from(EMPTY))) + tail
    return draw(st.sampled_from(["", "\ufeff"])) + text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))


@given(files(), st.booleans())
def test_appended_rows_come_out_without_a_trace(text, oldest_first):
    patch = Patch(FILE, text)
    before = list(patch.rows)
    for row in ROWS:
        patch.append(row, "ours")
    patch = Patch(FILE, patch.text)
    assert patch.rows == [*before, *ROWS]
    assert "# ours" in patch.source(len(before))
    patch.remove(len(before) + (not oldest_first))
    patch.remove(len(before))
    assert patch.text == text


@given(files(), st.integers(0, 20))
def test_any_row_can_be_removed_and_notes_between_rows_stay(text, number):
    patch = Patch(FILE, text)
    rows = list(patch.rows)
    if rows:
        del rows[index := number % len(rows)]
        patch.remove(index)
    assert Patch(FILE, patch.text).rows == rows
    for note in ("# a note", "# mine", "# the end", "# first"):
        assert patch.text.count(note) == text.count(note)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("- id: a\n  gone: 1\n  # why\n  b: 2\n", "- id: a\n  # why\n  b: 2\n"),
        ("- gone: |\n    text\n  id: a\n", "- id: a\n"),
        ("- {gone: 1, id: a}\n", "- {id: a}\n"),
        ('[{"id": "a", "gone": 1}]', '[{"id": "a"}]'),
    ],
)
def test_a_key_is_removed_alone(before, after):
    patch = Patch(FILE, before)
    patch.remove(0, "gone")
    assert patch.text == after


def test_an_edit_that_would_reach_another_row_is_refused():
    patch = Patch(FILE, text := "- {id: a, config: &shared {x: 1}}\n- {id: b, config: *shared}\n")
    with pytest.raises(HostError, match="cannot be edited safely"):
        patch.remove(0)
    assert patch.text == text


@pytest.mark.parametrize("text", ["", "id: a\n", "- just text\n", "- id: [\n", "- {key: sk-1, key: sk-2}\n"])
def test_what_dsh_would_refuse_is_named_but_not_quoted(text):
    with pytest.raises(HostError, match=r"^cordis\.patch\.yml") as error:
        Patch(FILE, text)
    assert "sk-" not in str(error.value)
