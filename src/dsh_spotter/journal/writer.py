"""The journal as the sidecar uses it: SQLite on threads of its own, so that no lock stops the loop."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from dsh_spotter.core.ports import JournalError, Row
from dsh_spotter.journal.store import DamagedJournalError, Store

BATCH_SECONDS = 0.25
MAX_WAITING_ROWS = 20_000

T = TypeVar("T")


class SqliteJournal:
    def __init__(
        self,
        path: Path,
        on_row: Callable[[Row], None] = lambda row: None,
        on_problem: Callable[[str], None] = lambda text: None,
    ) -> None:
        self.path = path
        self.problem: str | None = None
        self._on_row = on_row
        self._on_problem = on_problem
        self._store = Store(path)
        self._thread = ThreadPoolExecutor(1, "journal")
        self._waiting: deque[Row] = deque(maxlen=MAX_WAITING_ROWS)
        self._writing: Sequence[Row] = ()
        self._commits: list[tuple[Row, asyncio.Future[None]]] = []
        self._urgent = asyncio.Event()
        self._turn = asyncio.Lock()
        self._pump: asyncio.Task[None] | None = None

    def record(self, row: Row) -> None:
        self._queue(row)
        self._on_row(row)

    async def commit(self, row: Row) -> None:
        done = asyncio.get_running_loop().create_future()
        self._commits.append((row, done))
        self._queue(row)
        self._urgent.set()
        await done
        self._on_row(row)

    async def history(self, session: str) -> Sequence[Row]:
        return await self.read(session, lambda store: list(store.rows(session)))

    async def read(self, session: str, query: Callable[[Store], T]) -> T:
        """Run a query off the loop, once all that has been recorded of this session is on disk."""

        def run() -> T:
            with closing(Store(self.path)) as store:
                return query(store)

        if any(session in (row.session, row.root) for row in (*self._writing, *self._waiting)):
            await self.flush()
        return await asyncio.to_thread(run)

    async def flush(self) -> None:
        """Make one attempt to write all that is waiting. Other sessions' commits may depend on it."""
        await asyncio.shield(self._attempt())

    async def close(self) -> None:
        await self.flush()
        if self._pump:
            self._pump.cancel()
        await asyncio.get_running_loop().run_in_executor(self._thread, self._store.close)
        self._thread.shutdown()

    def _queue(self, row: Row) -> None:
        self._waiting.append(row)
        if self._pump is None or self._pump.done():
            self._pump = asyncio.create_task(self._keep_writing())

    async def _keep_writing(self) -> None:
        while self._waiting:
            with suppress(TimeoutError):
                async with asyncio.timeout(BATCH_SECONDS):
                    await self._urgent.wait()
            self._urgent.clear()
            await self.flush()

    async def _attempt(self) -> None:
        # One at a time, or two that fail would put their rows back out of order.
        async with self._turn:
            rows, commits = list(self._waiting), self._commits
            if not rows:
                return
            self._waiting.clear()
            self._writing, self._commits = rows, []
            error = None
            try:
                await self._write(rows)
            except JournalError as failure:
                error = failure
                # A failed commit never took effect, so it must not turn up later as if it had.
                # A cancelled one has been folded into its session's state, so it is still owed.
                failed = {id(row) for row, done in commits if not done.cancelled()}
                self._waiting.extendleft(row for row in reversed(rows) if id(row) not in failed)
                if self.problem is None:
                    self._on_problem(f"The journal cannot be written: {error}")
            self._writing = ()
            self.problem = f"the journal cannot be written: {error}" if error else None
            for _, done in commits:
                if not done.done():
                    done.set_exception(error) if error else done.set_result(None)

    async def _write(self, rows: Sequence[Row]) -> None:
        loop = asyncio.get_running_loop()
        try:
            await loop.run_in_executor(self._thread, self._store.append, rows)
        except DamagedJournalError:
            try:
                kept = await loop.run_in_executor(self._thread, self._store.set_aside)
            except OSError as error:
                raise JournalError(f"{self.path} is damaged and cannot be set aside: {error}") from error
            if kept:
                self._on_problem(f"The journal was damaged. It is kept as {kept}, and a new one has begun.")
            await loop.run_in_executor(self._thread, self._store.append, rows)
