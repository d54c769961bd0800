"""The process that the bridge starts. It speaks on standard input and output, and ends with its input."""

import asyncio
import os
import sys

from dsh_spotter.hosts.dsh.service import Service
from dsh_spotter.hosts.dsh.wire import MAX_LINE_BYTES


async def serve() -> None:
    # A stray print in a supervisor must not land in the protocol.
    output = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)
    loop = asyncio.get_running_loop()
    reader = asyncio.StreamReader(MAX_LINE_BYTES)
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), sys.stdin.buffer)
    transport, _ = await loop.connect_write_pipe(asyncio.Protocol, output)
    service = Service(lambda line: None if transport.is_closing() else transport.write(line))
    try:
        await service.wire.serve(reader, service.handle)
    finally:
        await service.shut_down()
        while transport.get_write_buffer_size() and not transport.is_closing():
            await asyncio.sleep(0.01)


if __name__ == "__main__":
    asyncio.run(serve())
    # The journal is flushed. The host waits for this process, and tearing modules down is slow.
    sys.stdout.flush()
    os._exit(0)
