"""Budgets and the circuit breaker of one session."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from dsh_spotter.core.session import Session
from dsh_spotter.supervisors.review.settings import CircuitBreaker

UNATTENDED_CALLS = 100
"""An unattended run is one long turn, so there the count is over this many calls instead."""

_KEPT = 2000

Ending = Literal["allowed", "denied", "failed"]


@dataclass(frozen=True, slots=True)
class Tally:
    reviews: int
    """Verdicts on the host's approval requests."""
    failures: int
    consecutive: int
    window: int
    tripped: bool


class Budget:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._reviews: deque[tuple[int, Ending, bool]] = deque(maxlen=_KEPT)

    def reset(self) -> None:
        self._reviews.clear()

    def add(self, ending: Ending, *, requested: bool) -> None:
        self._reviews.append((self._session.calls, ending, requested))

    def tally(self, breaker: CircuitBreaker) -> Tally:
        horizon = -1 if self._session.attended else self._session.calls - UNATTENDED_CALLS
        latest = list(takewhile(lambda review: review[0] > horizon, reversed(self._reviews)))
        endings = [ending for _, ending, _ in latest]
        verdicts = [ending for ending in endings if ending != "failed"]
        consecutive = _run_of("denied", verdicts)
        window = verdicts[: breaker.window_size].count("denied")
        return Tally(
            reviews=sum(requested and ending != "failed" for _, ending, requested in latest),
            failures=_run_of("failed", endings),
            consecutive=consecutive,
            window=window,
            tripped=consecutive >= breaker.consecutive_denies or window >= breaker.window_denies,
        )


def _run_of(wanted: Ending, endings: Sequence[Ending]) -> int:
    return len(list(takewhile(lambda ending: ending == wanted, endings)))
