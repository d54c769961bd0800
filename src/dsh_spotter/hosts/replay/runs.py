"""The runs format: one agent's whole run a line, from any harness."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from dsh_spotter.core import events as ev
from dsh_spotter.core.session import Session
from dsh_spotter.hosts.dsh.calls import build_call, kind_of
from dsh_spotter.hosts.dsh.translate import tools_event
from dsh_spotter.hosts.replay.lines import Damage, Unreadable, records
from dsh_spotter.hosts.replay.workspace import infer_workspace

# The format's own names for the common tools are dsh's already. These are the rest.
_DSH_NAMES = {
    "Agent": "subagent",
    "AskUserQuestion": "ask_user_question",
    "BashOutput": "job_output",
    "ExitPlanMode": "exit_plan_mode",
    "Task": "subagent",
    "TaskOutput": "job_output",
    "TodoWrite": "todo_write",
    "WebFetch": "web_fetch",
    "WebSearch": "web_search",
}
_FAILURE = re.compile(r"\b(?:error:|failure:|[1-9]\d* fail(?:ed|ing)\b)", re.IGNORECASE)
_OPENING_CHARS = 200


@dataclass(frozen=True, slots=True)
class Step:
    text: str
    call: ev.Call | None
    result: ev.Result | None
    """None without a call, or where the call's result was not recorded."""


@dataclass(frozen=True, slots=True)
class Run:
    id: str
    task_id: str
    source: str
    outcome: str
    task: str
    workspace: str
    steps: tuple[Step, ...]

    def events(self) -> Iterator[ev.Event]:
        """The run as one turn, with one `StepStarted` for each of its steps."""
        yield tools_event([step.call.tool for step in self.steps if step.call])
        yield ev.TurnStarted()
        yield ev.HumanSaid(self.task)
        for step in self.steps:
            yield ev.StepStarted()
            yield ev.AgentSaid(step.text)
            if step.call:
                yield ev.CallStarted(step.call)
            if step.call and step.result:
                if step.call.kind is ev.ToolKind.TODO and not step.result.failed:
                    yield ev.TodosWritten(_todos(step.call.arguments.get("todos")))
                yield ev.CallFinished(step.call, step.result)
        # A recording that stops at a call was cut short: the agent did not choose to finish there.
        answered = self.steps and self.steps[-1].call is None and self.steps[-1].text
        yield ev.TurnEnded("completed" if answered else "cancelled")


class _StoredStep(BaseModel):
    text: str | None = None
    tool: str | None = None
    raw_tool: str | None = None
    input: dict[str, Any] | None = None
    output: str | None = None
    is_error: bool | None = None
    exit_code: int | None = None
    output_sha1: str | None = ""


class _StoredRun(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str
    steps: list[_StoredStep]
    task: str | None = None
    task_id: str | None = None
    source: str | None = None
    outcome: str | None = None


def read_runs(path: Path) -> Iterator[Run]:
    """Every run in a file that must be whole. Raises `ValueError` at a damaged line."""

    def refuse(damage: Damage) -> None:
        raise ValueError(f"{path}:{damage.line}: {damage.cause}")

    with path.open("rb") as file:
        for number, value in records(file, refuse):
            try:
                yield parse_run(value)
            except Unreadable as error:
                refuse(Damage(number, str(error)))


def parse_run(value: Mapping[str, Any]) -> Run:
    try:
        stored = _StoredRun.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        raise Unreadable(f"not a run ({'.'.join(map(str, first['loc']))}: {first['msg']})") from None

    given = ((step.input or {}).get(key) for step in stored.steps for key in ("command", "file_path", "path"))
    workspace = infer_workspace(text for text in given if isinstance(text, str))
    steps = tuple(_steps(Session(stored.id, workspace), stored.steps))
    labels = (stored.task_id or stored.id, stored.source or "", stored.outcome or "unknown")
    return Run(stored.id, *labels, stored.task or "", workspace, steps)


def _steps(session: Session, steps: list[_StoredStep]) -> Iterator[Step]:
    digests: dict[str, str | None] = {}
    for index, step in enumerate(steps):
        if step.tool is None:
            yield Step(step.text or "", None, None)
            continue
        name = (step.raw_tool or step.tool) if step.tool == "other" else step.tool
        call = build_call(session, f"step-{index}", _dsh_name(name), step.input)
        output = step.output or ""
        if step.output_sha1 is None and not output:
            yield Step(step.text or "", call, None)
            continue
        # Two outputs that were cut to the same text may have differed in the part that is gone.
        if digests.setdefault(output, step.output_sha1) != step.output_sha1:
            output = f"[output {step.output_sha1}]\n{output}"
        yield Step(step.text or "", call, ev.Result(output, _is_error(call, step), step.exit_code))


def _dsh_name(name: str) -> str:
    plain = name.strip().lower()
    return _DSH_NAMES.get(name) or (name if kind_of(plain) is ev.ToolKind.OTHER else plain)


def _todos(items: Any) -> tuple[ev.Todo, ...]:
    given = [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
    return tuple(ev.Todo(str(item.get("content")), str(item.get("status"))) for item in given)


def _is_error(call: ev.Call, step: _StoredStep) -> bool:
    if step.is_error is None and call.kind is not ev.ToolKind.SHELL:
        # dsh always says whether a tool failed. Where a recording does not, its opening words do.
        return bool(_FAILURE.search(step.output or "", 0, _OPENING_CHARS))
    # Other harnesses call a non-zero exit an error of the tool. dsh does not.
    return bool(step.is_error) and not step.exit_code
