"""A scratch world for the real dsh: its own homes and workspace, a dummy key and a loopback model."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path

from dsh_spotter.config.home import Home
from dsh_spotter.hosts.dsh.launch import Dsh, mount_rows
from dsh_spotter.journal.store import Store
from dsh_spotter.testing import call

BIN = Path(sys.executable).parent
ESCALATE = {"sandbox_permissions": "danger-full-access", "justification": "It needs more access."}
_OUTBOUND = (
    "deepseek-account llm-deepseek-account account-controller ui-settings-account "
    "session-telemetry-otel web-search-deepseek web-deepseek-api web-fetch-http"
)
WEB_OFFLINE_ROWS = [
    *({"id": row, "disabled": True} for row in _OUTBOUND.split()),
    {"id": "ui-plugin-manager", "config": {"registryProbeEnabled": False}},
    {"id": "ui-settings-general", "config": {"welcomeNoticeVersion": "2026-09-28.1"}},
]


def bash(command, **arguments):
    return call("bash", **{"command": command, "description": "Run it", **arguments})


def todo_write(*statuses):
    return call(
        "todo_write", todos=[{"content": f"Item {n}", "status": s} for n, s in enumerate(statuses, 1)]
    )


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return value


class World(ExitStack):
    def __init__(self, folder, model):
        super().__init__()
        self.folder = folder = folder.resolve()
        self.model = model
        self.workspace = folder / "workspace"
        self.outside = folder / "outside"
        self.home = Home(folder / "spotter")
        self.dsh_home = folder / "dsh"
        for path in (self.workspace, self.outside, folder / "user"):
            path.mkdir()
        kept = {name: os.environ[name] for name in ("PATH", "LANG", "TMPDIR") if name in os.environ}
        homes = {"HOME": folder / "user", "SPOTTER_HOME": self.home.path, "DSH_HOME": self.dsh_home}
        self.env = {**kept, **model.env, **{name: str(path) for name, path in homes.items()}}
        self._files = 0

    def configure(self, **sections):
        self.home.create()
        self.home.config.write_text(json.dumps(sections, indent=1))

    def write(self, name, text="text\n"):
        path = self.workspace / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def patch(self, rows):
        """The flags that apply these rows."""
        self._files += 1
        (path := self.folder / f"patch{self._files}.yml").write_text(json.dumps(rows))
        return ["--patch", str(path)]

    def plugin(self, source):
        """The flags that mount a dsh plugin with this source."""
        self._files += 1
        (path := self.folder / f"plugin{self._files}.mjs").write_text(source)
        return self.patch([{"insert": [{"id": path.stem, "name": str(path)}]}])

    def without_sandbox(self):
        """The flags that leave the host with no way to confine a command."""
        return self.plugin("""
            export const inject = ['sandbox'];
            export function apply(ctx) { ctx.sandbox.internals.chain = []; }""")

    def supervisor(self, source, class_name):
        """Install a third-party supervisor, as a distribution with an entry point."""
        site = self.folder / "site"
        module = f"plugin_{class_name.lower()}"
        (info := site / f"{module}-1.0.dist-info").mkdir(parents=True)
        (site / f"{module}.py").write_text(source)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(
            f"[dsh_spotter.supervisors]\n{module} = {module}:{class_name}\n"
        )
        self.env["PYTHONPATH"] = str(site)

    def mount(self, profile, **options):
        """The flags that mount Spotter into a plain dsh."""
        return self.patch(mount_rows(Dsh((), "", self.dsh_home), profile, **options))

    def start(self, program, *arguments, env=None, **options):
        """Start `spotter` or `dsh`. It is ended with the world."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        environment = {name: value for name, value in (self.env | (env or {})).items() if value is not None}
        command = [str(BIN / program), *map(str, arguments)]
        process = subprocess.Popen(command, cwd=self.workspace, env=environment, text=True, **pipes | options)
        self.callback(_end, process)
        return process

    def execute(self, program, *arguments, input="", env=None, code=0):
        process = self.start(program, *arguments, env=env)
        out, err = process.communicate(input, timeout=180)
        assert code is None or process.returncode == code, f"exit {process.returncode}\n{out}\n{err}"
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def spotter(self, *arguments, **options):
        return self.execute("spotter", *arguments, **options)

    def run(self, script, *flags, task="Do the task.", **options):
        """`spotter run` with the agent following this script. The result has a `session`."""
        self.model.agent.play(script)
        done = self.spotter("run", task, *flags, **options)
        found = re.search(r"^session +(\S+)", done.stderr, re.MULTILINE)
        done.session = found[1] if found else None
        return done

    def rows(self, *kinds):
        with closing(Store(self.home.journal)) as store:
            return [row.as_json() for row in store.rows() if not kinds or row.kind in kinds]

    def processes(self, marker=""):
        """The ids of the running processes of this world whose command line holds the marker."""
        command = ["ps", "axeww", "-o", "pid=,stat=,command="]
        listing = subprocess.run(command, env={"PATH": self.env["PATH"]}, capture_output=True, check=True)
        lines = (line.split(None, 2) for line in listing.stdout.decode(errors="replace").splitlines())
        mine = f"SPOTTER_HOME={self.home.path}"
        return [int(pid) for pid, state, text in lines if mine in text and marker in text and state[0] != "Z"]

    def sidecar(self):
        (pid,) = wait_for(lambda: self.processes("dsh_spotter.hosts.dsh.sidecar"))
        return pid


def _end(process):
    process.terminate()
    try:
        process.wait(15)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
    for pipe in filter(None, (process.stdin, process.stdout, process.stderr)):
        with ExitStack() as stack:
            stack.push(lambda kind, *_: kind is BrokenPipeError)
            pipe.close()
