"""What a supervisor can answer. Returning None from any hook means it has nothing to say."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class _Reasoned:
    reason: str
    tag: str = field(default="", kw_only=True)
    """Starts the text, in brackets. The supervisor's name unless given."""
    data: Mapping[str, Any] = field(default_factory=dict, kw_only=True)
    """Extra fields for the decision's journal row."""


@dataclass(frozen=True, slots=True)
class Allow(_Reasoned):
    """Grants an approval request once. Before a call it is recorded, and other gates still run."""


@dataclass(frozen=True, slots=True)
class Deny(_Reasoned):
    """The call does not run, and its result is the reason."""

    abort_turn: bool = field(default=False, kw_only=True)


@dataclass(frozen=True, slots=True)
class Ask(_Reasoned):
    """The human decides. Where none can be asked, the call is refused with the reason."""


Decision = Allow | Deny | Ask

Deliberation = Callable[[], Awaitable[Decision | None]]
"""A decision that costs a model call. It is made only once every free gate has passed."""


@dataclass(frozen=True, slots=True)
class Rewrite:
    """Changes a call's arguments before any gate sees it."""

    drop: tuple[str, ...] = ()
    put: Mapping[str, Any] = field(default_factory=dict)
    note: str = ""
    """Appended to the call's result, tag included."""

    def apply(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in arguments.items() if key not in self.drop} | dict(self.put)


@dataclass(frozen=True, slots=True)
class Note:
    """Something for the agent to read."""

    text: str
    kind: str = "note"
    """The supervisor's own word for it, to recognise it by in `SpotterSaid`."""
    tag: str = ""
    """Starts the text, in brackets. The supervisor's name unless given."""
    author: str = ""
    """Filled in by the engine."""


@dataclass(frozen=True, slots=True)
class Message:
    """All that Spotter says in one step."""

    notes: tuple[Note, ...]
    continues: bool = False
    """It costs the agent a step that it would not otherwise have taken."""

    @property
    def text(self) -> str:
        return "\n\n".join(f"[{note.tag}] {note.text}" for note in self.notes)

    def by(self, author: str) -> list[Note]:
        return [note for note in self.notes if note.author == author]


@dataclass(frozen=True, slots=True)
class Status:
    """One value feeds the slash command, the web panel and the closing summary."""

    state: str
    summary: str = ""
    healthy: bool = True
    unfinished: tuple[str, ...] = ()
    """What would be left undone if the run ended now."""
    details: Mapping[str, Any] = field(default_factory=dict)
