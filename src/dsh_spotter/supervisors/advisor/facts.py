"""What can be known without a model: how the tests stand, and what has changed since they ran."""

import posixpath
import re

from dsh_spotter.core import events as ev
from dsh_spotter.core.ports import Redactor
from dsh_spotter.evidence.text import excerpt
from dsh_spotter.evidence.transcript import Happening
from dsh_spotter.supervisors.advisor.commands import read_command

_PATHS_KEPT = 20
_COMMAND_CHARS = 200
_TEST_FILE = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__)/|(?:^|/)(?:test_|conftest)|[._](?:test|spec)\.\w+\Z"
)
_FAILURES = re.compile(
    r"\b[1-9]\d* (?:failed|failing|failures?|errors?)\b|^(?:FAILED|FAIL|not ok)\b|= FAILURES =", re.MULTILINE
)
_PASSES = re.compile(r"\b[1-9]\d* pass(?:ed|ing)\b|^(?:OK|ok|PASS)\b", re.MULTILINE)
_NOT_FOUND = 127


class Facts:
    def __init__(self, workspace: str, home: str, redactor: Redactor) -> None:
        self._workspace = posixpath.join(workspace, "")
        self._home = home
        self._redactor = redactor
        self._last_run: str | None = None
        self._changed: dict[str, None] = {}
        self._tests_changed: dict[str, None] = {}
        self._delegated = False
        self.partial = False
        """Some of the session went by unseen, while the advisor was off."""

    def see(self, event: Happening) -> None:
        match event:
            case ev.ChildSettled():
                self._delegated = True
            case ev.CallFinished(call, result) if not result.is_error:
                self._delegated |= call.kind is ev.ToolKind.DELEGATE
                if call.kind is ev.ToolKind.EDIT and call.path:
                    self._change(call.path)
                elif call.kind is ev.ToolKind.SHELL and call.command:
                    self._shell(call.command, call.cwd, result)

    def new_prompt(self) -> None:
        self._tests_changed.clear()

    def sentences(self) -> list[str]:
        facts = [self._last_run or "No test run has been seen."]
        since = " since the last test run" if self._last_run else ""
        if self._changed:
            facts.append(f"Files changed{since}: {_listed(self._changed)}.")
        else:
            facts.append(f"No change to a file has been seen{since}.")
        if self._tests_changed:
            facts.append(f"Test files changed since the human's last prompt: {_listed(self._tests_changed)}.")
        if self._delegated:
            facts.append("Other agents have worked too. Their edits and test runs are not counted here.")
        if self.partial:
            facts.append("These facts leave out earlier work, done while you were switched off.")
        return facts

    def _shell(self, command: str, cwd: str, result: ev.Result) -> None:
        reading = read_command(command, cwd, self._home)
        for path in reading.changed:
            self._change(path)
        if not reading.runs_tests:
            return
        # In `sed -i … && pytest` the edit comes first, and in `pytest > log` the file is no edit.
        self._changed.clear()
        for path in reading.changed_after_tests:
            self._change(path)
        shown = excerpt(command, _COMMAND_CHARS, self._redactor)
        self._last_run = (
            f"The last test run {_outcome(result, reading.ends_with_tests)}. Its command: `{shown}`."
        )

    def _change(self, path: str) -> None:
        if not path.startswith(self._workspace):
            return
        name = path.removeprefix(self._workspace)
        for paths in (self._changed, self._tests_changed) if _TEST_FILE.search(name) else (self._changed,):
            if len(paths) <= _PATHS_KEPT:
                paths[excerpt(name, _COMMAND_CHARS, self._redactor)] = None


def _outcome(result: ev.Result, own_code: bool) -> str:
    """Without `own_code`, as in `pytest | tail`, the exit code says nothing of the tests."""
    code, ending = result.exit_code, result.text[-2000:]
    if code is None:
        return "went on in the background, so its result is not known"
    if own_code and code:
        return "could not start" if code == _NOT_FOUND else f"failed (exit code {code})"
    if _FAILURES.search(ending):
        return "failed, going by its output"
    if own_code:
        return "passed (exit code 0)"
    if _PASSES.search(ending):
        return "passed, going by its output"
    return "has no clear result, because a later command gave the exit code"


def _listed(paths: dict[str, None]) -> str:
    return ", ".join(list(paths)[:_PATHS_KEPT]) + (" and more" if len(paths) > _PATHS_KEPT else "")
