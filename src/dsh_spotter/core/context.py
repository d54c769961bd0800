"""A supervisor's way out: journal, second models, files and the user, bound to one session."""

import asyncio
import time
from collections.abc import Coroutine, Sequence
from dataclasses import asdict
from typing import Any, Protocol

from dsh_spotter.core.decisions import Note
from dsh_spotter.core.models import Consultation, ProviderInfo, Usage
from dsh_spotter.core.ports import Level, Ports, Row
from dsh_spotter.core.session import Session
from dsh_spotter.core.settings import Settings


class Owner(Protocol):
    """The part of the engine that a context reports to."""

    def recorded(self, row: Row) -> None: ...

    def fault(self, name: str, error: BaseException) -> str: ...

    async def wake(self, name: str, note: Note) -> bool: ...


class Context:
    def __init__(self, name: str, session: Session, ports: Ports, owner: Owner) -> None:
        self.name = name
        self.session = session
        self.files = ports.files
        self.redactor = ports.redactor
        self.children = ports.children
        self._ports = ports
        self._owner = owner
        self._tasks: set[asyncio.Task[Any]] = set()
        self._told: set[str] = set()

    @property
    def settings(self) -> Settings:
        return self._ports.config.section(self.name)

    @property
    def config_path(self) -> str:
        return self._ports.config.path

    def record(self, kind: str, call: str | None = None, /, **data: Any) -> None:
        """Journal a row without waiting. Does nothing during a replay, where the row already exists."""
        if self.session.live:
            self._ports.journal.record(row := self._row(kind, call, data))
            self._owner.recorded(row)

    async def commit(self, kind: str, call: str | None = None, /, **data: Any) -> None:
        """Journal a row and wait until it is on disk. Raises `JournalError`."""
        row = self._row(kind, call, data)
        try:
            await self._ports.journal.commit(row)
        except asyncio.CancelledError:
            # The write goes on without us, and the state must be what a replay would make it.
            self._owner.recorded(row)
            raise
        self._owner.recorded(row)

    def tell_user(self, text: str, level: Level = "warning", *, once: bool = False) -> None:
        """Show and journal something that the agent does not see."""
        if not self.session.live or (once and text in self._told):
            return
        if once:
            self._told.add(text)
        self.record("notice", level=level, text=text)
        self._ports.host.tell_user(self.session.root.id, level, self.redactor.text(f"[{self.name}] {text}"))

    async def consult(self, consultation: Consultation, call: str | None = None) -> str:
        """Ask a second model, journalling what it cost in a `usage` row. Raises `ConsultError`."""
        usage, started = Usage(), time.monotonic()
        try:
            return await self._ports.models.ask(consultation, self.session.workspace, usage)
        finally:
            spent = {**asdict(usage), "tokens": usage.tokens, "ms": int((time.monotonic() - started) * 1000)}
            self.record("usage", call, model=str(consultation.route), **spent)

    async def catalogue(self) -> Sequence[ProviderInfo]:
        return await self._ports.models.catalogue()

    async def wake(self, note: Note) -> bool:
        """Start a turn on the idle agent. It counts as a continuation, and False means it was refused."""
        return await self._owner.wake(self.name, note)

    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        """Run work in the background until it ends or the session closes."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    def cancel_tasks(self) -> None:
        for task in self._tasks:
            task.cancel()

    def _reap(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self._owner.fault(self.name, error)

    def _row(self, kind: str, call: str | None, data: dict[str, Any]) -> Row:
        session, root = self.session, self.session.root
        clean = self.redactor.value(data)
        # A provider chooses the id. One that SQLite cannot store would fail every batch it is in.
        call = call and str(call).encode(errors="replace").decode()
        return Row(time.time(), session.id, root.id, session.seq, root.seq, self.name, kind, call, clean)
