"""Recordings do not depend on one another, so they are played on several cores."""

import gc
import os
import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from multiprocessing import Pool

from dsh_spotter.hosts.replay.replay import Played, Recording, Replay

# One process reads for all of them, and cannot keep more busy.
_MAX_WORKERS = 8

Play = Callable[[Iterable[Recording]], Iterator[Played]]

_replay: Replay


@contextmanager
def workers(make: Callable[[], Replay]) -> Iterator[Play]:
    """Results come in the order of the recordings, which are read on another thread."""
    with Pool(min(os.cpu_count() or 1, _MAX_WORKERS), _start, (make,)) as pool:
        yield partial(pool.imap, _play)


def _start(make: Callable[[], Replay]) -> None:
    global _replay
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    _replay = make()
    gc.freeze()


def _play(recording: Recording) -> Played:
    return _replay.play(recording)
