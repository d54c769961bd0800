"""The `Children` port on dsh's subagents."""

from dsh_spotter.hosts.dsh.wire import Wire


class HostChildren:
    def __init__(self, wire: Wire) -> None:
        self._wire = wire

    async def wait(self, parent: str) -> None:
        await self._wire.request("waitForChildren", {"session": parent})
