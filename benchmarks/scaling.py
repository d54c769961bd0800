"""The real sidecar process under long and many sessions, with this script in the bridge's place."""

import itertools
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median
from typing import Any

from benchmarks.workload import TASK, Rows, calls, source
from dsh_spotter.hosts.dsh.service import PROTOCOL

_FACTS = {"workspace": "/project", "cwd": "/project", "sandbox": "workspace-write", "sandboxWorks": True}


class Sidecar:
    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self._process = process
        self._ids = itertools.count(1)
        self._seq = itertools.count()

    def line(self, method: str, ask: bool = False, **params: Any) -> bytes:
        id = {"id": next(self._ids)} if ask else {}
        return json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **id}).encode() + b"\n"

    def exchange(self, groups: list[bytes]) -> float:
        """Send each group of lines, which ends in a question, and wait for its answer. Returns seconds."""
        start = time.perf_counter()
        for group in groups:
            self._process.stdin.write(group)
            self._process.stdin.flush()
            if b'"result"' not in (answer := self._process.stdout.readline()):
                raise RuntimeError(answer)
        return time.perf_counter() - start

    def open(self, session: str) -> list[bytes]:
        facts = {**_FACTS, "fresh": True, "approvals": True, "hasHuman": False}
        prompt = {"source": {"kind": "user"}, "content": [{"type": "text", "text": TASK}]}
        lines = [
            self.line("open", session=session, **facts),
            self.line("live", session=session),
            self.line("tools", session=session, names=["read", "grep", "edit", "bash", "todo_write"]),
            self._event(session, "turn/start", {}),
            self._event(session, "user/message", prompt),
            self.line("setup", True, session=session),
        ]
        return [b"".join(lines)]

    def steps(self, session: str, count: int) -> Iterator[list[bytes]]:
        """For each call, all that the bridge sends in its step."""
        for number, (tool, arguments) in enumerate(calls(count)):
            id, output = f"call_{number}", f"{number}\n{source(number) if tool == 'read' else 'ok'}"
            result = {"message": {"toolCallId": id, "content": [{"type": "text", "text": output}]}}
            yield [
                self._event(session, "step/start", {})
                + self._event(session, "assistant/message", {"message": {"content": []}})
                + self._event(
                    session, "tool/call", {"callId": id, "name": tool, "arguments": json.dumps(arguments)}
                )
                + self.line("gate", True, session=session, callId=id, name=tool, arguments=arguments),
                self._event(session, "tool/result", result)
                + self.line("step", True, session=session, messages=[]),
            ]

    def megabytes(self) -> float:
        listing = subprocess.run(["ps", "-o", "rss=", "-p", str(self._process.pid)], capture_output=True)
        return int(listing.stdout) / 1024

    def _event(self, session: str, kind: str, data: Any) -> bytes:
        return self.line("event", session=session, type=kind, seq=next(self._seq), data=data)


@contextmanager
def _sidecar() -> Iterator[Sidecar]:
    command = [sys.executable, "-P", "-m", "dsh_spotter.hosts.dsh.sidecar"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        tempfile.TemporaryDirectory() as home,
        subprocess.Popen(command, env={"SPOTTER_HOME": home, "HOME": home}, **pipes) as process,
    ):
        sidecar = Sidecar(process)
        hello = {"protocol": PROTOCOL, "feed": False, "hostHome": f"{home}/dsh", "environment": {}}
        sidecar.exchange([sidecar.line("hello", True, **hello)])
        yield sidecar


def _growth() -> tuple[float, float]:
    """Seconds a call over the last 500 calls of 1,000 and of 10,000, in blocks that take turns."""
    with _sidecar() as sidecar:
        tails = []
        for count in (1_000, 10_000):
            steps = list(sidecar.steps(str(count), count))
            sidecar.exchange(sidecar.open(str(count)) + list(itertools.chain(*steps[:-500])))
            tails.append(steps[-500:])
        blocks = [
            [sidecar.exchange(list(itertools.chain(*t[n : n + 50]))) for t in tails]
            for n in range(0, 500, 50)
        ]
    short, long = (median(side) / 50 for side in zip(*blocks, strict=True))
    return short, long


def _memory() -> tuple[float, float]:
    """With 50 sessions open, and with 50 others in their place."""
    sizes = []
    with _sidecar() as sidecar:
        for batch in "ab":
            sessions = [f"{batch}{number}" for number in range(50)]
            for session in sessions:
                sidecar.exchange(sidecar.open(session) + list(itertools.chain(*sidecar.steps(session, 1000))))
            sizes.append(sidecar.megabytes())
            closes = b"".join(sidecar.line("close", session=session) for session in sessions)
            sidecar.exchange([closes + sidecar.line("ping", True)])
    return sizes[0], sizes[1]


def measure() -> Rows:
    short, long = _growth()
    first, second = _memory()
    times = f"{1000 * long:.2f} ms, {1000 * short:.2f} ms a call"
    return [
        ("time per event at 10,000 calls against 1,000", f"{long / short:.2f} ({times})", "at most 1.2"),
        ("sidecar memory with 50 sessions of 1,000 calls", f"{first:.0f} MB", "at most 150 MB"),
        ("after closing them and running 50 more", f"{second:.0f} MB", "no growth"),
    ]
