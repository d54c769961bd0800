"""The result of an analysis."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

UNKNOWN = "\ufffd"
"""Stands in an argument for text that only running the command would give."""

PRINTS_ENVIRONMENT = "touches credentials: prints the environment"

Folders = tuple[str | None, ...]
"""Where a command may be running: a `cd` can fail. None is a folder that cannot be worked out."""


class Kind(StrEnum):
    WRITE = "write"
    REDIRECT = "redirect"
    """A write by the shell itself, which makes the file even if the command then fails."""
    DELETE = "delete"
    MOVE = "move"
    LINK = "link"
    CHECKOUT = "checkout"
    """Discards the changes to `path`, unless the name is a branch's, which `target` would then hold."""
    QUERY = "query"
    """Queries an SQLite file, which creates it if it is missing and rewrites it if it has a journal."""
    DISCARD = "discard"
    """Loses changes, history or stored data."""
    REACH = "reach"
    CREDENTIALS = "credentials"
    UNREADABLE = "unreadable"
    SYSTEM = "system"
    SPOTTER = "spotter"
    """Runs a `spotter` command that changes its settings, its journal or its mounting."""


class Effect(NamedTuple):
    kind: Kind
    what: str
    """A short phrase, such as "deletes /work/build"."""
    path: str | None = None
    """Absolute, or None if unknown. It may be a glob, in which `**` stands for any depth."""
    target: str | None = None
    """Where a move or a link puts `path`."""


class Run(NamedTuple):
    """One program. A wrapper and the command that it wraps are one run each."""

    program: str
    """Without its folder. `python -m pytest` runs `python`, then `pytest`."""
    args: tuple[str, ...]
    stdin: str
    folders: Folders
    understood: bool
    """The analysis lists all that it does."""


@dataclass(frozen=True, slots=True)
class Analysis:
    only_queries: bool
    """It is read-only but for its `QUERY` effects, which only the disk can settle."""
    effects: tuple[Effect, ...]
    """In the order in which they would happen."""
    runs: tuple[Run, ...]

    @property
    def read_only(self) -> bool:
        """Proven, not guessed. It may still read credentials."""
        return self.only_queries and not any(effect.kind is Kind.QUERY for effect in self.effects)
