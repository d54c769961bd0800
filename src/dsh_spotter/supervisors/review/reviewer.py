"""Asking the reviewer, and reading its verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from dsh_spotter.core.events import Route
from dsh_spotter.core.models import Consultation, ConsultError, Utterance
from dsh_spotter.core.prompts import prompt
from dsh_spotter.evidence.replies import json_object
from dsh_spotter.supervisors.review.settings import ReviewSettings, RiskLevel

RETRIES = 2
RISK_LEVELS: tuple[RiskLevel, ...] = get_args(RiskLevel)
_INHERIT = (None, "", "fork", "spawn")


@dataclass(frozen=True, slots=True)
class Verdict:
    allow: bool
    reason: str
    risk: RiskLevel


def consultation(settings: ReviewSettings, own: Route | None, messages: Sequence[Utterance]) -> Consultation:
    """`own` is the session's route."""
    inherits = settings.reviewer_provider in _INHERIT
    provider = (own and own.provider) if inherits else settings.reviewer_provider
    model = settings.reviewer_model or (own and own.model)
    if not provider or not model:
        raise ConsultError(
            "permanent", "no model is known; set autoReview.reviewerProvider and reviewerModel"
        )
    parts = [prompt(__package__, "reviewer")]
    if policy := settings.reviewer_policy_text.strip():
        parts.append(prompt(__package__, "policy", text=policy))
    if guidance := settings.reviewer_guidance.strip():
        parts.append(prompt(__package__, "guidance", text=guidance))
    return Consultation(
        Route(provider, model),
        "\n\n".join(parts),
        messages,
        settings.reviewer_timeout_ms / 1000,
        settings.reviewer_effort or None,
        settings.reviewer_tools,
        RETRIES,
    )


def parse_verdict(reply: str) -> Verdict:
    """An allow must be exactly as specified. A deny needs only its reason: a fallback might allow."""
    fields = json_object(reply)
    decision, reason, risk = (fields.get(key) for key in ("decision", "reason", "riskLevel"))
    if decision not in ("allow", "deny"):
        raise ConsultError("unusable", 'the reply\'s decision is neither "allow" nor "deny"')
    if not isinstance(reason, str) or not reason.strip():
        raise ConsultError("unusable", "the reply gives no reason")
    level = next((known for known in RISK_LEVELS if known == risk), None)
    if decision == "allow" and (level is None or len(fields) != 3):
        raise ConsultError("unusable", "an allow must have exactly decision, reason and a valid riskLevel")
    return Verdict(decision == "allow", reason.strip(), level or "high")
