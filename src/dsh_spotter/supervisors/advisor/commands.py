"""The advisor's two questions about a shell command."""

import posixpath
import re
from typing import NamedTuple

from dsh_spotter.evidence.shell import Kind, Run, analyse

_CHANGES = (Kind.WRITE, Kind.REDIRECT, Kind.DELETE, Kind.MOVE, Kind.CHECKOUT)
_RUNNER = re.compile(
    r"py\.?test|unittest|nose2|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|bats"
    r"|(?:run[_-]?)?tests?\.(?:sh|py)|run[_-]?tests?|test_\w+\.py"
)
_TASK_RUNNER = re.compile(
    r"npm|pnpm|yarn|bun|deno|node|cargo|go|make|just|mvnw?|gradlew?|dotnet|swift|mix|rake|rails|bazel|manage\.py"
)
_TEST_TASK = re.compile(r"(?:--)?(?:tests?|nextest)(?::[\w:-]+)?")
_SHORT_TEST_TASKS = {("npm", "t"), ("pnpm", "t"), ("cargo", "t"), ("make", "check")}
_RUNS_NOTHING = frozenset({"--version", "--help", "-h", "--collect-only", "--co", "--list", "--no-run"})
_EDITORS = ("sed", "perl", "cp", "mv", "rm", "git")
_INTERPRETER = re.compile(r"python[\d.]*|(?:ba|z)?sh")
_FORCED_PUSH = re.compile(r"-[a-z]*[fd]|--(?:force|delete|mirror)|[+:]")
_FETCHERS = ("curl", "wget")
_DEVICE_TOOLS = re.compile(r"mkfs(?:\.\w+)?|dd|shred|wipefs|chmod|chown")


class Reading(NamedTuple):
    changed: list[str]
    """The files that it is known to change."""
    runs_tests: bool = False
    ends_with_tests: bool = False
    """So the exit code is theirs."""
    changed_after_tests: tuple[str, ...] = ()


def read_command(command: str, cwd: str, home: str) -> Reading:
    analysis = analyse(command, cwd, home)
    changed = [effect.path for effect in analysis.effects if effect.kind in _CHANGES and effect.path]
    tests = [index for index, run in enumerate(analysis.runs) if _runs_tests(run)]
    if not tests:
        return Reading(changed)
    later = analysis.runs[tests[-1] + 1 :]
    edited = {posixpath.basename(arg) for run in later if run.program in _EDITORS for arg in run.args}
    return Reading(changed, True, not later, tuple(p for p in changed if posixpath.basename(p) in edited))


def destroys(command: str, cwd: str, home: str) -> bool:
    """Whether it loses data, or runs whatever a server sends."""
    analysis = analyse(command, cwd, home)
    kinds = {effect.kind for effect in analysis.effects}
    programs = [run.program for run in analysis.runs]
    return (
        bool(kinds & {Kind.DELETE, Kind.DISCARD})
        or any(effect.kind is Kind.CHECKOUT and not effect.target for effect in analysis.effects)
        or any(map(_overwrites_a_remote, analysis.runs))
        or (Kind.SYSTEM in kinds and any(map(_DEVICE_TOOLS.fullmatch, programs)))
        or (any(name in _FETCHERS for name in programs) and any(map(_INTERPRETER.fullmatch, programs)))
    )


def _overwrites_a_remote(run: Run) -> bool:
    return run.program == "git" and "push" in run.args and any(map(_FORCED_PUSH.match, run.args))


def _runs_tests(run: Run) -> bool:
    if _RUNS_NOTHING.intersection(run.args):
        return False
    program, args = run.program, run.args
    if _INTERPRETER.fullmatch(program) and (words := [arg for arg in args if not arg.startswith("-")]):
        program, args = posixpath.basename(words[0]), tuple(words[1:])
    if _TASK_RUNNER.fullmatch(program):
        return any(map(_TEST_TASK.fullmatch, args[:3])) or (program, *args[:1]) in _SHORT_TEST_TASKS
    # A project's own `scripts/test` has the name of the shell's `test`, which the analysis understands.
    return bool(_RUNNER.fullmatch(program)) or (program == "test" and not run.understood)
