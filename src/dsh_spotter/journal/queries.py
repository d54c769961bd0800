"""Reading the journal as a person would: by session."""

import json
from dataclasses import dataclass

from dsh_spotter.journal.store import Store


@dataclass(frozen=True, slots=True)
class SessionSummary:
    session: str
    started: float
    rows: int
    interventions: int
    tokens: int
    workspace: str
    prompt: str


def sessions(store: Store) -> list[SessionSummary]:
    """Top-level sessions with their children counted in, oldest first."""
    if not store.path.exists():
        return []
    query = """
        SELECT root, min(at), count(*), total(kind IN ('note', 'deny', 'ask', 'refuse')),
            total(CASE kind WHEN 'usage' THEN json_extract(data, '$.tokens') END),
            (SELECT data FROM rows WHERE session = outer_rows.root AND kind = 'prompt' ORDER BY id LIMIT 1)
        FROM rows AS outer_rows GROUP BY root ORDER BY min(id)
    """
    found = []
    with store.connection() as db:
        for root, started, rows, interventions, tokens, first in db.execute(query):
            prompt = json.loads(first or "{}")
            where, text = prompt.get("workspace", ""), prompt.get("text", "")
            found.append(SessionSummary(root, started, rows, int(interventions), int(tokens), where, text))
    return found


def matching_sessions(store: Store, fragment: str) -> list[str]:
    """The session with this id, or else those whose id starts so, with or without `session-`."""
    if not store.path.exists():
        return []
    with store.connection() as db:
        ids = [id for (id,) in db.execute("SELECT DISTINCT session FROM rows")]
    return (
        [fragment]
        if fragment in ids
        else [id for id in ids if id.startswith((fragment, f"session-{fragment}"))]
    )


def prune(store: Store, max_bytes: int) -> int:
    """Remove whole sessions, the longest idle first, until the file fits. Returns how many went.

    The latest session always stays: it may be running, and its state is a fold over its rows.
    """
    if not store.path.exists():
        return 0
    removed = 0
    with store.connection() as db:

        def used() -> int:
            (pages,), (free,), (size,) = (
                db.execute(f"PRAGMA {name}").fetchone()
                for name in ("page_count", "freelist_count", "page_size")
            )
            return int((pages - free) * size)

        for (root,) in db.execute("SELECT root FROM rows GROUP BY root ORDER BY max(id)").fetchall()[:-1]:
            if used() <= max_bytes:
                break
            db.execute("DELETE FROM rows WHERE root = ?", (root,))
            removed += 1
        db.execute("VACUUM")
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return removed
