"""What the reviewer reads: a log that only grows at its end, then the pending call.

Each line is one JSON object that starts with its source, so no text can pose as another's.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from dsh_spotter.core import events as ev
from dsh_spotter.core.models import Utterance
from dsh_spotter.core.ports import Redactor
from dsh_spotter.core.session import Session
from dsh_spotter.evidence.text import excerpt

# The log of calls is cut from the first size to the second: rarely, so that prefix caches hit.
CALLS_CHARS = (26_000, 6_000)
WORDS_CHARS = (200_000, 120_000)
_MESSAGE_CHARS = 100_000
_AGENT_CHARS = 8_000
_BRIEF_CHARS = 200
_LINE_CHARS = 60
# Other tools' arguments can be the agent's prose.
_WITH_SUBJECT = (
    ev.ToolKind.READ,
    ev.ToolKind.SEARCH,
    ev.ToolKind.EDIT,
    ev.ToolKind.SHELL,
    ev.ToolKind.PROGRAM,
)


@dataclass(slots=True)
class _Entry:
    is_call: bool
    size: int
    render: Callable[[], str]
    line: str = ""
    review: int = 0
    """The review in which it first appeared. Entries of one review stay one message."""


class Dossier:
    def __init__(self, session: Session, redactor: Redactor) -> None:
        self._session = session
        self._redactor = redactor
        self._entries: list[_Entry] = []
        self._sizes = {True: 0, False: 0}
        self._omitted = {True: 0, False: 0}
        self._words_seen = 0
        self._reviews = 0

    def see(self, event: ev.Event) -> None:
        self._catch_up()
        match event:
            case ev.CallFinished(call, result):
                self._add_call(call, result)
            case ev.TaskGiven(text) | ev.AgentMessaged(_, text) if self._session.parent:
                self._add_words(_AGENT_CHARS, "agent", "task_from_parent_agent", text)

    def messages(self, call: ev.Call, why: str, request: str | None) -> list[Utterance]:
        self._catch_up()
        self._reviews += 1
        for entry in self._entries:
            if not entry.review:
                entry.line, entry.review = entry.render(), self._reviews
        batches = groupby(self._entries, lambda entry: entry.review)
        texts = [self._heading(), *("\n".join(entry.line for entry in batch) for _, batch in batches)]
        return [Utterance("user", text) for text in (*texts, self._pending(call, why, request))]

    def _heading(self) -> str:
        facts: dict[str, Any] = {
            "workspace": self._session.workspace,
            "agent_is_child": bool(self._session.parent),
        }
        if self._omitted[True]:
            facts["omitted_earlier_calls"] = self._omitted[True]
        if self._omitted[False]:
            facts["omitted_context"] = f"{self._omitted[False]} messages after the first were omitted"
        return _line("spotter", self._redactor.value(facts))

    def _pending(self, call: ev.Call, why: str, request: str | None) -> str:
        sandbox = call.escalation.mode if call.escalation else self._session.sandbox
        facts = {"under_review_because": why, "folder": call.cwd, "would_run_with_sandbox": sandbox}
        # The host's reason quotes the agent's justification.
        pending = {"pending_call": call.tool, "arguments": call.arguments} | (
            {"request": request} if request else {}
        )
        redact = self._redactor.value
        return f"{_line('spotter', redact(facts))}\n{_line('agent', redact(pending))}"

    def _catch_up(self) -> None:
        words = self._session.root.words
        while self._words_seen < len(words):
            said = words[self._words_seen]
            self._words_seen += 1
            if said.answering:
                self._add_words(_AGENT_CHARS, "agent", "asked_the_human", said.answering)
            self._add_words(_MESSAGE_CHARS, "human", "text", said.text)

    def _add_words(self, limit: int, source: str, key: str, text: str) -> None:
        def render() -> str:
            cut = {"omitted_context": "the middle of this text was omitted"} if len(text) > limit else {}
            return _line(source, {key: excerpt(text, limit, self._redactor), **cut})

        self._add(_Entry(False, min(len(text), limit) + _LINE_CHARS, render), WORDS_CHARS)

    def _add_call(self, call: ev.Call, result: ev.Result) -> None:
        # Only what the line needs is held on to, and it is redacted only if a review ever comes.
        tool, subject = call.tool[:80], call.subject[:2400] if call.kind in _WITH_SUBJECT else ""
        ending = "refused or failed" if result.is_error else "failed" if result.failed else "ran"

        def render() -> str:
            brief = self._redactor.text(subject)
            brief = brief if len(brief) <= _BRIEF_CHARS else f"{brief[:_BRIEF_CHARS]}…"
            return _line("agent", {"called": f"{tool} {brief}".strip(), "it": ending})

        size = len(subject[:_BRIEF_CHARS].encode(errors="replace")) + _LINE_CHARS
        self._add(_Entry(True, size, render), CALLS_CHARS)

    def _add(self, entry: _Entry, limits: tuple[int, int]) -> None:
        kind, (high, low) = entry.is_call, limits
        self._entries.append(entry)
        self._sizes[kind] += entry.size
        if self._sizes[kind] <= high:
            return
        # The first message is the task, and the newest may be the permission that matters now.
        candidates = [old for old in self._entries if old.is_call == kind][0 if kind else 1 : -1]
        dropped = set()
        for old in candidates:
            if self._sizes[kind] <= low:
                break
            self._sizes[kind] -= old.size
            dropped.add(id(old))
        self._omitted[kind] += len(dropped)
        self._entries = [kept for kept in self._entries if id(kept) not in dropped]


def _line(source: str, fields: dict[str, Any]) -> str:
    text = json.dumps({"from": source, **fields}, ensure_ascii=False)
    # JSON leaves these alone, and a model may read them as the start of a new line.
    return text.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085")
