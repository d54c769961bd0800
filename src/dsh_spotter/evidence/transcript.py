"""A session as a second model reads it: one JSON object a line, each naming its source.

Everyone's text is the value of a JSON string, so nothing that a tool prints or a file holds can
start a line of its own and pass for the human. Text is redacted first, then cut, then encoded.
"""

import json
import re
from dataclasses import replace
from typing import Any, Literal

from dsh_spotter.core import events as ev
from dsh_spotter.core.ports import Redactor
from dsh_spotter.evidence.text import excerpt

Source = Literal["human", "agent", "tool", "other-agent", "repository", "spotter"]
Happening = ev.AgentSaid | ev.CallFinished | ev.AgentMessaged | ev.ChildSettled

PROSE_CHARS = 3000
INPUT_CHARS = 1200
OUTPUT_CHARS = 1200
REFUSED = "(a supervisor refused a call)"
# Well over any excerpt and the margin that it is redacted with.
_KEPT_AT_EACH_END = 6000

_LINE_BREAKS = {0x85: r"\u0085", 0x2028: r"\u2028", 0x2029: r"\u2029"}
_TAG = r"\[(?:todo-guard|loop-guard|advisor:\w+|auto-review[\w-]*|team|spotter)\]"
_DENIAL = re.compile(r"(?:Error: )?\[[a-z][a-z0-9-]*\] ")
_OUR_WORDS = re.compile(rf"{_TAG} .*|\[sandbox: stripped .*")


def line(source: Source, **fields: Any) -> str:
    """One record. The caller has redacted the fields."""
    return json.dumps({"source": source, **fields}, ensure_ascii=False).translate(_LINE_BREAKS)


def human_line(said: ev.HumanSaid, limit: int, redactor: Redactor) -> str:
    text = line("human", text=excerpt(said.text, limit, redactor))
    if not said.answering:
        return text
    question = excerpt(said.answering, min(limit, PROSE_CHARS), redactor)
    return f"{line('agent', asked=question)}\n{text}"


def render(event: Happening, redactor: Redactor) -> str:
    match event:
        case ev.AgentSaid(text):
            return line("agent", text=excerpt(text, PROSE_CHARS, redactor))
        case ev.AgentMessaged(_, text) | ev.ChildSettled(_, text):
            return line("other-agent", text=excerpt(text, PROSE_CHARS, redactor))
        case ev.CallFinished(call, result):
            given = {key: _input(key, value, redactor) for key, value in call.arguments.items()}
            return f"{line('agent', call=call.tool, input=given)}\n{_outcome(result, redactor)}"


def lighten(event: Happening) -> Happening:
    """The event without the middles of long texts, which `render` would leave out anyway."""
    if not isinstance(event, ev.CallFinished):
        return replace(event, text=_ends(event.text)) if _is_long(event.text) else event
    call, result = event.call, event.result
    if any(map(_is_long, call.arguments.values())):
        arguments = {key: _ends(value) for key, value in call.arguments.items()}
        texts = {"command": _ends(call.command), "old": _ends(call.old), "new": _ends(call.new)}
        event = replace(event, call=replace(call, arguments=arguments, **texts))
    return replace(event, result=replace(result, text=_ends(result.text))) if _is_long(result.text) else event


def _input(key: str, value: Any, redactor: Redactor) -> Any:
    # By key, so that a value is hidden when its name says that it is a secret.
    (clean,) = redactor.value({key: value}).values()
    text = clean if isinstance(clean, str) else json.dumps(clean, ensure_ascii=False)
    return clean if len(text) <= INPUT_CHARS else excerpt(text, INPUT_CHARS, redactor)


def _outcome(result: ev.Result, redactor: Redactor) -> str:
    if result.is_error and _DENIAL.match(result.text):
        return line("spotter", text=REFUSED)
    # Denials also surface in a program's output, and notes are appended to results.
    text = _OUR_WORDS.sub("(a supervisor's remark is left out)", result.text)
    ending = {"exit": result.exit_code} if result.exit_code is not None else {}
    failure = {"error": True} if result.is_error else {}
    return line("tool", **ending, **failure, output=excerpt(text.rstrip(), OUTPUT_CHARS, redactor))


def _is_long(value: Any) -> bool:
    return isinstance(value, str) and len(value) > 2 * _KEPT_AT_EACH_END + 1


def _ends(value: Any) -> Any:
    return f"{value[:_KEPT_AT_EACH_END]}\n{value[-_KEPT_AT_EACH_END:]}" if _is_long(value) else value
