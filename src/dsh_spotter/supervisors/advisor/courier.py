"""Getting a note to the agent within the caps, or else to the user."""

from dsh_spotter.core import events as ev
from dsh_spotter.core.context import Context
from dsh_spotter.core.decisions import Note
from dsh_spotter.supervisors.advisor.commands import destroys
from dsh_spotter.supervisors.advisor.notes import Advice, Severity, is_filler
from dsh_spotter.supervisors.advisor.outbox import Outbox
from dsh_spotter.supervisors.advisor.quarantine import why_quarantined
from dsh_spotter.supervisors.advisor.settings import MAIN, settings_of


class Courier:
    def __init__(self, context: Context) -> None:
        self.outbox = Outbox(context.name)
        self._context = context
        self._session = context.session
        self._turn_completed = False
        self._waking = False

    @property
    def capped(self) -> bool:
        return self.outbox.this_turn >= settings_of(self._context).max_notes_per_turn

    @property
    def cooldown(self) -> int:
        """Turns that must still complete before a note may prolong or start one."""
        since = self.outbox.turns_since_interrupt
        return 0 if since is None else max(0, settings_of(self._context).immune_turns - since)

    def on_event(self, event: ev.Event) -> None:
        if isinstance(event, ev.TurnEnded) and event.reason == "cancelled":
            self.drop_all("the turn was cancelled")
        self.outbox.on_event(event)
        match event:
            case ev.TurnStarted():
                self._waking = False
            case ev.TurnEnded(reason):
                self._turn_completed = reason == "completed"
                self._dispatch()
            case ev.SpotterSaid():
                self._dispatch()

    def submit(self, advice: Advice, advisor: str, *, final: bool) -> None:
        """Queue a note, or journal why not. `final` says that it is about the agent's finish."""
        context, outbox = self._context, self.outbox
        if is_filler(advice.text):
            return context.record("dropped", reason="filler", **advice.fields())
        cwd, home = self._session.cwd, context.files.user_home
        if reason := why_quarantined(advice.text, lambda command: destroys(command, cwd, home)):
            return self._quarantine(advice, advisor, reason)
        if advisor != MAIN:
            advice = advice.signed(advisor)
        if outbox.is_repeat(advice):
            if final and not outbox.is_open(advice):
                self._report(advice, "it was told so before, and the point still stands")
            return context.record("dropped", reason="repeat", **advice.fields())
        if self.capped:
            return self._drop(advice, "maxNotesPerTurn was reached")

        for milder in [old for old in outbox.waiting if advice.gist.repeats(old.gist)]:
            self._drop(milder, "it came back at a higher severity")
        context.record("advice", advisor=advisor, **advice.fields())
        for surplus in outbox.waiting[settings_of(context).max_notes_per_turn :]:
            self._drop(surplus, "too many notes are waiting")
        return self._dispatch()

    def aside(self) -> Note | None:
        return self.outbox.offer("aside") if self.outbox.waiting and not self.capped else None

    def at_finish(self) -> Note | None:
        return self.outbox.offer("finish") if self._urgent and not self._obstacle else None

    def drop_all(self, reason: str) -> None:
        for advice in list(self.outbox.waiting):
            self._drop(advice, reason)

    def report_blockers(self, reason: str) -> None:
        """They stay in the outbox, for a step that may yet come."""
        for advice in self.outbox.waiting:
            self._report(advice, reason)

    @property
    def _urgent(self) -> bool:
        return any(advice.severity > Severity.NIT for advice in self.outbox.waiting)

    @property
    def _obstacle(self) -> str | None:
        """Why no note may cost the agent a step now."""
        if self.capped:
            return "maxNotesPerTurn was reached"
        if self.cooldown:
            return "the advisor is in its cooldown"
        return None if self._session.may_continue else "the turn may not be continued again"

    def _dispatch(self) -> None:
        """Act on notes that no coming step will carry."""
        if not self._session.live or not self._urgent or self._waking:
            return
        if self._session.running and not self.capped:
            return
        if obstacle := self._obstacle or (None if self._turn_completed else "the turn did not complete"):
            self.report_blockers(obstacle)
        else:
            self._waking = True
            self._context.spawn(self._wake(self.outbox.offer("wake")))

    async def _wake(self, note: Note) -> None:
        if not await self._context.wake(note):
            self._waking = False
            if not self._session.running:
                self.report_blockers("the agent could not be woken")

    def _quarantine(self, advice: Advice, advisor: str, reason: str) -> None:
        if advice.severity is not Severity.BLOCKER:
            self._context.tell_user(f"A note was withheld, because {reason}. It is in the log.", once=True)
        elif not advice.repeats(self.outbox.withheld):
            self._context.tell_user(f"A blocker was withheld, because {reason}: {advice.text}", "error")
        self._context.record("quarantined", advisor=advisor, reason=reason, **advice.fields())

    def _drop(self, advice: Advice, reason: str) -> None:
        self._report(advice, reason)
        self._context.record("dropped", reason=reason, **advice.fields())

    def _report(self, advice: Advice, reason: str) -> None:
        if advice.severity is Severity.BLOCKER and advice not in self.outbox.undelivered:
            self._context.record("undelivered", reason=reason, **advice.fields())
            self._context.tell_user(f"A blocker did not reach the agent ({reason}): {advice.text}", "error")
