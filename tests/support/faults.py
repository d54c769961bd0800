"""What the two fault suites share. SPOTTER_FAULTS=all runs them in full; otherwise a quick slice."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

from dsh_spotter.journal.store import Store

FULL = os.environ.get("SPOTTER_FAULTS") == "all"

# In another process, because closing a file drops all of this one's locks on it.
_DAMAGE = """
import sqlite3, sys
db = sqlite3.connect(sys.argv[1])
db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
with open(sys.argv[1], "r+b") as file:
    file.write(b"damaged beyond..")
import os; os._exit(0)
"""


def damage(journal):
    """Overwrite the file's header. It is the one damage that `every_row` can undo to count what was kept."""
    subprocess.run([sys.executable, "-S", "-c", _DAMAGE, journal], check=True, capture_output=True)


@contextmanager
def locked(journal):
    with closing(sqlite3.connect(journal, isolation_level=None, timeout=30)) as db:
        db.execute("BEGIN IMMEDIATE")
        yield


def every_row(journal):
    """The rows of the journal and of every file that was set aside."""
    rows = []
    for path in [*journal.parent.glob("journal.damaged-*.db"), journal]:
        copy = journal.with_name(f"copy-{path.name}")
        copy.write_bytes(b"SQLite format 3\0" + path.read_bytes()[16:])
        if (log := path.with_name(f"{path.name}-wal")).exists():
            shutil.copy(log, f"{copy}-wal")
        with closing(Store(copy)) as store:
            rows += store.rows()
    return rows
