"""One session at a glance: its latest interventions, and what supervising it has cost."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from dsh_spotter.core.ports import Row
from dsh_spotter.journal.store import Store

_OF_SESSION = "(session = :session OR root = :session)"
_ENTRIES = f"""
    SELECT id, at, session, root, seq, root_seq, supervisor, kind, call, data,
        CASE kind WHEN 'ask' THEN (
            SELECT json_extract(later.data, '$.approval') FROM rows AS later
            WHERE later.session = rows.session AND later.id > rows.id
                AND later.call = rows.call AND later.kind = 'outcome' LIMIT 1
        ) END,
        CASE json_extract(data, '$.basis') WHEN 'verdict' THEN (
            SELECT json_extract(earlier.data, '$.riskLevel') FROM rows AS earlier
            WHERE earlier.session = rows.session AND earlier.id < rows.id
                AND earlier.call = rows.call AND earlier.kind = 'verdict' ORDER BY earlier.id DESC LIMIT 1
        ) END
    FROM rows WHERE {_OF_SESSION} AND kind IN (SELECT value FROM json_each(:kinds))
    ORDER BY id DESC LIMIT :limit
"""
_TOTALS = f"""
    SELECT count(DISTINCT CASE WHEN kind IN ('route', 'deny', 'ask', 'refuse') THEN session || call END),
        count(DISTINCT CASE kind WHEN 'usage' THEN session || call END),
        total(CASE kind WHEN 'usage' THEN json_extract(data, '$.tokens') END)
    FROM rows WHERE {_OF_SESSION}
"""


@dataclass(frozen=True, slots=True)
class Timeline:
    entries: list[dict[str, Any]] = field(default_factory=list)
    """Rows, newest first, each with an `id`, the human's `answer` if any, and a verdict's `risk`."""
    more: bool = False
    calls: int = 0
    consulted: int = 0
    """How many of the calls were put to a second model."""
    tokens: int = 0


def timeline(store: Store, session: str, kinds: Sequence[str], limit: int) -> Timeline:
    """A top-level session's includes its children's."""
    if not store.path.exists():
        return Timeline()
    wanted = {"session": session, "kinds": json.dumps(kinds), "limit": limit + 1}
    with store.connection() as db:
        entries = []
        for id, *columns, data, answer, risk in db.execute(_ENTRIES, wanted):
            at, own, root, seq, root_seq, supervisor, kind, call = columns
            row = Row(at, own, root, seq, root_seq, supervisor, kind, call, json.loads(data))
            entries.append(row.as_json() | {"id": id, "answer": answer, "risk": risk})
        calls, consulted, tokens = db.execute(_TOTALS, wanted).fetchone()
    return Timeline(entries[:limit], len(entries) > limit, calls, consulted, int(tokens))
