"""All that an advisor is told about the session."""

from typing import Literal

from dsh_spotter.core import events as ev
from dsh_spotter.core.context import Context
from dsh_spotter.core.prompts import prompt
from dsh_spotter.evidence.stuck import Stuck, StuckDetector
from dsh_spotter.evidence.text import excerpt
from dsh_spotter.evidence.transcript import Happening, line
from dsh_spotter.supervisors.advisor.backlog import Backlog
from dsh_spotter.supervisors.advisor.facts import Facts
from dsh_spotter.supervisors.advisor.notes import NOTE_CHARS
from dsh_spotter.supervisors.advisor.settings import RosterEntry, settings_of
from dsh_spotter.supervisors.advisor.watchdog import read_guidance

Trigger = Literal["steps", "stuck", "finish"]

KEPT_WHILE_IDLE = 60
"""The most messages held while no advisor is reading, for `/advisor on` to start from."""
_TODOS_SHOWN = 50
_OCCASIONS: dict[Trigger, str] = {
    "steps": "The agent is still working. This is a routine check.",
    "stuck": "The agent is still working, and seems to be stuck.",
    "finish": "The agent is ending its turn. Its last message is what the human will read.",
}


class Briefing:
    def __init__(self, context: Context) -> None:
        self.backlog = Backlog(context.redactor)
        self.guidance: dict[str, str] = {}
        self.stuck: Stuck | None = None
        """The pattern that the latest event completed."""
        self._stuck_at: tuple[int, Stuck] | None = None
        self._detector = StuckDetector(context.redactor)
        self._context = context
        self._session = context.session
        self._facts = Facts(context.session.workspace, context.files.user_home, context.redactor)
        self._unseen = 0
        """Events that were only stored, because no advisor was reading."""

    def on_event(self, event: ev.Event, *, reading: bool) -> None:
        session, context = self._session, self._context
        self.stuck = None
        match event:
            case ev.TurnStarted() if session.turn == 1:
                # Before the agent can write one of its own.
                self.guidance = read_guidance(context.files, session.cwd, context.redactor)
            case ev.HumanSaid():
                self.backlog.add_words(session.seq, session.words[-1])
                if event.is_prompt:
                    self._facts.new_prompt()
                    self._detector = StuckDetector(context.redactor)
            case ev.AgentSaid(text) if not text.strip():
                pass
            case ev.AgentSaid() | ev.CallFinished() | ev.AgentMessaged() | ev.ChildSettled():
                self._take(event, reading)

    def system(self, advisor: RosterEntry) -> str:
        settings = settings_of(self._context)
        parts = [settings.system_prompt or prompt(__package__, "taxonomy")]
        if advisor.focus:
            parts.append(prompt(__package__, "focus", name=advisor.name, focus=advisor.focus))
        if settings.tools:
            parts.append(prompt(__package__, "tools", tools=", ".join(settings.tools)))
        return prompt(__package__, "system", guidance="\n\n".join(parts), limit=NOTE_CHARS)

    def opening(self, up_to: int) -> str:
        return "\n".join([*self.guidance.values(), *self.backlog.recap(up_to)])

    def update(self, since: int, trigger: Trigger) -> str:
        self._catch_up()
        lines = self.backlog.delta(since)
        if todos := self._session.todos[:_TODOS_SHOWN]:
            items = [excerpt(f"{todo.status}: {todo.content}", 300, self._context.redactor) for todo in todos]
            lines.append(line("agent", todos=items))
        facts = self._facts.sentences()
        if self._stuck_at and self._stuck_at[0] > since:
            facts.append(self._stuck_at[1].evidence)
        lines.append(line("spotter", facts=facts, review=_OCCASIONS[trigger]))
        return "\n".join(lines)

    def _take(self, event: Happening, reading: bool) -> None:
        keep = settings_of(self._context).max_delta_messages or 2**31
        if reading:
            self._catch_up()
            self._facts.see(event)
            if isinstance(event, ev.CallFinished) and (stuck := self._detector.see(event.call, event.result)):
                self.stuck, self._stuck_at = stuck, (self._session.seq, stuck)
        else:
            self._unseen += 1
        self.backlog.add(self._session.seq, event, keep if reading else min(keep, KEPT_WHILE_IDLE))

    def _catch_up(self) -> None:
        if self._unseen:
            events = list(self.backlog.after(-1))[-self._unseen :]
            self._facts.partial |= len(events) < self._unseen
            self._unseen = 0
            for event in events:
                self._facts.see(event)
