"""The loop guard: say once that the agent is stuck, and wait longer each time before saying so again."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from dsh_spotter.core import events as ev
from dsh_spotter.core.context import Context
from dsh_spotter.core.decisions import Note, Status
from dsh_spotter.core.prompts import prompt
from dsh_spotter.core.supervisor import Supervisor
from dsh_spotter.evidence.stuck import Stuck, StuckDetector
from dsh_spotter.supervisors.loops.settings import LoopSettings

_FIRST_PAUSE = 10
"""Calls to keep quiet for after the first note. It doubles with each further one."""
_PAUSE_AFTER_HOST = 5
_STUCK_FOR = 5
"""Calls with no pattern after which the status stops saying that the agent is stuck."""


@dataclass(slots=True)
class _SincePrompt:
    detector: StuckDetector
    latest: Stuck | None = None
    calls_since: int = 0
    unsaid: Stuck | None = None
    """What the current step's calls have shown."""
    notes: int = 0
    pause: int = 0
    """Calls still to pass before the guard may speak."""


class LoopGuard(Supervisor[LoopSettings]):
    name = "loop-guard"
    settings_model = LoopSettings

    def __init__(self, context: Context, parent: Self | None) -> None:
        super().__init__(context, parent)
        self._first_call: str | None = None
        """The first call of the session that completed a pattern, whether or not a note followed."""
        self._now = _SincePrompt(StuckDetector(context.redactor))

    def on_event(self, event: ev.Event) -> None:
        now = self._now
        match event:
            case ev.CallFinished(call, result) if self.settings.enabled:
                self._see(call, result)
            case ev.StepStarted() | ev.TurnEnded():
                now.unsaid = None
            case ev.HumanSaid(is_prompt=True) | ev.TaskGiven():
                self._now = _SincePrompt(StuckDetector(self.context.redactor))
            case ev.HostWarnedOfRepeat():
                now.pause = max(now.pause, _PAUSE_AFTER_HOST)
            case ev.SpotterSaid(message) if message.by(self.name):
                now.pause = _FIRST_PAUSE * 2**now.notes
                now.notes += 1

    def before_step(self, incoming: Sequence[ev.Event]) -> Note | None:
        now = self._now
        stuck, settings = now.unsaid, self.settings
        if stuck is None or not settings.enabled or now.notes >= settings.max_notes_per_prompt:
            return None
        # Whoever is about to speak has the agent's attention already.
        if any(isinstance(event, ev.HostWarnedOfRepeat | ev.HumanSaid | ev.TaskGiven) for event in incoming):
            return None
        return Note(prompt(__package__, "note", evidence=stuck.evidence), stuck.pattern)

    def status(self) -> Status:
        now = self._now
        limit = self.settings.max_notes_per_prompt
        details = {"notes": now.notes, "maxNotesPerPrompt": limit, "firstStuckCall": self._first_call}
        if not self.settings.enabled:
            return Status("off", details=details)
        sent = f"{now.notes} of {limit} notes sent."
        if now.latest and now.calls_since < _STUCK_FOR:
            return Status("stuck", f"{now.latest.evidence} {sent}", details=details)
        return Status("watching", sent if now.notes else "No loop now.", details=details)

    def _see(self, call: ev.Call, result: ev.Result) -> None:
        now = self._now
        now.pause = max(0, now.pause - 1)
        now.detector.repeats = self.settings.repeats
        now.calls_since += 1
        if stuck := now.detector.see(call, result):
            now.latest, now.calls_since = stuck, 0
            self._first_call = self._first_call or call.id
            if not now.pause:
                now.unsaid = stuck
