"""Where each child stands: running, reported or settled.

The harness says who is at work, the journal remembers it, and a report only tells the first two apart.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dsh_spotter.core.events import Child
from dsh_spotter.evidence.text import clip, defang, one_line

_SETTLED_SHOWN = 8
_DESCRIPTION_CHARS = 80


@dataclass(slots=True)
class Entry:
    id: str
    role: str
    description: str
    state: str = "running"
    reason: str | None = None
    """How it settled."""
    overdue: bool = False
    """The wait for it ran out, and it has not delivered since."""

    @property
    def title(self) -> str:
        return f"{self.role} {self.id} ({self.description})"


class Ledger:
    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        """The latest to start or settle comes last."""

    @property
    def unsettled(self) -> list[Entry]:
        return [entry for entry in self.entries.values() if entry.state != "settled"]

    def changes(self, seen: Sequence[Child]) -> Iterator[dict[str, Any]]:
        """The rows that bring the ledger into line with the harness."""
        for child in seen:
            entry = self.entries.get(child.id)
            description = defang(clip(one_line(child.description), _DESCRIPTION_CHARS))
            moved = not entry or bool(entry.reason) != bool(child.ending)
            if moved or (entry and description and not entry.description):
                yield {"child": child.id, "description": description, "reason": child.ending}
        present = {child.id for child in seen}
        for entry in self.unsettled:
            if entry.id not in present:
                yield {"child": entry.id, "description": "", "reason": "interrupted"}

    def apply(self, change: Mapping[str, Any], role: str) -> None:
        id, reason = change["child"], change["reason"]
        entry = self.entries[id] = self.entries.pop(id, Entry(id, role, ""))
        entry.description = entry.description or change["description"]
        entry.state = "settled" if reason else "running"
        entry.overdue = entry.overdue and reason not in (None, "completed")
        entry.reason = "timed out" if entry.overdue and reason == "cancelled" else reason

    def reported(self, child: str) -> None:
        if (entry := self.entries.get(child)) and entry.state == "running":
            entry.state = "reported"

    def render(self, reporting: Collection[str] = ()) -> str:
        """One line a child. `reporting` are those whose reports the agent is about to read."""
        settled = [entry for entry in self.entries.values() if entry.state == "settled"]
        lines = [f"- {entry.title}: settled, {entry.reason}" for entry in settled[-_SETTLED_SHOWN:]]
        if len(settled) > _SETTLED_SHOWN:
            lines.insert(0, f"- {len(settled) - _SETTLED_SHOWN} settled earlier")
        for entry in self.unsettled:
            reported = entry.state == "reported" or entry.id in reporting
            lines.append(f"- {entry.title}: {'reported, still at work' if reported else 'running'}")
        return "\n".join(lines)
