"""Time on the real dsh with an instant model, bare and supervised in turn."""

import json
import time
from pathlib import Path
from statistics import median, quantiles

from benchmarks.workload import Rows, play, staged

CALLS = 300
ROUNDS = 5
STARTS = 15


def _timed(count: int, supervised: bool) -> tuple[float, float]:
    """Seconds from launch to the first model request, and from launch to exit."""
    with staged(count) as world:
        flags = world.mount("headless") if supervised else []
        # A profile's first boot creates it, which users do once.
        world.execute("dsh", "--profile", "headless", "--dump-config")
        start = time.monotonic()
        play(world, count, *flags)
        return world.model.agent.requests[0].at - start, time.monotonic() - start


def _alternating(count: int, rounds: int, which: int) -> tuple[float, float]:
    times: dict[bool, list[float]] = {False: [], True: []}
    for number in range(rounds):
        for supervised in (False, True) if number % 2 else (True, False):
            times[supervised].append(_timed(count, supervised)[which])
    return median(times[False]), median(times[True])


def _decisions() -> list[float]:
    with staged(CALLS) as world:
        file, plugin = world.folder / "times.json", Path(__file__).with_name("stopwatch.mjs")
        row = {"id": "stopwatch", "name": str(plugin), "config": {"file": str(file)}}
        play(world, CALLS, *world.mount("headless"), *world.patch([{"insert": [row]}]))
        return json.loads(file.read_text())


def measure() -> Rows:
    bare, supervised = _alternating(CALLS, ROUNDS, 1)
    first_bare, first_supervised = _alternating(0, STARTS, 0)
    decisions = _decisions()
    extra = 1000 * (supervised - bare) / CALLS
    return [
        (f"wall time of {CALLS} calls, added per call", f"{extra:.1f} ms", "at most 3 ms"),
        (
            f"wall time of {CALLS} calls against bare dsh",
            f"{supervised / bare:.3f} ({supervised:.1f} s, {bare:.1f} s)",
            "aim 1.05",
        ),
        ("decision with no model, median", f"{median(decisions):.2f} ms", "at most 1 ms"),
        (
            "decision with no model, 99th percentile",
            f"{quantiles(decisions, n=100)[98]:.2f} ms",
            "at most 5 ms",
        ),
        (
            "delay of the first model request",
            f"{1000 * (first_supervised - first_bare):.0f} ms (bare: {first_bare:.2f} s)",
            "at most 300 ms",
        ),
    ]
