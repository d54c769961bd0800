"""The patterns, looked for in a short window of recent calls."""

from collections import deque
from dataclasses import dataclass

from dsh_spotter.core.events import Call, Result, ToolKind
from dsh_spotter.core.ports import Redactor
from dsh_spotter.evidence.stuck.attempt import Attempt, summarise
from dsh_spotter.evidence.text import clip, defang, one_line

WINDOW = 20
_IGNORED = (ToolKind.TODO, ToolKind.COORDINATE, ToolKind.PROGRAM)


@dataclass(frozen=True, slots=True)
class Stuck:
    pattern: str
    evidence: str
    """One plain sentence."""


class StuckDetector:
    """Give it the session's redactor if the evidence leaves the process, so that it is redacted whole."""

    def __init__(self, redactor: Redactor | None = None) -> None:
        self._redactor = redactor
        self._recent: deque[Attempt] = deque(maxlen=WINDOW)

    def see(self, call: Call, result: Result) -> Stuck | None:
        if call.kind in _IGNORED:
            return None
        latest = summarise(call, result)
        if latest.waits or (latest.changes and all(latest.call != old.call for old in self._recent)):
            self._recent.clear()
        self._recent.append(latest)
        times = sum((old.call, old.result) == (latest.call, latest.result) for old in self._recent)
        if times < 3:
            return None
        subject = self._redactor.text(latest.subject) if self._redactor else latest.subject
        shown = defang(clip(one_line(subject), 100))
        return Stuck("repeat", f"The {latest.tool} call `{shown}` gave the same result {times} times.")
