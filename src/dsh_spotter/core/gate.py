"""Deciding on a call: rewrites, then free gates, then the gates that cost a model call.

Everything here fails closed. A supervisor that raises, a config that never loaded and a journal
that cannot be written all hand the call to the human, or refuse it where there is none.
"""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from dsh_spotter.core.context import Context
from dsh_spotter.core.crew import Crew, Member
from dsh_spotter.core.decisions import Allow, Ask, Decision, Deliberation, Deny, Rewrite
from dsh_spotter.core.events import ApprovalSettled, Call, CallFinished, ToolKind
from dsh_spotter.core.ports import Config, JournalError, Row
from dsh_spotter.core.supervisor import Approval

DECISION_ROWS = ("allow", "deny", "ask", "refuse")
_HARMLESS = (ToolKind.READ, ToolKind.SEARCH, ToolKind.TODO, ToolKind.COORDINATE)
_SUBJECT_CHARS = 2000


@dataclass(frozen=True, slots=True)
class Ruling:
    """The chain's last word, committed to the journal. Reasons carry their tag."""

    decision: Decision | None = None
    rewrites: tuple[Rewrite, ...] = ()
    at_approval: bool = False
    """The call will raise an approval request itself, so an `Ask` waits for it: one prompt, not two."""


class Gate:
    def __init__(self, crew: Crew, config: Config) -> None:
        self._crew = crew
        self._config = config
        self._session = crew.context.session
        self._undecided: dict[str, Context] = {}
        """Calls with a journalled decision and no outcome yet, and who decided."""
        self._answers: dict[str, str] = {}
        self._unrecorded: dict[str, tuple[Context, dict[str, Any]]] = {}
        """Outcomes seen in a replay for which the journal has had no row so far."""
        self.refusals: list[str] = []
        """Calls that were refused for want of a human, this prompt."""

    async def before_call(self, call: Call, rebuild: Callable[[Mapping[str, Any]], Call]) -> Ruling:
        rewrites = []
        for member in self._crew:
            if rewrite := self._crew.attempt(member, member.rewrite, call):
                rewrites.append(rewrite)
                call = rebuild(rewrite.apply(call.arguments))

        decision = await self._run(call, lambda member: member.before_call(call), self._outage(call.kind))
        if decision is None and call.escalation and not self._session.approvals:
            # The harness would reject it unheard, and tell the agent that the user did.
            reason = "This call asks for more than the sandbox allows, which needs approval."
            decision = await self._settle(self._crew.context, call, Ask(reason))
        at_approval = isinstance(decision, Ask) and call.escalation is not None
        return Ruling(None if isinstance(decision, Allow) else decision, tuple(rewrites), at_approval)

    async def on_approval(self, approval: Approval) -> Decision | None:
        outage = self._outage(ToolKind.OTHER)
        return await self._run(approval.call, lambda member: member.on_approval(approval), outage)

    def rehearse(self, call: Call, approval: Approval | None = None) -> dict[str, Decision | Deliberation]:
        """What each free gate says, by supervisor. Nothing is committed and no model is asked."""
        answers = {
            member.name: member.before_call(call) or (member.on_approval(approval) if approval else None)
            for member in self._crew
        }
        return {name: answer for name, answer in answers.items() if answer is not None}

    def pass_list(self) -> list[str]:
        """The tools that may run while Spotter is down."""
        if self._outage(ToolKind.OTHER):
            return []
        return [
            tool
            for tool, kind in self._session.tools.items()
            if all(self._crew.attempt(member, member.guards, tool, kind) is False for member in self._crew)
        ]

    def on_record(self, row: Row) -> None:
        if row.kind == "refuse":
            self.refusals.append(f"{row.data.get('tool')}: {str(row.data.get('subject'))[:200]}")
        if row.session != self._session.id or row.call is None:
            return
        if row.kind in DECISION_ROWS:
            member = self._crew.members.get(row.supervisor)
            self._undecided[row.call] = member.context if member else self._crew.context
        elif row.kind == "outcome":
            self._undecided.pop(row.call, None)
            self._unrecorded.pop(row.call, None)

    def on_answer(self, event: ApprovalSettled) -> None:
        self._answers[event.call_id] = event.outcome

    def on_finished(self, event: CallFinished) -> None:
        call = event.call
        answer = self._answers.pop(call.id, None)
        if answer == "unavailable":
            reason = "It needs approval, and nobody was there to give it."
            self._crew.context.record("refuse", call.id, reason=reason, **self._about(call))
        if context := self._undecided.get(call.id):
            outcome = {"tool": call.tool, "error": event.result.is_error, "approval": answer}
            self._unrecorded[call.id] = context, outcome
            context.record("outcome", call.id, **outcome)

    def catch_up(self) -> None:
        """Journal the outcomes of calls that finished while Spotter was down."""
        for call, (context, outcome) in list(self._unrecorded.items()):
            context.record("outcome", call, **outcome)

    def _outage(self, kind: ToolKind) -> str | None:
        """Why the user's policy cannot be applied to a call of this kind."""
        if self._crew.missing_gate:
            return self._crew.missing_gate
        if not self._config.usable and kind not in _HARMLESS:
            return f"Spotter's config cannot be used ({self._config.error})"
        return None

    async def _run(
        self, call: Call, hook: Callable[[Member], Decision | Deliberation | None], outage: str | None
    ) -> Decision | None:
        """The first denial wins, then the first hand-over, then the first allow."""
        found: list[tuple[Context, Decision]] = [(self._crew.context, Ask(f"{outage}."))] if outage else []
        costly: list[tuple[Member, Deliberation]] = []
        for member in self._crew:
            try:
                answer = hook(member)
                if isinstance(answer, Deny):
                    return await self._settle(member.context, call, answer)
                if isinstance(answer, Allow | Ask):
                    found.append((member.context, answer))
                elif callable(answer):
                    costly.append((member, answer))
                elif answer is not None:
                    raise TypeError(f"{answer!r} is not a decision")
            except Exception as error:
                found.append(self._failed(member, error))

        for member, deliberate in costly:
            if not self._config.usable:
                found.append((self._crew.context, Ask(f"{self._outage(ToolKind.OTHER)}.")))
            if any(isinstance(decision, Ask) for _, decision in found):
                break
            try:
                async with asyncio.timeout(member.patience):
                    verdict = await deliberate()
                if isinstance(verdict, Deny):
                    return await self._settle(member.context, call, verdict)
                if isinstance(verdict, Allow | Ask):
                    found.append((member.context, verdict))
                elif verdict is not None:
                    raise TypeError(f"{verdict!r} is not a decision")
            except Exception as error:
                found.append(self._failed(member, error))

        if not found:
            return None
        context, decision = min(found, key=lambda pair: isinstance(pair[1], Allow))
        return await self._settle(context, call, decision)

    def _failed(self, member: Member, error: Exception) -> tuple[Context, Decision]:
        return self._crew.context, Ask(f"{self._crew.fault(member.name, error)}.")

    async def _settle(self, context: Context, call: Call, decision: Decision) -> Decision:
        """Commit a decision, and word it for whoever will read it."""
        tag = decision.tag or context.name
        kind = type(decision).__name__.lower()
        if kind == "ask" and not self._session.attended:
            kind = "refuse"
        fields = {**decision.data, **self._about(call), "tag": tag, "reason": decision.reason}
        try:
            await context.commit(kind, call.id, **fields)
        except JournalError as error:
            cause = f"The journal cannot be written ({error}), so Spotter may not decide this call."
            self._crew.context.tell_user(cause, "error", once=True)
            tag, decision = "spotter", Ask(cause)
            kind = "ask" if self._session.attended else "refuse"
            self._crew.context.record(kind, call.id, tag=tag, reason=cause, **self._about(call))

        reason = f"[{tag}] {decision.reason}"
        if kind != "refuse":
            return replace(decision, reason=reason)
        whom = "your parent agent" if self._session.parent else "the user in your answer"
        return Deny(f"{reason} No human can be asked here, so the call did not run. Report it to {whom}.")

    def _about(self, call: Call) -> dict[str, str]:
        # Redact with a margin before cutting, so that no secret is left half recognisable.
        subject = self._crew.context.redactor.text(call.subject[: 2 * _SUBJECT_CHARS])
        return {"tool": call.tool, "subject": subject[:_SUBJECT_CHARS]}
