"""Time on the real dsh with an instant model, bare and supervised in turn."""

import gc
import json
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median, quantiles
from threading import Barrier, Semaphore

from support.world import World

from benchmarks.workload import Rows, play, replies, staged
from dsh_spotter.testing import Reply, Request

CALLS = 300
BLOCK = 5
ROUNDS = 7
STARTS = 15
PATIENCE_SECONDS = 60


class _Clock:
    """One half of a chess clock. A machine's speed drifts by more in one run than Spotter costs."""

    def __init__(self, mine: Semaphore, theirs: Semaphore) -> None:
        self._mine, self._theirs = mine, theirs
        self.seconds = 0.0

    def __enter__(self) -> None:
        if not self._mine.acquire(timeout=PATIENCE_SECONDS):
            raise RuntimeError("the other side never ended its turn")
        self.seconds -= time.monotonic()

    def __exit__(self, *_: object) -> None:
        self.seconds += time.monotonic()
        self._theirs.release()

    def after_their_turn(self, reply: Reply, _: Request) -> Reply:
        self.__exit__()
        self.__enter__()
        return reply


def _mounted(world: World, supervised: bool) -> list[str]:
    flags = world.mount("headless") if supervised else []
    # A profile's first boot creates it, which users do once.
    world.execute("dsh", "--profile", "headless", "--dump-config")
    return flags


def _run(supervised: bool, clock: _Clock, staging: Barrier) -> float:
    """The seconds of its own turns, from launch to exit."""
    with staged(CALLS) as world:
        flags = _mounted(world, supervised)
        world.model.agent.play(
            reply if number % BLOCK else partial(clock.after_their_turn, reply)
            for number, reply in enumerate(replies(CALLS))
        )
        staging.wait()
        with clock:
            play(world, CALLS, *flags)
        return clock.seconds


def _pair(supervised_first: bool) -> list[float]:
    """Bare, then supervised."""
    bare, supervised = Semaphore(not supervised_first), Semaphore(supervised_first)
    clocks = _Clock(bare, supervised), _Clock(supervised, bare)
    # The model keeps every request, and a collection would stop it in one side's turn.
    gc.collect()
    gc.disable()
    try:
        with ThreadPoolExecutor(2) as pool:
            return list(pool.map(partial(_run, staging=Barrier(2)), (False, True), clocks))
    finally:
        gc.enable()


def _first_request(supervised: bool) -> float:
    with staged(0) as world:
        flags = _mounted(world, supervised)
        start = time.monotonic()
        play(world, 0, *flags)
        return world.model.agent.requests[0].at - start


def _decisions() -> list[float]:
    with staged(CALLS) as world:
        file, plugin = world.folder / "times.json", Path(__file__).with_name("stopwatch.mjs")
        row = {"id": "stopwatch", "name": str(plugin), "config": {"file": str(file)}}
        play(world, CALLS, *world.mount("headless"), *world.patch([{"insert": [row]}]))
        return json.loads(file.read_text())


def measure() -> Rows:
    pairs = [_pair(bool(number % 2)) for number in range(ROUNDS)]
    extra = sorted(1000 * (supervised - bare) / CALLS for bare, supervised in pairs)
    ratio = median(supervised / bare for bare, supervised in pairs)
    starts = [(_first_request(False), _first_request(True)) for _ in range(STARTS)]
    delay = median(supervised - bare for bare, supervised in starts)
    decisions = _decisions()
    return [
        (
            f"wall time of {CALLS} calls, added per call",
            f"{median(extra):.1f} ms ({extra[0]:.1f} to {extra[-1]:.1f})",
            "at most 3 ms",
        ),
        (
            f"wall time of {CALLS} calls against bare dsh",
            f"{ratio:.3f} (bare: {median(bare for bare, _ in pairs):.1f} s)",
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
            f"{1000 * delay:.0f} ms (bare: {median(bare for bare, _ in starts):.2f} s)",
            "at most 300 ms",
        ),
    ]
