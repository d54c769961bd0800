"""Starting and waiting for child agents."""

from typing import Protocol


class Children(Protocol):
    async def wait(self, parent: str) -> None:
        """Return once all of a session's children have settled and their notices are on their way."""
