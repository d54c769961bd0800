"""A finished call, reduced to the little that tells whether it is the same as another."""

import json
import re
from dataclasses import dataclass

from dsh_spotter.core.events import Call, Result, ToolKind

_OUTPUT_CHARS = 32_768
_SCANNED_CHARS = 4_000
_SUBJECT_CHARS = 2_200

_INCIDENTAL = frozenset({"description", "justification", "timeout", "timeoutMs", "timeout_ms"})
_NOISE = re.compile(
    r"""(?=\d)(?:
        0x[0-9a-f]{6,}
      | \d{4}-\d\d-\d\d[T\ ]\d\d:\d\d[\d:.,]*
      | \d\d?:\d\d:\d\d[\d.,]*
      | (?<![\w.])(?:\d+m\ ?)?\d+(?:\.\d+)?\ ?(?:[mnµu]?s|secs?|seconds?|milliseconds?)\b
    )""",
    re.VERBOSE,
)
_WORD = re.compile(r"\w+")
_ERROR = re.compile(r"Error\b|\berror(?::|\[)|\bERROR\b|FAILED|Exception\b|No such file|command not found")
_WAITS = re.compile(r"\b(?:sleep|wait|watch|Start-Sleep)\b")
_WRITES = re.compile(
    r"(?<![-=<>&\d])>>?\s*(?!/dev/|&)[\w./~$\"']|\b(?:sed|perl) +-\w*i|\.write(?:_text|lines)?\("
    r"|(?:^|[;&|]\s*)(?:sudo )?(?:tee|cp|mv|rm|mkdir|touch|chmod|ln|patch)\b"
    r"|\bgit (?:apply|checkout|restore|reset|stash|revert|merge|rebase|pull|switch)\b|\binstall\b",
    re.MULTILINE,
)


@dataclass(frozen=True, slots=True)
class Attempt:
    tool: str
    subject: str
    call: int
    result: int
    words: frozenset[int]
    error: str | None
    changes: bool
    waits: bool
    edit: tuple[int, int | None, int] | None


def summarise(call: Call, result: Result) -> Attempt:
    command = call.command if call.kind is ToolKind.SHELL else None
    if command is not None:
        text = " ".join(command.split())
    else:
        given = {key: value for key, value in call.arguments.items() if key not in _INCIDENTAL}
        text = json.dumps(given, sort_keys=True, default=str)
    output = result.text
    if len(output) > _OUTPUT_CHARS:
        output = output[: _OUTPUT_CHARS // 2] + output[-_OUTPUT_CHARS // 2 :]
    output = _NOISE.sub("#", output)
    error = _error(call, result)
    edited = call.kind is ToolKind.EDIT and not result.failed
    return Attempt(
        tool=call.tool,
        subject=call.subject[:_SUBJECT_CHARS],
        call=hash((call.tool, call.cwd, text)),
        result=hash((" ".join(output.split()), result.failed)),
        words=frozenset(map(hash, _WORD.findall(text[:_SCANNED_CHARS]))) if error else frozenset(),
        error=error,
        changes=edited or bool(command and _WRITES.search(command[:_SCANNED_CHARS])),
        waits=bool(command and _WAITS.search(command[:_SCANNED_CHARS])),
        edit=(hash(call.path), None if call.old is None else hash(call.old), hash(call.new))
        if edited and call.new is not None
        else None,
    )


def _error(call: Call, result: Result) -> str | None:
    lines = [line for line in result.text[-_SCANNED_CHARS:].splitlines() if line.strip()]
    if result.failed:
        return next((line for line in reversed(lines) if _ERROR.search(line)), lines[0] if lines else None)
    return lines[-1] if lines and _ERROR.search(lines[-1]) else None
