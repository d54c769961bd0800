"""Auto-review: route each call, and send the few that need it to a second model."""

import json
import time
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Self

from dsh_spotter.core import events as ev
from dsh_spotter.core.context import Context
from dsh_spotter.core.decisions import Allow, Ask, Decision, Deliberation, Note, Status
from dsh_spotter.core.ports import JournalError, Row
from dsh_spotter.core.supervisor import Approval, Command, Supervisor, UsageError
from dsh_spotter.evidence.text import clip, defang, one_line
from dsh_spotter.supervisors.review.budget import Ending
from dsh_spotter.supervisors.review.judge import Judge, denial
from dsh_spotter.supervisors.review.ledger import Denial, Ledger
from dsh_spotter.supervisors.review.report import describe, status_of
from dsh_spotter.supervisors.review.risk import Assessor
from dsh_spotter.supervisors.review.routing import Routing, could_stop, idle_rules, route
from dsh_spotter.supervisors.review.settings import ReviewSettings

_USAGE = "on | off | status | approve [n]"
_WHY_CHARS = 1000


class AutoReview(Supervisor[ReviewSettings]):
    name = "auto-review"
    settings_model = ReviewSettings
    command = Command("Switch auto-review, see its state, or approve a denied call once", _USAGE)

    def __init__(self, context: Context, parent: Self | None) -> None:
        super().__init__(context, parent)
        self._ledger: Ledger = parent._ledger if parent else Ledger()
        self._assessor: Assessor = parent._assessor if parent else Assessor(context.files)
        self._judge = Judge(context)
        self._footprints: dict[str, Mapping[str, Any]] = {}
        self._decided: set[str] = set()
        """Running calls that have had their one decision."""
        self._warned: set[str] = set()
        self._checked: tuple[object, object] = (None, None)

    @property
    def patience(self) -> float:
        return self.settings.reviewer_timeout_ms / 1000 + 10

    @property
    def enabled(self) -> bool:
        return self.settings.enable_by_default if self._ledger.switched is None else self._ledger.switched

    def on_event(self, event: ev.Event) -> None:
        self._judge.dossier.see(event)
        match event:
            case ev.CallFinished(call, result):
                self._decided.discard(call.id)
                if footprint := self._footprints.pop(call.id, None):
                    self.context.record("footprint", call.id, footprint=footprint, failed=result.failed)
            case ev.TurnStarted() if self.session.attended:
                self._judge.budget.reset()
            case ev.HumanSaid():
                self._ledger.human_spoke()
                if event.is_prompt:
                    self._judge.budget.reset()

    def on_record(self, row: Row) -> None:
        data = row.data
        if row.session == self.session.id and row.kind in ("verdict", "failure"):
            ending: Ending = "failed" if row.kind == "failure" else "denied" if data["denied"] else "allowed"
            self._judge.budget.add(ending, requested=data["requested"])
        if self.parent:
            return
        self._ledger.fold(row)
        if row.kind == "footprint":
            self._assessor.remember(data["footprint"], failed=data["failed"])
        elif row.kind == "notice":
            self._warned.add(data["text"])

    def before_call(self, call: ev.Call) -> Decision | Deliberation | None:
        if call.escalation is None:
            return self._decide(call, self._route(call, None), None)
        # Decided at its approval request. A `never` need not wait, and then holds whoever answers that.
        routing = self._route(call, "")
        return self._decide(call, routing, None) if routing.binding and routing.route == "never" else None

    def on_approval(self, approval: Approval) -> Decision | Deliberation | None:
        call = approval.call
        routing = self._route(call, approval.reason)
        if not call.id and not routing.binding:
            return None  # It is about no call that we have seen, so it is not ours to answer.
        self.context.record("request", call.id, tool=call.tool, reason=approval.reason[:20_000])
        if call.id in self._decided and routing.route == "ai":
            routing = Routing(
                "human", "the call has had its one review, and the host now asks something else"
            )
        return self._decide(call, routing, approval.reason)

    def guards(self, tool: str, kind: ev.ToolKind) -> bool:
        return could_stop(self.settings, tool, kind)

    def before_step(self, incoming: Sequence[ev.Event]) -> Note | None:
        if self.parent:
            return None
        self._warn_of_idle_rules()
        approved = self._ledger.unannounced
        if approved is None or approved.approved_until < time.time():
            return None
        text = f"The user has approved one run of this denied call, exactly as it was: {_brief(approved)}"
        return Note(defang(text), "approved")

    async def on_command(self, arguments: str) -> str:
        try:
            match arguments.split():
                case [] | ["status"]:
                    return describe(self.status())
                case ["on" | "off" as state]:
                    await self.context.commit("switch", on=state == "on")
                    return f"Auto-review is {state} for this session."
                case ["approve"]:
                    return await self._approve("1")
                case ["approve", which]:
                    return await self._approve(which)
        except JournalError as error:
            raise UsageError(f"Nothing changed, because the journal cannot be written: {error}") from None
        raise UsageError(f"Usage: /auto-review {_USAGE}")

    def status(self) -> Status:
        settings = self.settings
        tally = self._judge.budget.tally(settings.circuit_breaker)
        return status_of(
            settings, self.enabled, self._ledger, tally, idle_rules(settings, self.session.tools)
        )

    def _route(self, call: ev.Call, request: str | None) -> Routing:
        sandbox = call.escalation.mode if call.escalation else self.session.sandbox
        assessment = self._assessor.assess(call, self.session.workspace, sandboxed=sandbox != "off")
        if assessment.footprint and call.id:
            self._footprints[call.id] = assessment.footprint
        return route(self.settings, call, assessment, request, enabled=self.enabled)

    def _decide(self, call: ev.Call, routing: Routing, request: str | None) -> Decision | Deliberation | None:
        record = partial(self.context.record, "route", call.id, tool=call.tool)
        if routing.route == "pass":
            record(route="pass", why=routing.why)
            return None
        settings, identity = self.settings, self._identity(call)
        why = clip(one_line(self.context.redactor.text(routing.why)), _WHY_CHARS)
        self._decided.add(call.id)
        earlier = None if routing.binding else self._ledger.find(identity)
        if earlier and earlier.approved_until > time.time():
            record(route="approved", why=why, identity=identity)
            return Allow("The user approved this call once.", data={"basis": "approve"})
        if earlier and earlier.remembered:
            record(route="remembered", why=why)
            reason = f"The automatic reviewer has already denied this same call: {earlier.reason}"
            return denial(settings, reason, {"identity": identity, "basis": "remembered"})

        record(route=routing.route, why=why)
        data = {
            "identity": identity,
            "basis": "policy" if routing.binding or routing.route == "never" else "rule",
        }
        if routing.route == "never":
            reason = f"The configured policy never allows this call: {defang(why)}."
            return denial(settings, reason, data, tag="auto-review-never")
        if routing.route == "human":
            return Ask(f"This call is for a human to decide: {defang(why)}.", data=data)
        obstacle = self._judge.obstacle(settings, call, identity, request is not None)
        return obstacle or partial(self._judge.review, settings, call, identity, why, request)

    def _identity(self, call: ev.Call) -> str:
        # A description is a label for the screen. Models reword it on every retry, and it changes no effect.
        label = "description" if call.command is not None else None
        arguments = {key: value for key, value in call.arguments.items() if key != label}
        return self.context.redactor.fingerprint(json.dumps([call.tool, arguments, call.cwd], sort_keys=True))

    async def _approve(self, which: str) -> str:
        denials = self._ledger.denials
        chosen = next((d for number, d in enumerate(denials, 1) if which in (str(number), d.call)), None)
        if chosen is None:
            raise UsageError(f"There is no denial {which}: this session has {len(denials)}.")
        if chosen.binding:
            raise UsageError(f"An approve cannot lift this one. {chosen.reason}")
        life = self.settings.override_ttl_ms / 1000
        about = {"tool": chosen.tool, "subject": chosen.subject}
        await self.context.commit(
            "approve", chosen.call, **about, identity=chosen.identity, until=time.time() + life
        )
        return f"Approved once, for {life:g} s: {_brief(chosen)}"

    def _warn_of_idle_rules(self) -> None:
        settings, tools = self.settings, self.session.tools
        if self._checked[0] is settings and self._checked[1] is tools:
            return
        self._checked = settings, tools
        for rule in idle_rules(settings, tools):
            if (text := f"{rule} matches nothing: this session has no such tool.") not in self._warned:
                self.context.tell_user(text, once=True)


def _brief(denied: Denial) -> str:
    return f"{denied.tool} {clip(one_line(denied.subject), 300)}"
