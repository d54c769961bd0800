"""What is risky about a call, given where it runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from dsh_spotter.core.events import Call
from dsh_spotter.core.ports import Files


@dataclass(frozen=True, slots=True)
class Assessment:
    read_only: bool = False
    """Proven, not guessed."""
    risks: tuple[str, ...] = ()
    """Short phrases, such as "deletes /work/build". Any one of them gets the call reviewed."""
    tampering: str | None = None
    """How the call would change Spotter's home or the harness's."""
    footprint: Mapping[str, Any] | None = None
    """JSON to hand to `Assessor.remember` once the call has run, if it changes what the agent made."""


class Assessor:
    """One for a top-level session and its children."""

    def __init__(self, files: Files) -> None:
        self._files = files

    def assess(self, call: Call, workspace: str, *, sandboxed: bool) -> Assessment:
        """Call it before the call runs: it looks at which paths exist."""
        return Assessment()

    def remember(self, footprint: Mapping[str, Any], *, failed: bool) -> None:
        """Take in a call that was let through. Must not look at the disk, since history is replayed."""
