"""dsh's tools as neutral calls."""

import posixpath
import re
from collections.abc import Mapping
from typing import Any

from dsh_spotter.core.events import Call, Escalation, Result, SandboxMode, ToolKind
from dsh_spotter.core.session import Session

SANDBOX_MODES: dict[str, SandboxMode] = {
    "read-only": "read-only",
    "workspace-write": "workspace-write",
    "danger-full-access": "off",
}
"""From the narrowest to the widest."""

_TOOLS = {
    ToolKind.READ: "read read_image",
    ToolKind.SEARCH: "glob grep",
    ToolKind.EDIT: "edit write str_replace_editor",
    ToolKind.SHELL: "bash pwsh terminal_send",
    ToolKind.TODO: "todo_write",
    ToolKind.DELEGATE: "subagent subagent_fork workflow",
    ToolKind.PROGRAM: "run_code",
    ToolKind.COORDINATE: "ask_user_question exit_plan_mode send_message job_output subagent_result",
}
_KINDS = {tool: kind for kind, tools in _TOOLS.items() for tool in tools.split()}
_COMMANDS = {
    "bash": ("command", "bash"),
    "pwsh": ("command", "powershell"),
    "terminal_send": ("text", "bash"),
    "run_code": ("code", "javascript"),
}
_ESCALATION_FIELDS = ("sandbox_permissions", "justification")
_EXIT_CODE = re.compile(r"\[exit code: (\d{1,5})\]\Z")
_KILLED = re.compile(r"\[(?:killed by signal: \w+|timed out after \d+ms|stopped: .*)\]\Z")
_STILL_RUNNING = re.compile(r"^\[still running after \d+ms; moved to background job .*\]\n.*\Z", re.MULTILINE)


def kind_of(tool: str) -> ToolKind:
    return _KINDS.get(tool) or (ToolKind.DELEGATE if tool.startswith("subagent_") else ToolKind.OTHER)


def build_call(
    session: Session, id: str, tool: str, arguments: Any, parent: str | None = None, escalates: bool = False
) -> Call:
    """The arguments are as the model wrote them: dsh has not validated them yet.

    `escalates` says that the tool takes the escalation fields. One that ignores them raises no
    approval request, so its call must not be left for one.
    """
    given: Mapping[str, Any] = arguments if isinstance(arguments, dict) else {}

    def text(*keys: str) -> str | None:
        return next((value for key in keys if isinstance(value := given.get(key), str)), None)

    kind = kind_of(tool)
    if tool == "str_replace_editor" and text("command") == "view":
        kind = ToolKind.READ
    key, dialect = _COMMANDS.get(tool, ("", "bash"))
    on_files = kind in (ToolKind.READ, ToolKind.SEARCH, ToolKind.EDIT)
    escalation = _escalation(session, *map(text, _ESCALATION_FIELDS)) if escalates else None
    # Another plugin's tool may have a `justification` of its own.
    fields = [key for key in _ESCALATION_FIELDS if key in given and (escalates or kind is not ToolKind.OTHER)]
    return Call(
        id,
        tool,
        kind,
        given,
        cwd=_absolute(session.cwd, text("workdir") if kind is ToolKind.SHELL else None),
        command=text(key) if key else None,
        dialect=dialect,
        path=_absolute(session.cwd, text("file_path", "path")) if on_files else None,
        old=text("old_string", "old_str") if on_files else None,
        new=text("new_string", "new_str", "content", "file_text") if on_files else None,
        escalation=escalation,
        parent=parent,
        escalation_fields=tuple(fields),
        malformed_escalation=bool(
            escalates and fields and not escalation and not _idle(session, tool, given)
        ),
    )


def build_result(call: Call, text: str, is_error: bool) -> Result:
    if call.kind is not ToolKind.SHELL or is_error:
        return Result(text, is_error)
    ending = text[-400:].rstrip()
    if found := _EXIT_CODE.search(ending):
        return Result(text, exit_code=int(found[1]))
    if call.arguments.get("run_in_background") or _STILL_RUNNING.search(ending):
        return Result(text)
    return Result(text, exit_code=128 if _KILLED.search(ending) else 0)


def _absolute(cwd: str, path: str | None) -> str:
    return posixpath.normpath(posixpath.join(cwd, path)) if path else cwd


def escalation_request(call: Call) -> str | None:
    """The reason with which dsh would ask for this call's approval, for judging it with no host."""
    if call.escalation is None:
        return None
    return f"escalate sandbox to {call.arguments['sandbox_permissions']}: {call.escalation.justification}"


def _escalation(session: Session, wanted: str | None, justification: str | None) -> Escalation | None:
    order = list(SANDBOX_MODES.values())
    mode = SANDBOX_MODES.get(wanted or "")
    if mode and justification and justification.strip() and order.index(mode) > order.index(session.sandbox):
        return Escalation(mode, justification)
    return None


def _idle(session: Session, tool: str, given: Mapping[str, Any]) -> bool:
    """Whether the escalation fields ask for nothing, in one of the forms that dsh lets pass."""
    wanted, justification = given.get("sandbox_permissions"), given.get("justification", "")
    if not isinstance(justification, str):
        return False
    if "sandbox_permissions" not in given:
        return tool == "bash" and not justification.strip()
    # The tools' schemas do not list `read-only`, even where it is the current mode.
    unchanged = wanted != "read-only" and SANDBOX_MODES.get(str(wanted)) == session.sandbox
    return unchanged and (tool == "bash" or bool(justification.strip()))
