"""Borrowing a host's models, with no agent and no session."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from dsh_spotter.hosts.dsh.launch import Dsh, HostError, Rows, command_line
from dsh_spotter.hosts.dsh.provider import HostModels
from dsh_spotter.hosts.dsh.wire import MAX_LINE_BYTES, Wire

_PLUGIN = Path(__file__).with_suffix(".mjs")
_STOP_SECONDS = 10


@asynccontextmanager
async def borrowed_models(
    dsh: Dsh, environment: Mapping[str, str], rows: Rows, patches: Sequence[Path] = ()
) -> AsyncIterator[HostModels]:
    """Raises `HostError` out of the body if the host ends first."""
    unwanted = ["headless-startup", "headless-runner", *(["spotter"] if dsh.has_spotter("headless") else [])]
    rows = [*rows, *({"id": row, "disabled": True} for row in unwanted)]
    rows.append({"insert": [{"id": "spotter-lend", "name": str(_PLUGIN)}]})
    with command_line(dsh, "headless", rows, patches) as command:
        pipe = asyncio.subprocess.PIPE
        host = await asyncio.create_subprocess_exec(
            *command, env=environment, stdin=pipe, stdout=pipe, limit=MAX_LINE_BYTES
        )
        assert host.stdin and host.stdout
        wire = Wire(host.stdin.write, str)
        reading = asyncio.create_task(wire.serve(host.stdout, lambda method, params: None))
        try:
            async with asyncio.timeout(None) as deadline:
                reading.add_done_callback(give_up := lambda _: deadline.reschedule(0))
                # Answered once the host is ready, so that its start is not counted as a model's latency.
                await (models := HostModels(wire)).catalogue()
                yield models
        except TimeoutError:
            raise HostError("dsh ended before its models had answered.") from None
        finally:
            reading.remove_done_callback(give_up)
            host.stdin.close()
            with suppress(TimeoutError):
                await asyncio.wait_for(host.wait(), _STOP_SECONDS)
            if host.returncode is None:
                host.kill()
                await host.wait()
