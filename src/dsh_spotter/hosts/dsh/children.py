"""The `Children` port on dsh's subagents."""

from collections.abc import Sequence
from typing import Any

from dsh_spotter.core.children import ChildError, Delegation
from dsh_spotter.core.events import Child, Route
from dsh_spotter.hosts.dsh.wire import Params, RemoteError, Wire

_ENDINGS: dict[str | None, Any] = {
    None: None,
    "completed": "completed",
    "aborted": "cancelled",
    "max-tokens": "out of tokens",
}


def child_of(seen: Params) -> Child:
    return Child(seen["id"], seen.get("label") or "", _ENDINGS.get(seen.get("stopReason"), "failed"))


class HostChildren:
    def __init__(self, wire: Wire) -> None:
        self._wire = wire

    async def efforts(self, route: Route) -> Sequence[str]:
        return list(await self._request("efforts", provider=route.provider, model=route.model))

    async def start(self, parent: str, delegation: Delegation) -> None:
        await self._request(
            "startChild",
            session=parent,
            child=delegation.child,
            label=delegation.description,
            task=delegation.task,
            provider=delegation.route.provider,
            model=delegation.route.model,
            effort=delegation.effort,
        )

    async def wait(self, parent: str) -> None:
        await self._request("waitForChildren", session=parent)

    async def cancel(self, parent: str, children: Sequence[str]) -> None:
        await self._request("cancelChildren", session=parent, children=list(children))

    async def last_message(self, child: str) -> str:
        return str(await self._request("lastMessage", child=child))

    async def _request(self, method: str, **params: Any) -> Any:
        try:
            return await self._wire.request(method, params)
        except RemoteError as error:
            raise ChildError(str(error)) from None
