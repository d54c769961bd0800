"""The journal's file: schema, reading, writing and what happens when it is damaged."""

import fcntl
import json
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from dsh_spotter.core.ports import JournalError, Row

LOCK_WAIT_SECONDS = 5

# Entry n takes the file from version n to n + 1. A released entry never changes.
_MIGRATIONS = (
    """
    CREATE TABLE rows (
        id INTEGER PRIMARY KEY,
        at REAL NOT NULL,
        session TEXT NOT NULL,
        root TEXT NOT NULL,
        seq INTEGER NOT NULL,
        root_seq INTEGER NOT NULL,
        supervisor TEXT NOT NULL,
        kind TEXT NOT NULL,
        call TEXT,
        data TEXT NOT NULL
    );
    CREATE INDEX rows_by_root ON rows (root);
    CREATE INDEX rows_by_session ON rows (session);
    """,
)
VERSION = len(_MIGRATIONS)
_COLUMNS = "at, session, root, seq, root_seq, supervisor, kind, call, data"
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class DamagedJournalError(JournalError):
    pass


class Store:
    """One connection, for one thread."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._db: sqlite3.Connection | None = None
        self._inode: int | None = None

    def append(self, rows: Sequence[Row]) -> None:
        values = [
            (r.at, r.session, r.root, r.seq, r.root_seq, r.supervisor, r.kind, r.call, _dump(r.data))
            for r in rows
        ]
        with self.connection() as db, db:
            db.execute("BEGIN IMMEDIATE")
            db.executemany(f"INSERT INTO rows ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", values)

    def rows(self, session: str | None = None) -> Iterator[Row]:
        """In the order written: all of them, or one session's with its children's."""
        if not self.path.exists():
            return
        where, parameters = ("WHERE session = ? OR root = ?", (session, session)) if session else ("", ())
        with self.connection() as db:
            for at, own, root, seq, root_seq, supervisor, kind, call, data in db.execute(
                f"SELECT {_COLUMNS} FROM rows {where} ORDER BY id", parameters
            ):
                yield Row(at, own, root, seq, root_seq, supervisor, kind, call, json.loads(data))

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        """The open database. Whatever goes wrong inside comes out as a `JournalError`."""
        try:
            # Another host may have set the file aside since we opened it.
            if self._db is None or self._inode != self._current_inode():
                self.close()
                self._db = self._open()
            yield self._db
        except (sqlite3.Error, OSError, ValueError) as error:
            self.close()
            # The low byte of an extended result code is its primary code.
            damaged = getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED
            raise (DamagedJournalError if damaged else JournalError)(f"{self.path}: {error}") from error

    def set_aside(self) -> Path | None:
        """Rename a damaged journal, unless another host has just done so."""
        with self._setup_lock():
            if self._inode != self._current_inode():
                return None
            stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}"
            target = self.path.with_name(f"journal.damaged-{stamp}.db")
            for suffix in ("-wal", "-shm", ""):
                if (part := Path(f"{self.path}{suffix}")).exists():
                    part.rename(f"{target}{suffix}")
            return target

    def close(self) -> None:
        if self._db is not None:
            self._db.close()
            self._db = None

    def _current_inode(self) -> int | None:
        return self.path.stat().st_ino if self.path.exists() else None

    @contextmanager
    def _setup_lock(self) -> Iterator[None]:
        # SQLite does not wait for its own lock when it switches to WAL, and cannot lock a rename.
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self.path.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def _open(self) -> sqlite3.Connection:
        with self._setup_lock():
            if not self.path.exists():
                self.path.touch(mode=0o600)
            self._inode = self._current_inode()
            with closing(self._connect()) as db:
                (version,) = db.execute("PRAGMA user_version").fetchone()
                if version > VERSION:
                    raise JournalError(f"{self.path} was written by a newer Spotter. Upgrade this one.")
                db.execute("PRAGMA journal_mode = WAL")
                for number, script in enumerate(_MIGRATIONS[version:], version + 1):
                    db.executescript(f"BEGIN IMMEDIATE; {script} PRAGMA user_version = {number}; COMMIT;")
            return self._connect()

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self.path, timeout=LOCK_WAIT_SECONDS, isolation_level=None)


def _dump(data: Any) -> str:
    return json.dumps(data, default=str, separators=(",", ":"))
