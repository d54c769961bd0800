"""One advisor: its conversation, its place in the transcript and its health."""

import asyncio
from dataclasses import dataclass, field
from typing import Any

from dsh_spotter.core.events import Route
from dsh_spotter.core.ports import Row
from dsh_spotter.supervisors.advisor.briefing import Trigger
from dsh_spotter.supervisors.advisor.conversation import Conversation
from dsh_spotter.supervisors.advisor.settings import RosterEntry

STOPS = {"quota": "quota_exhausted", "permanent": "halted"}
_FAILURES_BEFORE_RESTING = 3
_FAILURES_BEFORE_SKIPPING_A_FINISH = 5
_LONGEST_REST = 31


@dataclass(slots=True)
class Health:
    """A fold over one advisor's `review` and `failure` rows."""

    stopped: str | None = None
    cause: str = ""
    failures: int = 0
    """In a row."""
    rest: int = 0
    """Reviews to skip before the next attempt."""
    errors: set[str] = field(default_factory=set)
    """The kinds of failure that the user has been told of."""

    def on_record(self, row: Row) -> None:
        if row.kind == "review":
            self.failures = self.rest = 0
            return
        self.failures += 1
        self.cause = row.data["reason"]
        self.stopped = STOPS.get(row.data["error"])
        self.errors.add(row.data["error"])
        self.rest = min(2 ** max(0, self.failures - _FAILURES_BEFORE_RESTING + 1) - 1, _LONGEST_REST)

    def sits_out(self, trigger: Trigger) -> bool:
        """Whether to skip this review. That of the finish matters most, so it is the last to go."""
        if not self.rest or (trigger == "finish" and self.failures < _FAILURES_BEFORE_SKIPPING_A_FINISH):
            return False
        self.rest -= 1
        return True


@dataclass(slots=True)
class Seat:
    conversation: Conversation
    health: Health = field(default_factory=Health)
    read: int = -1
    """The position up to which it has reviewed the session."""
    offered: int = -1
    """The position up to which it has had the chance to. Nothing is tried twice without news."""
    due: Trigger | None = None
    """The one review that waits behind the running one. Later requests merge into it."""
    task: asyncio.Task[Any] | None = None

    @property
    def busy(self) -> bool:
        return self.task is not None and not self.task.done()

    def abandon(self) -> None:
        if self.task:
            self.task.cancel()
        self.task = self.due = None


def route_of(advisor: RosterEntry) -> Route:
    return Route(advisor.provider, advisor.model)
