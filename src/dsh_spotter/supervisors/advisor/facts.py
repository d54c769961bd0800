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
# `pytest | tail` exits 0 whatever the tests did.
_FAILURES = re.compile(
    r"\b[1-9]\d* (?:failed|failing|failures?|errors?)\b|^(?:FAILED|FAIL|not ok)\b", re.MULTILINE
)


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
        tests, written = read_command(command, cwd, self._home)
        for path in written:
            self._change(path)
        if not tests:
            return
        # In `sed -i … && pytest` the edit comes first, and in `pytest > log` the file is no edit.
        self._changed.clear()
        shown = excerpt(command, _COMMAND_CHARS, self._redactor)
        self._last_run = f"The last test run {_outcome(result)}. Its command: `{shown}`."

    def _change(self, path: str) -> None:
        if not path.startswith(self._workspace):
            return
        name = path.removeprefix(self._workspace)
        for paths in (self._changed, self._tests_changed) if _TEST_FILE.search(name) else (self._changed,):
            if len(paths) <= _PATHS_KEPT:
                paths[excerpt(name, _COMMAND_CHARS, self._redactor)] = None


def _outcome(result: ev.Result) -> str:
    if result.exit_code is None:
        return "was started in the background, so its result is not known"
    if result.exit_code:
        return f"failed (exit code {result.exit_code})"
    if _FAILURES.search(result.text[-2000:]):
        return "failed, going by its output, though the command exited 0"
    return "passed (exit code 0)"


def _listed(paths: dict[str, None]) -> str:
    return ", ".join(list(paths)[:_PATHS_KEPT]) + (" and more" if len(paths) > _PATHS_KEPT else "")
