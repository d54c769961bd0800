"""One supervised task on dsh's headless profile."""

import json
import signal
import subprocess
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from dsh_spotter.hosts.dsh.launch import Dsh, Rows, command_line, mount_rows

INTERVENTIONS = ("note", "deny", "ask", "refuse")
_STOP_SECONDS = 10

Item = Mapping[str, Any]
"""One item of the bridge's feed, or `{"event": "stderr", "text"}` for a line of the host's own."""


@dataclass(frozen=True, slots=True)
class Task:
    text: str
    folder: Path
    resume: str | None = None
    rows: Rows = field(default_factory=list)
    patches: Sequence[Path] = ()
    overrides: Mapping[str, Any] = field(default_factory=dict)
    """Config values that the command line sets."""


@dataclass(slots=True)
class Report:
    session: str | None = None
    answer: str | None = None
    exit_code: int = 1
    error: str | None = None
    error_code: str | None = None
    interrupted_by: int | None = None
    supervised: bool = False
    interventions: Counter[str] = field(default_factory=Counter)
    consultations: int = 0
    tokens: int = 0
    status: Mapping[str, Any] | None = None
    unchecked: list[str] = field(default_factory=list)
    """Tools whose calls were refused because the sidecar could not answer."""

    @property
    def succeeded(self) -> bool:
        return self.exit_code == 0 and self.supervised and not self.interrupted_by

    @property
    def unfinished(self) -> list[str]:
        left = [item for status in (self.status or {}).values() for item in status["unfinished"]]
        left += [f"refused while Spotter could not check it: {tool}" for tool in self.unchecked]
        if self.supervised and self.session and self.status is None:
            left.append("the sidecar was down at the end, so the finish went unchecked")
        return left

    def take(self, item: Item) -> None:
        match item.get("event") or item["type"]:
            case "up":
                self.supervised = True
            case "down":
                self.status = None
            case "session":
                self.session = item["sessionId"]
            case "status" if item["type"] == "spotter":
                self.status = item["status"]
            case "status" if error := item.get("reason", {}).get("error"):
                self.error, self.error_code = error["message"], error["code"]
            case "error":
                self.error = item["message"]
            case "final":
                self.answer = item["text"]
            case "unchecked":
                self.unchecked.append(item["tool"])
            case "row" if item["row"]["kind"] == "usage":
                self.consultations += 1
                self.tokens += item["row"]["tokens"]
            case "row" if item["row"]["kind"] in INTERVENTIONS:
                self.interventions[item["row"]["supervisor"]] += 1


def run_task(dsh: Dsh, environment: Mapping[str, str], task: Task, show: Callable[[Item], None]) -> Report:
    rows = [
        *task.rows,
        *mount_rows(dsh, "headless", feed=True, required=True, overrides=task.overrides),
        # dsh only warns of a plugin that fails, and runs the task without it. This makes it wait for ours.
        {"id": "headless-runner", "inject": ["headlessStartup", "spotter"]},
    ]
    report = Report()
    resume = [f"--session-id={task.resume}"] if task.resume else []
    with command_line(dsh, "headless", rows, task.patches) as command, tempfile.TemporaryFile() as text:
        text.write(task.text.encode(errors="replace"))
        text.seek(0)
        # In a session of its own the host hears Ctrl-C once, from us; twice would skip its clean-up.
        with (
            subprocess.Popen(
                [*command, "--json", *resume, "-"],
                cwd=task.folder,
                env=environment,
                stdin=text,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            ) as host,
            _forwarding_signals(host, report),
        ):
            assert host.stdout and host.stderr
            relay = threading.Thread(target=_relay, args=(host.stderr, show), daemon=True)
            relay.start()
            for line in host.stdout:
                item = _item(line)
                report.take(item)
                show(item)
            report.exit_code = host.wait()
            relay.join(_STOP_SECONDS)
    return report


def _item(line: bytes) -> Item:
    try:
        item = json.loads(line)
    except ValueError:
        item = None
    # Another plugin may print to standard output too.
    return item if isinstance(item, dict) and "type" in item else _stderr(line)


def _stderr(line: bytes) -> Item:
    return {"type": "spotter", "event": "stderr", "text": line.decode(errors="replace").rstrip()}


def _relay(stream: IO[bytes], show: Callable[[Item], None]) -> None:
    for line in stream:
        show(_stderr(line))


@contextmanager
def _forwarding_signals(host: "subprocess.Popen[bytes]", report: Report) -> Iterator[None]:
    killer = threading.Timer(_STOP_SECONDS, host.kill)
    killer.daemon = True

    def stop(number: int | None, _: object = None) -> None:
        if killer.is_alive() or killer.finished.is_set():
            host.kill()
            return
        report.interrupted_by = number
        host.send_signal(signal.SIGINT)
        killer.start()

    before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    # Under nohup a hang-up is ignored, and stays so.
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        before[signal.SIGHUP] = signal.signal(signal.SIGHUP, stop)
    try:
        yield
    except BaseException:
        stop(None)
        host.wait()
        raise
    finally:
        killer.cancel()
        for number, handler in before.items():
            signal.signal(number, handler)
