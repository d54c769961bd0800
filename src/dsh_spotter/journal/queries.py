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
