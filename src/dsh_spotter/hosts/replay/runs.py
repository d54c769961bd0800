"""The runs format: one agent's whole run a line, from any harness."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from dsh_spotter.core import events as ev
from dsh_spotter.core.session import Session
from dsh_spotter.hosts.dsh.calls import build_call
from dsh_spotter.hosts.replay.lines import Damage, OnDamage, Record, records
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
    workspace: str | None = None


def read_runs(path: Path) -> Iterator[Run]:
    """Every run in a file that must be whole. Raises `ValueError` at a damaged line."""

    def refuse(damage: Damage) -> None:
        raise ValueError(f"{path}:{damage.line}: {damage.cause}")

    with path.open("rb") as file:
        yield from parse_runs(records(file, refuse), refuse)


def parse_runs(lines: Iterable[Record], damaged: OnDamage) -> Iterator[Run]:
    for number, value in lines:
        try:
            stored = _StoredRun.model_validate(value)
        except ValidationError as error:
            first = error.errors()[0]
            damaged(Damage(number, f"not a run ({'.'.join(map(str, first['loc']))}: {first['msg']})"))
        else:
            yield _run(stored)


def _run(stored: _StoredRun) -> Run:
    def inputs(key: str) -> list[str]:
        return [text for step in stored.steps if isinstance(text := (step.input or {}).get(key), str)]

    workspace = stored.workspace or infer_workspace(inputs("command"), inputs("file_path"))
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
        call = build_call(session, f"step-{index}", _DSH_NAMES.get(name, name), step.input)
        output = step.output or ""
        if step.output_sha1 is None and not output:
            yield Step(step.text or "", call, None)
            continue
        # Two outputs that were cut to the same text may have differed in the part that is gone.
        if digests.setdefault(output, step.output_sha1) != step.output_sha1:
            output = f"[output {step.output_sha1}]\n{output}"
        # Other harnesses call a non-zero exit an error of the tool. dsh does not.
        result = ev.Result(output, bool(step.is_error) and not step.exit_code, step.exit_code)
        yield Step(step.text or "", call, result)
