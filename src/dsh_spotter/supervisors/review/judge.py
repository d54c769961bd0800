"""One session's reviews: the limits on them, the verdict, and what becomes of it."""

import asyncio
import json
from collections.abc import Mapping
from typing import Any

from dsh_spotter.core.context import Context
from dsh_spotter.core.decisions import Allow, Ask, Decision, Deny
from dsh_spotter.core.events import Call
from dsh_spotter.core.models import ConsultError
from dsh_spotter.evidence.text import clip, defang, one_line
from dsh_spotter.supervisors.review.budget import Budget
from dsh_spotter.supervisors.review.dossier import Dossier
from dsh_spotter.supervisors.review.reviewer import RISK_LEVELS, Verdict, consultation, parse_verdict
from dsh_spotter.supervisors.review.settings import ReviewSettings

MAX_CALL_BYTES = 64 * 1024
_FALLBACK = "auto-review-fallback"
_TRIPPED = "The circuit breaker has tripped after repeated denials"


def denial(settings: ReviewSettings, reason: str, data: Mapping[str, Any], **options: Any) -> Deny:
    return Deny(f"{reason} {settings.deny_guidance}".strip(), data=data, **options)


class Judge:
    def __init__(self, context: Context) -> None:
        self._context = context
        self.budget = Budget(context.session)
        self.dossier = Dossier(context.session, context.redactor)

    def obstacle(
        self, settings: ReviewSettings, call: Call, identity: str, requested: bool
    ) -> Decision | None:
        """The decision that stands in for a review that may not happen."""
        tally, action = self.budget.tally(settings.circuit_breaker), settings.circuit_breaker.action
        data = {"identity": identity, "basis": "limit"}
        if tally.tripped and action != "delegate":
            reason = f"{_TRIPPED}, so this call was denied without a review."
            return denial(settings, reason, data, abort_turn=action == "abort-turn")
        if tally.tripped:
            cause = _TRIPPED
        elif tally.failures >= settings.max_failures_per_turn:
            cause = f"The reviewer has failed {tally.failures} times in a row"
        elif requested and tally.reviews >= settings.max_reviews_per_turn:
            cause = f"The budget of {settings.max_reviews_per_turn} reviews is used up"
        elif len(json.dumps(call.arguments, ensure_ascii=False).encode(errors="replace")) > MAX_CALL_BYTES:
            cause = f"The call is over {MAX_CALL_BYTES // 1024} KB, too large to be reviewed whole"
        else:
            return None
        return Ask(f"{cause}, so a human must decide.", data=data)

    async def review(
        self, settings: ReviewSettings, call: Call, identity: str, why: str, request: str | None
    ) -> Decision:
        context, requested = self._context, request is not None
        if request:
            request = clip(context.redactor.text(request), settings.reason_max_chars)
        try:
            asked = consultation(
                settings, context.session.root.route, self.dossier.messages(call, why, request)
            )
            verdict = parse_verdict(await context.consult(asked, call.id))
        except ConsultError as error:
            return self._fall_back(settings, call, error, requested)
        except asyncio.CancelledError:
            context.record("cancelled", call.id)
            raise
        reason = clip(defang(one_line(context.redactor.text(verdict.reason))), settings.reason_max_chars)
        return self._rule(settings, call, identity, Verdict(verdict.allow, reason, verdict.risk), requested)

    def _rule(
        self, settings: ReviewSettings, call: Call, identity: str, verdict: Verdict, requested: bool
    ) -> Decision:
        ceiling = settings.risk_policy
        too_risky = verdict.allow and RISK_LEVELS.index(verdict.risk) > RISK_LEVELS.index(
            ceiling.max_auto_allow
        )
        denied = not verdict.allow or (too_risky and ceiling.on_high_risk == "deny")
        found = {
            "decision": "allow" if verdict.allow else "deny",
            "riskLevel": verdict.risk,
            "reason": verdict.reason,
        }
        self._context.record("verdict", call.id, **found, denied=denied, requested=requested)

        reason = verdict.reason
        if too_risky:
            reason = (
                f"Its risk is {verdict.risk}, above what the reviewer may allow alone. It found: {reason}"
            )
        data = {"identity": identity, "basis": "verdict", "why": reason}
        if not denied:
            return Ask(reason, data=data) if too_risky else Allow(reason, data={"basis": "verdict"})
        breaker = settings.circuit_breaker
        tripped = self.budget.tally(breaker).tripped
        if tripped:
            self._context.tell_user(f"{_TRIPPED} (action: {breaker.action}).")
        abort = tripped and breaker.action == "abort-turn"
        return denial(settings, f"The automatic reviewer denied this call: {reason}", data, abort_turn=abort)

    def _fall_back(
        self, settings: ReviewSettings, call: Call, error: ConsultError, requested: bool
    ) -> Decision:
        cause = defang(one_line(self._context.redactor.text(str(error))))
        policy, data = settings.fallback_policy, {"basis": "fallback"}
        self._context.record("failure", call.id, cause=cause, fallback=policy, requested=requested)
        self._context.tell_user(
            f"A review failed, so the fallback ({policy}) applies: {cause}", "error", once=True
        )
        failed = f"The review failed ({cause})"
        if policy == "allow-once":
            return Allow(f"{failed}, and the fallback allows the call.", tag=_FALLBACK, data=data)
        if policy == "delegate":
            return Ask(f"{failed}, so a human must decide.", tag=_FALLBACK, data=data)
        advice = (
            "That is no judgement on the call. Try it again later or tell the user, and do not go round it."
        )
        return Deny(f"{failed}, so the call did not run. {advice}", tag=_FALLBACK, data=data)
