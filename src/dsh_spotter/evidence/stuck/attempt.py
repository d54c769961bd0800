"""A finished call, reduced to the little that tells whether it is the same as another."""

import json
import re
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from dsh_spotter.core.events import Call, Result, ToolKind
from dsh_spotter.evidence.stuck import signs

_COMPARED_CHARS = 32_768
_SCANNED_CHARS = 4_000
_INCIDENTAL = frozenset({"description", "justification", "timeout", "timeoutMs", "timeout_ms"})
_PATHS = frozenset({"file_path", "path"})
_WORD = re.compile(r"\w+")
_NUMBER = re.compile(r"\b\d+\b")


class Effect(IntEnum):
    """Whether the call changed anything."""

    NONE = 0
    MAYBE = 1
    SURE = 2


class Edit(NamedTuple):
    path: int
    old: int | None
    """None when the whole file was written."""
    new: int


@dataclass(frozen=True, slots=True)
class Attempt:
    """Whole texts are kept as hashes, which are compared only within one process."""

    call: int
    result: int
    error: str | None
    """The line that best names the failure."""
    failure: int | None
    """What the failure has in common with others of its kind."""
    words: frozenset[int]
    """Those of a call that failed."""
    silent: bool
    effect: Effect
    edit: Edit | None
    discards: bool
    polls: bool
    waits: bool


def summarise(call: Call, result: Result) -> Attempt:
    shell = call.kind is ToolKind.SHELL
    opaque = shell or call.kind is ToolKind.OTHER
    command = signs.Command(_ends(call.command or "", _SCANNED_CHARS) if shell else "")
    wording = _wording(call)
    output = _ends(result.text, _COMPARED_CHARS)
    compared = signs.steady(output) if opaque else output
    digest = hash((signs.without_serials(compared) if result.failed else compared, result.failed))

    lines = signs.lines_of(output[-_SCANNED_CHARS:])
    # A pipe hides the exit code, so a command's last lines count anyway. A shown file's do not.
    searched = lines if result.failed else lines[-3:] if not command.only_looks else []
    errors = [line for line in searched if signs.names_error(line)]
    error = errors[-1] if errors else lines[-1] if result.failed and lines else None
    watching = command.watches or signs.under_way(call.tool, output) if opaque else _reads_a_log(call)
    return Attempt(
        call=hash((call.tool, call.cwd, call.path, wording)),
        result=digest,
        error=error,
        failure=hash(_NUMBER.sub("#", signs.steady(" ".join(errors))))
        if errors
        else digest
        if error
        else None,
        words=frozenset(map(hash, _WORD.findall(_ends(wording, _SCANNED_CHARS)) if error else ())),
        silent=not lines,
        effect=_effect(call, result, command, bool(error)),
        edit=None if result.failed else _edit(call),
        discards=command.discards and not result.failed,
        polls=watching and not error,
        waits=command.waits or call.kind is ToolKind.COORDINATE,
    )


def _effect(call: Call, result: Result, command: signs.Command, erred: bool) -> Effect:
    if result.is_error or call.kind in (ToolKind.READ, ToolKind.SEARCH):
        return Effect.NONE
    if command.writes or call.kind is ToolKind.DELEGATE or _edit(call):
        return Effect.SURE
    if erred or result.failed or (call.kind is ToolKind.SHELL and command.only_looks):
        return Effect.NONE
    return Effect.MAYBE


def _reads_a_log(call: Call) -> bool:
    return call.kind is ToolKind.READ and signs.is_log(call.path or "")


def _edit(call: Call) -> Edit | None:
    if call.kind is not ToolKind.EDIT or (call.old is None and call.new is None):
        return None
    return Edit(hash(call.path), None if call.old is None else hash(call.old), hash(call.new or ""))


def _wording(call: Call) -> str:
    if call.kind is ToolKind.SHELL and call.command:
        return " ".join(call.command.split())
    ignored = _INCIDENTAL | _PATHS if call.path else _INCIDENTAL
    return json.dumps(
        {key: value for key, value in call.arguments.items() if key not in ignored}, sort_keys=True
    )


def _ends(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2]}\n{text[-limit // 2 :]}"
