"""What a launcher or a browser is shown as it happens. It is redacted, like the journal."""

from typing import Any

from dsh_spotter.core import events as ev
from dsh_spotter.core.engine import Engine
from dsh_spotter.core.ports import Row
from dsh_spotter.evidence.text import excerpt
from dsh_spotter.hosts.dsh.questions import encode_status
from dsh_spotter.hosts.dsh.wire import Wire

_SUBJECT_CHARS = 160


class Feed:
    def __init__(self, wire: Wire, wanted: bool) -> None:
        self.wanted = wanted
        self._wire = wire

    def row(self, row: Row) -> None:
        if self.wanted:
            self._wire.notify(
                "feed", {"event": "row", "session": row.session, "root": row.root, "row": row.as_json()}
            )

    def progress(self, engine: Engine, event: ev.Event) -> None:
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

    def _send(self, engine: Engine, event: str, **fields: Any) -> None:
        session = engine.session
        self._wire.notify("feed", {"event": event, "session": session.id, "root": session.root.id, **fields})
