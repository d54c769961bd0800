"""Checking that each call's request, route, verdict, decision and outcome correspond."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from dsh_spotter.core.gate import DECISION_ROWS
from dsh_spotter.core.ports import Row

_TRAIL = ("request", "route", "verdict", "failure", "cancelled", *DECISION_ROWS, "outcome")


@dataclass(slots=True)
class Audit:
    calls: int = 0
    problems: list[tuple[str, str, str]] = field(default_factory=list)
    """Session, call id, and what is wrong."""
    open: list[tuple[str, str]] = field(default_factory=list)
    """Calls that are still running, or that were when their host died."""


def verify(rows: Iterable[Row]) -> Audit:
    audit = Audit()
    trails: dict[tuple[str, str], list[Row]] = {}
    prompted_at: dict[str, float] = {}

    def settle(key: tuple[str, str], trail: list[Row]) -> None:
        audit.calls += 1
        audit.problems += [(*key, problem) for problem in _problems(trail)]

    for row in rows:
        if row.kind == "prompt":
            prompted_at[row.session] = row.at
        elif row.call and row.kind in _TRAIL:
            trails.setdefault(key := (row.session, row.call), []).append(row)
            # Some providers use an id again, so an outcome closes its trail.
            if row.kind == "outcome":
                settle(key, trails.pop(key))
    for key, trail in trails.items():
        settle(key, trail)
        if all(row.kind == "request" or row.data.get("route") == "pass" for row in trail):
            continue
        if trail[-1].kind == "cancelled":
            continue
        if prompted_at.get(key[0], 0) > trail[-1].at and any(row.kind in DECISION_ROWS for row in trail):
            audit.problems.append((*key, "it has a decision but no outcome, though the session went on"))
        else:
            audit.open.append(key)
    return audit


def _problems(trail: list[Row]) -> Iterator[str]:
    def rows(*kinds: str) -> list[Row]:
        return [row for row in trail if row.kind in kinds]

    routes = [row.data.get("route") for row in rows("route")]
    verdicts, failures, decisions = rows("verdict"), rows("failure"), rows(*DECISION_ROWS)
    if rows("request") and not routes:
        yield "it has a request but no route"
    if len(verdicts) + len(failures) > routes.count("ai"):
        yield "it has more reviews than routes to the reviewer"

    grounds = {
        "verdict": any(row.data.get("decision") == "allow" for row in verdicts),
        "fallback": any(row.data.get("fallback") == "allow-once" for row in failures),
        "approve": "approved" in routes,
    }
    for decision in decisions:
        basis = decision.data.get("basis")
        if decision.kind == "allow" and not grounds.get(str(basis), True):
            yield f"it was allowed on the basis of a {basis} that the journal does not hold"
        elif basis == "verdict" and not verdicts:
            yield "it was decided on a verdict that the journal does not hold"

    for outcome in rows("outcome"):
        if not decisions:
            yield "it has an outcome but no decision"
        elif not outcome.data.get("error"):
            if decisions[-1].kind in ("deny", "refuse"):
                yield "it was denied, yet it ran"
            elif decisions[-1].kind == "ask" and outcome.data.get("approval") != "allowed":
                yield "it was handed to the human, and ran without their approval"
