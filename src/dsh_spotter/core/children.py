"""Starting and waiting for child agents."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from dsh_spotter.core.events import Route


class ChildError(Exception):
    """The harness could not do what was asked of it."""


@dataclass(frozen=True, slots=True)
class Delegation:
    child: str
    """The new session's id. The caller picks it, so as to know the child in `Supervisor.set_up`."""
    description: str
    task: str
    route: Route
    effort: str | None
    """None omits the parameter, whatever the parent uses."""


class Children(Protocol):
    """Every method may raise `ChildError`."""

    async def efforts(self, route: Route) -> Sequence[str]:
        """The reasoning levels that a child on this route can be given."""

    async def start(self, parent: str, delegation: Delegation) -> None:
        """Return once the child is set up and at work in the background."""

    async def wait(self, parent: str) -> None:
        """Return once all of a session's children have settled and their notices are on their way."""

    async def cancel(self, parent: str, children: Sequence[str]) -> None: ...

    async def last_message(self, child: str) -> str:
        """What the child last said, read without waking it."""
