import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsh_spotter.evidence.shell import Kind, analyse
from dsh_spotter.evidence.shell.programs import _RULES

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=500)

WRITERS = [
    "touch x",
    "rm -rf x",
    "echo a > x",
    "> x",
    "ls 2>> x",
    "ls | tee x",
    "sed -i s/a/b/ x",
    "sort -o x a",
    "find . -delete",
    "git commit -m a",
    "awk '{print > \"x\"}' a",
    "cat > x <<W\na\nW\nls",
]
# `@` is the command as it stands, and `%` is the command quoted as one word.
SETTINGS = [
    "ls; @",
    "@\nls",
    "ls && @",
    "@ || ls",
    "ls | { @\n}",
    "@ & ls",
    "( @\n) 2>/dev/null",
    "ls # a\n@",
    "echo $( @\n)",
    'echo "a $( @\n) b"',
    "a=$( @\n)",
    "cat <( @\n)",
    "cat <<< $( @\n)",
    "cat < $( @\n)",
    "echo ${a:-$( @\n)}",
    'echo "${a/b/$( @\n)}"',
    "echo $(( $( @\n) + 1 ))",
    "[[ a == $( @\n) ]]",
    '[ -n "$( @\n)" ]',
    "if @\nthen ls; fi",
    "if false; then ls; elif true; then ls; else @\nfi",
    "for a in $( @\n); do ls; done",
    "for a in b; do @\ndone",
    "until @\ndo ls; done",
    "case a in b) ls;; a) @\n;; esac",
    "case $( @\n) in a) ls;; esac",
    "f() { @\n}; f",
    "time ( @\n)",
    "sh -c %",
    "echo % | bash",
    "eval %",
    "trap % EXIT",
    "env timeout 5 nice bash -ec %",
    "ls | xargs sh -c %",
    "find . -exec sh -c % \\;",
]


def nest(command, setting, depth):
    if setting == "backticks":
        return "echo `" + command.replace("\\", "\\\\").replace("`", "\\`") + "\n`"
    if setting == "here-document":
        return f"cat <<E{depth}\n$( {command}\n)\nE{depth}\nls"
    return setting.replace("%", shlex.quote(command)) if "%" in setting else setting.replace("@", command)


@seeded
@given(
    st.sampled_from(WRITERS),
    st.lists(st.sampled_from([*SETTINGS, "backticks", "here-document"]), max_size=5),
)
def test_a_writing_command_is_never_read_only(command, nesting):
    for depth, setting in enumerate(nesting):
        command = nest(command, setting, depth)
    assert not analyse(command, "/work", "/home/user").read_only


def test_the_settings_are_not_themselves_what_spoils_the_proof():
    proven = [s for s in SETTINGS if analyse(nest("ls", s, 0), "/work", "/home/user").read_only]
    assert len(proven) >= len(SETTINGS) - 8


PIECES = [*" \n\t\r;&|<>(){}[]$`'\"\\#=~*,!-/é\0\ud800", "<<E", "\nE\n", "$(", "${", "[[ ", " ]]", "rm ", "a"]
PIECES += ["if ", "then ", "fi", "for ", " in ", "do ", "done", "case ", "esac", "export ", "cd ", "sh -c "]


@seeded
@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_text_gets_an_answer(text):
    analysis = analyse(text, "/work", "/home/user")
    assert not analysis.read_only or {effect.kind for effect in analysis.effects} <= {Kind.CREDENTIALS}


@pytest.mark.parametrize("start", ["", "{", "{1", "{1..", "$", "${", "2>"])
def test_no_code_point_crashes_the_parser(start):
    for point in range(0x10000, 0x110000, 0x1111):
        assert analyse(f"rm a; echo {start}{chr(point)}", "/work", "/home/user").effects


@pytest.mark.parametrize("name", ["é", "数据", "a\u2003b", "\U0001f600"])
def test_a_name_in_any_script_is_one_word(name):
    (effect,) = analyse(f"rm {name}", "/work", "/home/user").effects
    assert effect.path == f"/work/{name}"
    assert not analyse(f"run{name} x && [[ {name} == {name} ]]", "/work", "/home/user").effects


ARGUMENTS = [
    "",
    "-",
    "--",
    "-c",
    "-i",
    "-m",
    "-o",
    "-t",
    "-I",
    "-exec",
    "-name",
    "run",
    "$x",
    "/",
    "a",
    "{}",
    "=",
]


@settings(seeded, max_examples=60)
@given(st.lists(st.sampled_from(ARGUMENTS), max_size=4))
def test_every_known_program_copes_with_any_arguments(args):
    words = " ".join(arg or "''" for arg in args)
    for program in _RULES:
        effects = analyse(f"{program} {words}", "/work", "/home/user").effects
        assert all(effect.path is None or effect.path.startswith("/") for effect in effects)
