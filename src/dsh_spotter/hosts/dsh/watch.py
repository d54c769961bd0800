"""One watched session: its engine, behind the ordered queue that keeps questions after events."""

import asyncio
from collections.abc import Sequence
from typing import Any

from dsh_spotter.app.wiring import App
from dsh_spotter.core import events as ev
from dsh_spotter.core.engine import Engine
from dsh_spotter.core.ports import JournalError, Row
from dsh_spotter.core.session import Session
from dsh_spotter.hosts.dsh.calls import SANDBOX_MODES
from dsh_spotter.hosts.dsh.feed import Feed
from dsh_spotter.hosts.dsh.launch import SANDBOX_FIX
from dsh_spotter.hosts.dsh.questions import Questions
from dsh_spotter.hosts.dsh.translate import Translator, tools_event
from dsh_spotter.hosts.dsh.wire import Params

_NO_SANDBOX = (
    "The host has no working sandbox, so shell commands will be refused unless each is approved. "
    + SANDBOX_FIX
)


class Watch:
    """The bridge sends `open`, any number of `history` batches, `live`, and then the rest."""

    def __init__(self, app: App, feed: Feed, facts: Params, parent: "Watch | None") -> None:
        above = parent.engine.session if parent else None
        if facts.get("parent") and not above:
            # A child stays a child when its parent is not loaded: its task must not pass for a human's.
            above = Session(facts["parent"], facts["workspace"])
        session = Session(
            facts["session"],
            facts["workspace"],
            above,
            has_human=facts["hasHuman"],
            sandbox_works=facts["sandboxWorks"],
            preset=facts.get("preset"),
            cwd=facts["cwd"],
            sandbox=SANDBOX_MODES.get(facts["sandbox"], "off"),
            approvals=facts["approvals"],
            route=ev.Route(facts["provider"], facts["model"]) if facts.get("model") else None,
        )
        self.engine: Engine = app.engine(session, parent.engine if parent else None)
        self._app = app
        self._feed = feed
        self._translator = Translator(session)
        self._questions = Questions(self.engine, self._translator)
        self._queue: asyncio.Queue[tuple[str, Any]] = asyncio.Queue()
        self._restored = asyncio.Event()
        self.worker = asyncio.create_task(self._work(parent, facts["fresh"]))

    def tell(self, method: str, params: Params) -> None:
        self._queue.put_nowait((method, params))

    def ask(self, method: str, params: Params) -> Any:
        """Take a place in the queue now, and return the answer to await."""
        answer = self._questions.by_method[method]
        self._queue.put_nowait(("turn", turn := asyncio.get_running_loop().create_future()))

        async def in_turn() -> Any:
            await turn
            return await answer(params)

        return in_turn()

    async def _work(self, parent: "Watch | None", fresh: bool) -> None:
        if parent:
            await parent._restored.wait()
        with self.engine.replaying(await self._rows()):
            while (item := await self._queue.get())[0] not in ("live", "close"):
                self._take(*item)
        self._restored.set()
        if fresh and not self.engine.session.parent:
            self._greet()
        while item[0] != "close":
            self._take(*(item := await self._queue.get()))
        self.engine.close()
        self._feed.status(self.engine)

    async def _rows(self) -> Sequence[Row]:
        try:
            return await self._app.journal.history(self.engine.session.id)
        except JournalError as error:
            self.engine.context.tell_user(f"This session's journal could not be read: {error}", "error")
            return ()

    def _greet(self) -> None:
        context, session = self.engine.context, self.engine.session
        for level, text in self._app.config.complaints():
            context.tell_user(text, level)
        if not session.sandbox_works and session.sandbox != "off":
            context.tell_user(_NO_SANDBOX)

    def _take(self, method: str, params: Any) -> None:
        try:
            match method:
                case "turn" if not params.done():
                    params.set_result(None)
                case "event":
                    self._event(params)
                case "history":
                    for event in params["events"]:
                        self._take("event", event)
                case "tools":
                    self.engine.feed(tools_event(params["names"]), self.engine.session.seq)
                case "incident":
                    self.engine.context.record(params["kind"], params.get("call"), **params["data"])
        except Exception as error:
            self.engine.fault("reading the host's events", error)

    def _event(self, raw: Params) -> None:
        for event in self._translator.events(raw["type"], raw["data"]):
            self.engine.feed(event, raw["seq"])
            if self.engine.session.live:
                self._feed.progress(self.engine, event)
