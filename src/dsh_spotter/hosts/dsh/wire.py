"""JSON-RPC 2.0 over lines, in both directions. `cancel {id}` withdraws a request."""

import asyncio
import itertools
import json
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from dsh_spotter.core.supervisor import UsageError

MAX_LINE_BYTES = 64 * 1024 * 1024
_FAILED, _MISUSED = -32603, -32602

Params = Mapping[str, Any]
Handler = Callable[[str, Params], Awaitable[Any] | None]
"""Called in order of arrival, so it may queue work before it returns something to await."""


class RemoteError(Exception):
    """The bridge could not do what it was asked."""


class Wire:
    def __init__(self, write: Callable[[bytes], None], on_error: Callable[[BaseException], str]) -> None:
        """`on_error` reports an error, and returns what may be said of it to the other side."""
        self._write = write
        self._on_error = on_error
        self._ids = itertools.count(1)
        self._asked: dict[int, asyncio.Future[Any]] = {}
        self._answering: dict[int, asyncio.Future[Any]] = {}

    def notify(self, method: str, params: Params) -> None:
        self._send({"method": method, "params": params})

    async def request(self, method: str, params: Params) -> Any:
        id = next(self._ids)
        self._asked[id] = answer = asyncio.get_running_loop().create_future()
        self._send({"id": id, "method": method, "params": params})
        try:
            return await answer
        finally:
            if self._asked.pop(id, None):
                self.notify("cancel", {"id": id})

    async def serve(self, reader: asyncio.StreamReader, handler: Handler) -> None:
        """Until the other side hangs up."""
        while line := await reader.readline():
            self.receive(line, handler)
        for task in list(self._answering.values()):
            task.cancel()

    def receive(self, line: bytes, handler: Handler) -> None:
        id = None
        try:
            message = json.loads(line)
            if "method" not in message:
                self._settle(message)
            elif message["method"] == "cancel":
                if task := self._answering.get(message["params"]["id"]):
                    task.cancel()
            else:
                id = message.get("id")
                work = handler(message["method"], message.get("params") or {})
                if work is not None:
                    self._answering[id] = task = asyncio.ensure_future(work)
                    task.add_done_callback(lambda done: self._answer(id, done))
                elif id is not None:
                    self._send({"id": id, "result": None})
        except Exception as error:
            self._fail(id, error)

    def _settle(self, message: Params) -> None:
        answer = self._asked.pop(message["id"], None)
        if answer is None or answer.done():
            return
        if "error" in message:
            answer.set_exception(RemoteError(message["error"]["message"]))
        else:
            answer.set_result(message.get("result"))

    def _answer(self, id: Any, done: asyncio.Future[Any]) -> None:
        self._answering.pop(id, None)
        if done.cancelled():
            self._fail(id, UsageError("The request was cancelled."))
            return
        try:
            self._send({"id": id, "result": done.result()})
        except Exception as error:
            self._fail(id, error)

    def _fail(self, id: Any, error: Exception) -> None:
        misused = isinstance(error, UsageError)
        message = str(error) if misused else self._on_error(error)
        if id is not None:
            self._send({"id": id, "error": {"code": _MISUSED if misused else _FAILED, "message": message}})

    def _send(self, message: dict[str, Any]) -> None:
        text = json.dumps({"jsonrpc": "2.0", **message}, separators=(",", ":"), allow_nan=False)
        self._write(text.encode() + b"\n")
