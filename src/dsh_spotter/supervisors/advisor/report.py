"""The advisor's state, for the panel, the closing summary and the slash command."""

import json
from datetime import datetime
from typing import Any

from dsh_spotter.core.context import Context
from dsh_spotter.core.decisions import Status
from dsh_spotter.evidence.text import clip
from dsh_spotter.supervisors.advisor.courier import Courier
from dsh_spotter.supervisors.advisor.notes import Severity
from dsh_spotter.supervisors.advisor.panel import Panel
from dsh_spotter.supervisors.advisor.seat import Health, route_of
from dsh_spotter.supervisors.advisor.settings import MAIN, AdvisorSettings, settings_of

_WORST_FIRST = ("halted", "quota_exhausted", "degraded", "running")
_VALUE_CHARS = 300


def status(context: Context, enabled: bool, panel: Panel, courier: Courier) -> Status:
    settings, outbox = settings_of(context), courier.outbox
    advisors = [
        {"name": advisor.name, "model": str(route_of(advisor)), "state": _state(seat.health)}
        for advisor, seat in panel.seats
    ]
    details = {
        "enabled": enabled,
        "model": advisors[0]["model"] if advisors else None,
        "pending": panel.pending,
        "tokens": panel.tokens,
        "maxTokens": settings.max_tokens_per_session,
        "reviews": panel.reviews,
        "notes": outbox.delivered,
        "unusable": panel.unusable,
        "cooldown": courier.cooldown,
        "lastActivity": panel.last_activity,
        "advisors": advisors,
    }
    unheard = (*outbox.undelivered, *outbox.withheld, *outbox.waiting)
    blockers = dict.fromkeys(advice.text for advice in unheard if advice.severity is Severity.BLOCKER)
    state, summary = (
        _headline(settings, panel, outbox.delivered) if enabled else ("disabled", "It is switched off.")
    )
    healthy = not enabled or state == "running"
    return Status(
        state, summary, healthy, tuple(f"undelivered blocker: {text}" for text in blockers), details
    )


def status_text(status: Status) -> str:
    details = status.details
    at = details["lastActivity"]
    lines = [
        f"Advisor: {status.state}. {status.summary}",
        f"model: {details['model'] or 'not set'}",
        *(f"{each['name']}: {each['model']}, {each['state']}" for each in details["advisors"][1:]),
        f"pending: {details['pending']}",
        f"last activity: {f'{datetime.fromtimestamp(at):%Y-%m-%d %H:%M:%S}' if at else 'never'}",
        f"tokens: {details['tokens']:,} of {details['maxTokens']:,}",
        f"unusable replies: {details['unusable']}",
        f"turns of cooldown left: {details['cooldown']}",
    ]
    return "\n".join([*lines, *status.unfinished])


def config_text(context: Context, enabled: bool, guidance: list[str]) -> str:
    values: dict[str, Any] = context.redactor.value(context.settings.model_dump(mode="json"))
    lines = [f"Advisor settings, from {context.config_path}"]
    for key, value in (values | {"enabled": enabled}).items():
        remark = " (for this session)" if value != values[key] else ""
        lines.append(f"{key}: {clip(json.dumps(value, ensure_ascii=False), _VALUE_CHARS)}{remark}")
    return "\n".join([*lines, *(f"guidance: {path}" for path in guidance)])


def _state(health: Health) -> str:
    return health.stopped or ("degraded" if health.failures else "running")


def _headline(settings: AdvisorSettings, panel: Panel, delivered: int) -> tuple[str, str]:
    if settings.missing:
        return "disabled", settings.missing
    if panel.spent:
        return (
            "budget_exhausted",
            f"It has used {panel.tokens:,} tokens, which is all of maxTokensPerSession.",
        )
    advisor, seat = min(panel.seats, key=lambda pair: _WORST_FIRST.index(_state(pair[1].health)))
    health, whose = seat.health, "" if advisor.name == MAIN else f"{advisor.name}: "
    if health.stopped:
        return health.stopped, f"{whose}{health.cause}. Type /advisor on to resume."
    if health.failures:
        counts = f"{_count(health.failures, 'failed review')} in a row, {panel.unusable} unusable in all"
        return "degraded", f"{whose}{counts}. The last: {health.cause}."
    return "running", f"{_count(panel.reviews, 'review')}, {_count(delivered, 'note')}."


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
