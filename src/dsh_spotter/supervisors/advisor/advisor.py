"""The advisor: a second model reads along, and speaks when the agent is going wrong.

This file decides when a review happens. `briefing` is what a review reads, `panel` runs it, and
`courier` gets its note to the agent.
"""

from collections.abc import Sequence
from typing import Self

from dsh_spotter.core import events as ev
from dsh_spotter.core.context import Context
from dsh_spotter.core.decisions import Note, Status
from dsh_spotter.core.ports import Row
from dsh_spotter.core.supervisor import Command, Supervisor, UsageError
from dsh_spotter.supervisors.advisor import report
from dsh_spotter.supervisors.advisor.briefing import Briefing, Trigger
from dsh_spotter.supervisors.advisor.courier import Courier
from dsh_spotter.supervisors.advisor.notes import Advice
from dsh_spotter.supervisors.advisor.panel import Panel
from dsh_spotter.supervisors.advisor.settings import AdvisorSettings

_USAGE = "on | off | toggle | status | config"
_STEPS_BETWEEN_ALARMS = 10


class Advisor(Supervisor[AdvisorSettings]):
    name = "advisor"
    settings_model = AdvisorSettings
    command = Command("Switch the advisor for this session, or show its state", _USAGE)

    def __init__(self, context: Context, parent: Self | None) -> None:
        super().__init__(context, parent)
        self._briefing = Briefing(context)
        self._courier = Courier(context)
        self._panel = Panel(context, self._briefing, self._on_advice)
        self._switch: bool | None = None
        """What `/advisor` has set, over the config."""
        self._steps = 0
        """Steps since the last review was asked for."""
        self._calls_before_turn = 0
        self._alarms: dict[str, int] = {}
        """For each stuck pattern, the step from which it may start another review."""

    @property
    def patience(self) -> float:
        return super().patience + self.settings.final_review_timeout_ms / 1000

    def on_event(self, event: ev.Event) -> None:
        if self.session.parent:
            return
        reading = self._on and self._panel.able
        self._briefing.on_event(event, reading=reading)
        if self._courier.outbox.waiting and not self._on:
            self._courier.drop_all("the advisor was switched off")
        self._courier.on_event(event)
        match event:
            case ev.TurnStarted():
                self._steps, self._calls_before_turn = 0, self.session.calls
                self._alarms.clear()
                if self._enabled and (missing := self.settings.missing):
                    self.context.tell_user(missing, once=True)
            case ev.StepStarted():
                if 0 < self.settings.review_every_steps <= self._steps:
                    self._review("steps")
                self._steps += 1
            case ev.CallFinished() if stuck := self._briefing.stuck:
                if self.session.step >= self._alarms.get(stuck.pattern, 0):
                    self._alarms[stuck.pattern] = self.session.step + _STEPS_BETWEEN_ALARMS
                    self._review("stuck")
            case ev.TurnEnded("completed"):
                self._review("finish")
            case ev.TurnEnded("cancelled"):
                self._panel.abandon("the turn was cancelled")

    def on_record(self, row: Row) -> None:
        if row.kind == "switch":
            self._switch = row.data["enabled"]
        self._panel.on_record(row)
        self._courier.outbox.on_record(row)

    def before_step(self, incoming: Sequence[ev.Event]) -> Note | None:
        return self._courier.aside() if self._on else None

    async def before_finish(self) -> Note | None:
        seconds = self.settings.final_review_timeout_ms / 1000
        worked = self.session.calls > self._calls_before_turn
        # A turn that is not held is reviewed once it has ended.
        hold = self._on and seconds and worked and not self._courier.cooldown
        if hold and not await self._panel.conclude(seconds):
            self.context.tell_user(
                f"The final review did not finish within {seconds:g} s, so the turn ends without it."
            )
        return self._courier.at_finish() if self._on else None

    async def on_command(self, arguments: str) -> str:
        if self.session.parent:
            raise UsageError("Only a top-level session has an advisor.")
        match arguments.lower():
            case "" | "toggle":
                return self._set(not self._enabled)
            case "on" | "off" as word:
                return self._set(word == "on")
            case "status":
                return report.status_text(self._status())
            case "config":
                return report.config_text(self.context, self._enabled, list(self._briefing.guidance))
        raise UsageError(f"Usage: /advisor [{_USAGE}]")

    def status(self) -> Status | None:
        return None if self.session.parent else self._status()

    def close(self) -> None:
        self._panel.abandon("the session closed")
        self._courier.report_blockers("the session closed")

    @property
    def _enabled(self) -> bool:
        return self.settings.enabled if self._switch is None else self._switch

    @property
    def _on(self) -> bool:
        return self._enabled and not self.settings.missing and not self.session.parent

    def _status(self) -> Status:
        return report.status(self.context, self._enabled, self._panel, self._courier)

    def _review(self, trigger: Trigger) -> None:
        self._steps = 0
        # Past the cap only the finish is worth its cost: a blocker on it is still shown to the user.
        if self.session.live and self._on and (trigger == "finish" or not self._courier.capped):
            self._panel.request(trigger)

    def _on_advice(self, advice: Advice, advisor: str, trigger: Trigger) -> None:
        if self._on:
            self._courier.submit(advice, advisor, final=trigger == "finish")

    def _set(self, enabled: bool) -> str:
        self.context.record("switch", enabled=enabled)
        if not enabled:
            self._panel.abandon("the advisor was switched off")
            self._courier.drop_all("the advisor was switched off")
            return "Advisor off for this session."
        status = self._status()
        if status.healthy:
            return f"Advisor on for this session, with {status.details['model']}."
        return f"Advisor: {status.state}. {status.summary}"
