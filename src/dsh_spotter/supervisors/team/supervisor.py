"""The team: specialists for a top-level agent, and no answer before they have settled."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Self

from dsh_spotter.core import events as ev
from dsh_spotter.core.context import Context
from dsh_spotter.core.decisions import Deny, Note, Rewrite, Status
from dsh_spotter.core.ports import Row
from dsh_spotter.core.prompts import prompt
from dsh_spotter.core.supervisor import Setup, Supervisor, UsageError
from dsh_spotter.supervisors.team import limits
from dsh_spotter.supervisors.team.delegator import ID_MARK, Delegator
from dsh_spotter.supervisors.team.ledger import Ledger
from dsh_spotter.supervisors.team.lineup import Lineup
from dsh_spotter.supervisors.team.settings import TeamSettings, configuration_of
from dsh_spotter.supervisors.team.specialist import Specialist


class Team(Supervisor[TeamSettings]):
    name = "team"
    settings_model = TeamSettings

    def __init__(self, context: Context, parent: Self | None) -> None:
        super().__init__(context, parent)
        self._lineup: Lineup | None = None
        """Set in a team's top-level session, and nowhere else."""
        self._ledger = Ledger()
        self._delegator = context.children and Delegator(
            context, context.children, self._ledger, lambda: self.settings
        )
        self._told = ""
        """The latest account of the ledger that reached the agent."""
        self._waited = 0.0
        """Seconds held since a child last started. A child's reports do not buy it more time."""

    @property
    def patience(self) -> float:
        return super().patience + self.settings.wait_timeout_ms / 1000

    def on_event(self, event: ev.Event) -> None:
        match event:
            case ev.ChildrenSeen(children) if self._lineup:
                for change in list(self._ledger.changes(children)):
                    self.context.record("child", **change)
            case ev.AgentMessaged(sender):
                self._ledger.reported(sender)
            case ev.SpotterSaid(message):
                for note in message.by(self.name):
                    self._told = note.text
            case ev.HumanSaid(is_prompt=True):
                self._waited = 0
                for entry in self._ledger.entries.values():
                    entry.overdue = False

    def on_record(self, row: Row) -> None:
        if not self._delegator:
            return
        self._delegator.on_record(row)
        if row.kind == "lineup":
            self._lineup = Lineup(**row.data) if row.data else None
        elif row.kind == "child":
            self._ledger.apply(row.data, self._delegator.role_name(row.data["child"]))
            if not row.data["reason"]:
                self._waited = 0
        elif row.kind == "timeout":
            for child in row.data["children"]:
                self._ledger.entries[child].overdue = True

    async def set_up(self) -> Setup | None:
        if self._specialist:
            return self._specialist.set_up(self.settings)
        if self.session.id.endswith(ID_MARK):
            raise UsageError("the journal has no record of this child's role")
        if self.session.parent or not self._delegator:
            return None
        await self._form()
        if self._lineup is None:
            return None
        return Setup(self._lineup.briefing(self.settings), self._delegator.tools(self._lineup))

    def rewrite(self, call: ev.Call) -> Rewrite | None:
        if self._specialist and call.escalation_fields:
            why = "a specialist cannot leave its sandbox"
        elif self._in_team and call.malformed_escalation:
            why = "an escalation needs both a wider mode and a justification"
        else:
            return None
        fields = call.escalation_fields
        return Rewrite(drop=fields, note=f"[sandbox: stripped {' and '.join(fields)}; {why}]")

    def before_call(self, call: ev.Call) -> Deny | None:
        return self._specialist.before_call(call) if self._specialist else None

    def guards(self, tool: str, kind: ev.ToolKind) -> bool:
        return bool(self._specialist and limits.bar(self._specialist.role, self.session, tool, kind))

    def before_step(self, incoming: Sequence[ev.Event]) -> Note | None:
        if self._specialist:
            return self._specialist.before_step()
        if not self._ledger.entries:
            return None
        reporting = {event.sender for event in incoming if isinstance(event, ev.AgentMessaged)}
        template = "unsettled" if self._ledger.unsettled else "settled"
        text = prompt(__package__, template, children=self._ledger.render(reporting))
        return None if text == self._told else Note(text, "ledger")

    async def hold_finish(self) -> None:
        children, limit = self.context.children, self.settings.wait_timeout_ms / 1000
        if not (self._lineup and children and limit):
            return
        began = time.monotonic()
        try:
            # The harness is asked even if the ledger is clear: just after a restart, it may know more.
            async with asyncio.timeout(limit - self._waited):
                await children.wait(self.session.id)
            return
        except TimeoutError:
            unsettled = self._ledger.unsettled
        finally:
            self._waited += time.monotonic() - began
        if late := [entry for entry in unsettled if not entry.overdue]:
            self.context.record("timeout", children=[entry.id for entry in late])
            fate = "left running" if self.session.has_human else "cancelled"
            titles = ", ".join(entry.title for entry in late)
            self.context.tell_user(f"Unfinished after a wait of {limit:g} s, and {fate}: {titles}.")
        if unsettled and not self.session.has_human:
            await children.cancel(self.session.id, [entry.id for entry in unsettled])

    def status(self) -> Status:
        if self._lineup is None:
            return Status("off", details={"configuration": None, "name": None, "children": []})
        entries, unsettled = self._ledger.entries.values(), len(self._ledger.unsettled)
        id = self._lineup.configuration
        name = self.settings.names.get(id, id)
        shown = ("id", "role", "description", "state", "reason")
        return Status(
            "working" if unsettled else "idle",
            f"Configuration {name}; {unsettled} unsettled, {len(entries) - unsettled} settled.",
            unfinished=tuple(
                f"child {'timed out' if entry.overdue else 'unsettled'}: {entry.title}"
                for entry in entries
                if entry.overdue or entry.state != "settled"
            ),
            details={
                "configuration": id,
                "name": name,
                "children": [{key: getattr(entry, key) for key in shown} for entry in entries],
            },
        )

    @cached_property
    def _specialist(self) -> Specialist | None:
        """Set in a child that has a role. The parent's history is restored before any hook here runs."""
        parent = self.parent
        if not (parent and parent._lineup and parent._delegator):
            return None
        role = parent._delegator.role_of(self.session.id, parent._lineup)
        return Specialist(self.context, role, parent.session) if role else None

    @property
    def _in_team(self) -> bool:
        return self.parent._in_team if self.parent else self._lineup is not None

    async def _form(self) -> None:
        """A session that has begun keeps the team that it began with, or the lack of one."""
        settings = self.settings
        preset = configuration_of(self.session.preset)
        wanted = preset or (settings.chosen if settings.enabled else None)
        lineup = Lineup.pick(settings, wanted) if wanted and wanted in settings.names else None
        # A fork has its source's turns and preset, but none of its rows.
        if not self.session.turn or (preset and not self._lineup):
            if lineup != self._lineup:
                await self.context.commit("lineup", **(asdict(lineup) if lineup else {}))
        elif lineup and wanted != (kept := self._lineup and self._lineup.configuration):
            began = f"with the configuration {kept}" if kept else "without the team"
            self.context.tell_user(f"This session began {began}, and stays so.", "info")
