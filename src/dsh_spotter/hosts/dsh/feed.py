"""What a launcher or a browser is told as it happens. It is redacted, like the journal.

A launcher prints each item. A browser is only told which sessions have changed, and asks for the rest.
"""

import asyncio
from typing import Any

from dsh_spotter.core import events as ev
from dsh_spotter.core.engine import Engine
from dsh_spotter.core.ports import Row
from dsh_spotter.evidence.text import excerpt
from dsh_spotter.hosts.dsh.questions import encode_status
from dsh_spotter.hosts.dsh.wire import Wire

_SUBJECT_CHARS = 160
_GATHER_SECONDS = 0.15


class Feed:
    def __init__(self, wire: Wire, wanted: bool) -> None:
        self.wanted = wanted
        """Whether a launcher reads it."""
        self.browsed = False
        """Whether a browser is listening."""
        self._wire = wire
        self._changed: set[str] = set()

    def row(self, row: Row) -> None:
        self._touch(row.session, row.root)
        if self.wanted:
            self._wire.notify(
                "feed", {"event": "row", "session": row.session, "root": row.root, "row": row.as_json()}
            )

    def progress(self, engine: Engine, event: ev.Event) -> None:
        self._touch(engine.session.id, engine.session.root.id)
        if not self.wanted:
            return
        match event:
            case ev.StepStarted():
                self._send(engine, "step", step=engine.session.step)
            case ev.CallStarted(call):
                subject = excerpt(call.subject, _SUBJECT_CHARS, engine.context.redactor)
                self._send(engine, "call", tool=call.tool, subject=subject)
            case ev.TurnEnded():
                self.status(engine)

    def status(self, engine: Engine) -> None:
        if self.wanted and not engine.session.parent:
            self._send(engine, "status", status=encode_status(engine))

    def _touch(self, *sessions: str) -> None:
        if not self.browsed:
            return
        if not self._changed:
            asyncio.get_running_loop().call_later(_GATHER_SECONDS, self._announce)
        self._changed.update(sessions)

    def _announce(self) -> None:
        self._wire.notify("changed", {"sessions": sorted(self._changed)})
        self._changed.clear()

    def _send(self, engine: Engine, event: str, **fields: Any) -> None:
        session = engine.session
        self._wire.notify("feed", {"event": event, "session": session.id, "root": session.root.id, **fields})
