"""The sidecar's side of the conversation with the bridge."""

import asyncio
import sys
import traceback
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from dsh_spotter.app.wiring import App, wire
from dsh_spotter.config.home import Home
from dsh_spotter.core.decisions import Message
from dsh_spotter.core.ports import Level
from dsh_spotter.core.supervisor import UsageError
from dsh_spotter.evidence.credentials import CREDENTIAL_PATH
from dsh_spotter.evidence.text import printable
from dsh_spotter.hosts.dsh.children import HostChildren
from dsh_spotter.hosts.dsh.feed import Feed
from dsh_spotter.hosts.dsh.pages import Pages
from dsh_spotter.hosts.dsh.provider import HostModels
from dsh_spotter.hosts.dsh.translate import encode_message
from dsh_spotter.hosts.dsh.watch import Watch
from dsh_spotter.hosts.dsh.wire import Params, RemoteError, Wire

PROTOCOL = 1
_NEWS = ("history", "live", "event", "tools", "incident")


class Service:
    """Routes the bridge's messages to sessions, and is the engine's `Host` port."""

    def __init__(self, write: Callable[[bytes], None]) -> None:
        self.wire = Wire(write, self._report)
        self.watches: dict[str, Watch] = {}
        self._app: App | None = None
        self._feed = Feed(self.wire, wanted=False)
        self._tasks: set[asyncio.Task[None]] = set()
        self._reloader: asyncio.Task[None] | None = None
        self._complaints: list[tuple[Level, str]] = []

    @property
    def app(self) -> App:
        if self._app is None:
            raise UsageError("hello must come first")
        return self._app

    def handle(self, method: str, params: Params) -> Awaitable[Any] | None:
        if method in _NEWS:
            self._watch(params).tell(method, params)
        elif method == "hello":
            return self._hello(params)
        elif method == "open":
            watch = Watch(self.app, self._feed, params, self.watches.get(params.get("parent") or ""))
            self.watches[params["session"]] = watch
            self._tasks.add(watch.worker)
            watch.worker.add_done_callback(self._tasks.discard)
        elif method == "close":
            self.watches.pop(params["session"]).tell(method, params)
        elif method == "browsed":
            self._feed.browsed = params["on"]
        elif method == "page":
            return Pages(self.app, self.config_changed).by_method[params["question"]](params)
        elif method != "ping":
            return self._watch(params).ask(method, params)  # type: ignore[no-any-return]
        return None

    async def shut_down(self) -> None:
        for session in reversed(list(self.watches)):
            self.handle("close", {"session": session})
        await asyncio.gather(*self._tasks, return_exceptions=True)
        # Cancelled consultations journal their usage as they unwind.
        await asyncio.sleep(0)
        if self._app and self._reloader:
            self._reloader.cancel()
            await self._app.journal.close()

    def tell_user(self, session: str, level: Level, text: str) -> None:
        self.wire.notify("notice", {"session": session, "level": level, "text": printable(text)})

    async def wake(self, session: str, message: Message) -> bool:
        try:
            return bool(
                await self.wire.request("wake", {"session": session, "message": encode_message(message)})
            )
        except RemoteError:
            return False

    async def _hello(self, params: Params) -> dict[str, Any]:
        if params["protocol"] != PROTOCOL:
            raise UsageError("The installed bridge and this Spotter differ. Run `spotter install` again.")
        self._feed.wanted = params["feed"]
        self._app = app = wire(
            Home.find(),
            self,
            HostModels(self.wire),
            host_home=Path(params["hostHome"]),
            environment=params["environment"],
            children=HostChildren(self.wire),
            overrides=params.get("overrides"),
            on_row=self._feed.row,
        )
        self._complaints = app.config.complaints()
        self._reloader = asyncio.create_task(app.config.watch(self.config_changed))
        commands = [
            {"name": "spotter", "description": "Show what Spotter's supervisors are doing", "hint": ""}
        ]
        for kind in app.registry.supervisors:
            if kind.command:
                commands.append(
                    {"name": kind.name, "description": kind.command.description, "hint": kind.command.hint}
                )
        names = [kind.name for kind in app.registry.supervisors]
        return {"commands": commands, "sensitive": CREDENTIAL_PATH, "supervisors": names}

    def config_changed(self) -> None:
        outdated = [printable(self._spoken(text)) for _, text in self._complaints]
        self.wire.notify("configured", {"outdated": outdated})
        self._complaints = complaints = self.app.config.complaints()
        engines = [watch.engine for watch in self.watches.values()]
        for engine in engines:
            self.wire.notify("passList", {"session": engine.session.id, "tools": engine.gate.pass_list()})
        for level, text in complaints:
            if not engines:
                self.tell_user("", level, self._spoken(text))
            for engine in engines:
                if not engine.session.parent:
                    engine.context.tell_user(text, level)

    def _spoken(self, text: str) -> str:
        return self.app.ports.redactor.text(f"[spotter] {text}")

    def _watch(self, params: Params) -> Watch:
        if watch := self.watches.get(params["session"]):
            return watch
        raise UsageError("Spotter is not watching this session.")

    def _report(self, error: BaseException) -> str:
        redact = self._app.ports.redactor.text if self._app else str
        print(printable(redact("".join(traceback.format_exception(error)))), file=sys.stderr)
        return redact(f"{type(error).__name__}: {error}")[:500]
