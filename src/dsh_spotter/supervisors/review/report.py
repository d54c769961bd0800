"""Auto-review's status, for the panel and for `/auto-review status`."""

import time
from collections.abc import Mapping
from typing import Any

from dsh_spotter.core.decisions import Status
from dsh_spotter.evidence.text import clip, one_line
from dsh_spotter.supervisors.review.budget import Tally
from dsh_spotter.supervisors.review.ledger import Ledger
from dsh_spotter.supervisors.review.settings import ReviewSettings

_DENIALS_SHOWN = 20


def status_of(
    settings: ReviewSettings, enabled: bool, ledger: Ledger, tally: Tally, idle: list[str]
) -> Status:
    rows, breaker = ledger.counts, settings.circuit_breaker
    counts = {
        "calls": sum(count for kind, count in rows.items() if kind.startswith("route ")),
        "passed": rows["route pass"],
        "reviewed": rows["verdict"] + rows["failure"],
        "allowed": rows["allow"],
        "denied": rows["denied"],
        "asked": rows["ask"] + rows["refuse"],
        "failed": rows["failure"],
    }
    details = {
        "enabled": enabled,
        "scope": settings.scope,
        "budgets": {
            "reviews": tally.reviews,
            "maxReviews": settings.max_reviews_per_turn,
            "failures": tally.failures,
            "maxFailures": settings.max_failures_per_turn,
        },
        "breaker": {
            "tripped": tally.tripped,
            "consecutive": tally.consecutive,
            "maxConsecutive": breaker.consecutive_denies,
            "window": tally.window,
            "maxWindow": breaker.window_denies,
        },
        "counts": counts,
        "tokens": ledger.tokens,
        "denials": [
            {
                "number": number,
                "call": denial.call,
                "tool": denial.tool,
                "subject": denial.subject,
                "reason": denial.reason,
                "approved": denial.approved_until > time.time(),
            }
            for number, denial in enumerate(ledger.denials[:_DENIALS_SHOWN], 1)
            if not denial.binding
        ],
        "idleRules": idle,
    }
    if not enabled:
        return Status(
            "off", "Only `never` rules and the guard on Spotter's own files apply.", details=details
        )
    if ledger.failure:
        return Status("unhealthy", f"The latest review failed: {ledger.failure}", False, details=details)
    summary = "{passed} of {calls} calls needed no review; {allowed} allowed, {denied} denied.".format(
        **counts
    )
    return Status("tripped" if tally.tripped else "on", summary, details=details)


def describe(status: Status) -> str:
    details: Mapping[str, Any] = status.details
    lines = [
        f"Auto-review is {status.state} (scope: {details['scope']}). {status.summary}",
        "Budgets: {reviews}/{maxReviews} reviews, {failures}/{maxFailures} failures in a row.".format(
            **details["budgets"]
        ),
        "Breaker: {}; {consecutive}/{maxConsecutive} denials in a row, {window}/{maxWindow} recently.".format(
            "tripped" if details["breaker"]["tripped"] else "closed", **details["breaker"]
        ),
        "Counts: {reviewed} reviewed, {asked} for the human, {failed} failed. Tokens: {:,}.".format(
            details["tokens"], **details["counts"]
        ),
        *(f"{rule} matches nothing: this session has no such tool." for rule in details["idleRules"]),
    ]
    for denial in details["denials"][:5]:
        state = " (approved once)" if denial["approved"] else ""
        lines.append(
            f"Denial {denial['number']}{state}: {denial['tool']} {clip(one_line(denial['subject']), 100)}"
        )
    return "\n".join(lines)
