"""How well the loop guard tells failing runs from good ones, and how fast a replay is."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Mapping, Sequence
from pathlib import Path

from dsh_spotter.hosts.replay.runs import Run, read_runs

CALLS_TO_COME = 3
"""A flag counts only if it is early enough to matter."""

Flags = Mapping[str, int | None]


def measure(data: Path) -> list[tuple[str, str, str]]:
    file = data / "runs.jsonl.gz"
    runs = list(read_runs(file))
    reports, seconds = sorted((_replay(file) for _ in range(5)), key=lambda pair: pair[1])[2]
    ours = {report["id"]: report["firstStuckStep"] for report in reports}
    calls = sum(report["calls"] for report in reports)

    def both(flags: Flags, among: Sequence[Run]) -> str:
        return ", ".join(
            f"{_share(flags, among, kind)} {kind}" for kind in sorted({r.outcome for r in among})
        )

    rows = [
        ("unresolved runs flagged", _share(ours, runs, "unresolved"), "at least 28 of 129; aim 40"),
        ("resolved runs flagged", _share(ours, runs, "resolved"), "at most 4 of 91; aim 2"),
    ]
    for source in sorted({run.source for run in runs}):
        rows.append((f"flagged from {source}", both(ours, [r for r in runs if r.source == source]), ""))
    for name, rule in [("three identical calls in a row", _in_a_row), ("a plain window", _in_a_window)]:
        rows.append((f"baseline: {name}", both({run.id: rule(run) for run in runs}, runs), ""))
    return [*rows, ("replay, start-up included", f"{calls / seconds:,.0f} calls a second", "at least 5,000")]


def _replay(file: Path) -> tuple[list[dict], float]:
    """What `spotter replay --json` says with default settings, and how long it took."""
    with tempfile.TemporaryDirectory() as home:
        command = [sys.executable, "-m", "dsh_spotter", "replay", "--json", str(file)]
        started = time.perf_counter()
        done = subprocess.run(
            command, env=os.environ | {"SPOTTER_HOME": home}, capture_output=True, check=True
        )
        seconds = time.perf_counter() - started
    return [json.loads(line) for line in done.stdout.splitlines()], seconds


def _share(flags: Flags, runs: Sequence[Run], outcome: str) -> str:
    among = [run for run in runs if run.outcome == outcome]
    return f"{sum(_in_time(run, flags[run.id]) for run in among)} of {len(among)}"


def _in_time(run: Run, step: int | None) -> bool:
    return step is not None and sum(bool(later.call) for later in run.steps[step + 1 :]) >= CALLS_TO_COME


def _in_a_row(run: Run) -> int | None:
    """The first threshold of dsh's own reminder."""
    return _third(run, window=3, with_result=False)


def _in_a_window(run: Run) -> int | None:
    return _third(run, window=13, with_result=True)


def _third(run: Run, window: int, with_result: bool) -> int | None:
    recent: deque[object] = deque(maxlen=window)
    for index, step in enumerate(run.steps):
        if step.call:
            recent.append(key := (step.call.tool, step.call.arguments, with_result and step.result))
            if recent.count(key) >= 3:
                return index
    return None
