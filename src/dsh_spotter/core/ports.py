"""Everything outside the core, as the core sees it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from dsh_spotter.core.children import Children
from dsh_spotter.core.decisions import Message
from dsh_spotter.core.models import Models
from dsh_spotter.core.settings import Settings

Level = Literal["info", "warning", "error"]


@dataclass(frozen=True, slots=True)
class Row:
    """One journal entry. `data` is redacted before a row is made."""

    at: float
    session: str
    root: str
    seq: int
    """How far the session's log had got. Replay uses it to put rows back between events."""
    root_seq: int
    supervisor: str
    kind: str
    call: str | None
    data: Mapping[str, Any]

    def as_json(self) -> dict[str, Any]:
        names = ("at", "session", "root", "supervisor", "kind", "call")
        own = {name: getattr(self, name) for name in names}
        return own | {key: value for key, value in self.data.items() if key not in own}


class JournalError(Exception):
    """The journal could not be read or written."""


class Journal(Protocol):
    @property
    def problem(self) -> str | None:
        """Why the latest write failed, until one succeeds."""

    def record(self, row: Row) -> None:
        """Store the row soon. Never waits and never raises."""

    async def commit(self, row: Row) -> None:
        """Return once this row and all before it are on disk. Raises `JournalError`."""

    async def history(self, session: str) -> Sequence[Row]:
        """A session's rows in order; for a top-level session, its children's too."""


class Redactor(Protocol):
    def text(self, text: str) -> str: ...

    def value(self, value: Any) -> Any:
        """A JSON value with every string in it redacted."""

    def fingerprint(self, text: str) -> str:
        """A keyed hash, stable across restarts, that gives nothing of the text away."""


class Files(Protocol):
    """The little that supervisors may know of the disk. All paths are absolute."""

    @property
    def user_home(self) -> str: ...

    @property
    def spotter_home(self) -> str: ...

    @property
    def protected(self) -> Sequence[str]:
        """Spotter's home and the harness's."""

    @property
    def temp(self) -> Sequence[str]: ...

    def exists(self, path: str) -> bool: ...

    def resolve(self, path: str) -> str:
        """The path with symbolic links followed."""

    def read(self, path: str, limit: int) -> str | None:
        """The first `limit` characters of a regular file, or None."""


class Config(Protocol):
    @property
    def path(self) -> str: ...

    @property
    def error(self) -> str | None:
        """What is wrong with the file as it stands."""

    @property
    def usable(self) -> bool:
        """False until a good config has been read. Sections then hold their defaults."""

    def section(self, name: str) -> Settings: ...


class Host(Protocol):
    def tell_user(self, session: str, level: Level, text: str) -> None: ...

    async def wake(self, session: str, message: Message) -> bool:
        """Start a turn on an idle agent. False if it is busy or gone."""


@dataclass(frozen=True, slots=True)
class Ports:
    config: Config
    journal: Journal
    redactor: Redactor
    models: Models
    files: Files
    host: Host
    children: Children | None = None
    """None where the harness cannot start any."""
