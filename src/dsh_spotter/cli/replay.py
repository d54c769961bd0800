"""`spotter replay`."""

import io
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import cast

import click
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from dsh_spotter.app.check import AssumedFiles
from dsh_spotter.cli import options
from dsh_spotter.cli.terminal import console, plain, print_json
from dsh_spotter.config.home import Home
from dsh_spotter.evidence.text import one_line, printable
from dsh_spotter.hosts.replay.lines import Damage
from dsh_spotter.hosts.replay.player import Action, Report
from dsh_spotter.hosts.replay.replay import Replay

_NAMED_LINES = 50


@click.command("replay")
@click.argument(
    "paths", metavar="FILE...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path)
)
@click.option("--json", "as_json", is_flag=True, help="Write one JSON object for each run.")
def command(paths: tuple[Path, ...], as_json: bool) -> None:
    """Show what the model-free checks would have done on recorded runs.

    FILE is a dsh session log, a folder that holds some, or a file of runs. Nothing is run or stored.
    """
    home = Home.find()
    files = AssumedFiles(home, Path(os.environ.get("DSH_HOME") or home.embedded_host))
    reader = _Reader([file for path in paths for file in _files_in(path)])
    totals: Counter[str] = Counter()
    for path, report in reader.reports(Replay(options.load_config(home), files, reader.warn)):
        stuck = report.first_stuck_step is not None
        totals.update(runs=1, calls=report.calls, reviews=report.reviews, stuck=int(stuck))
        if as_json:
            print_json(_as_json(path, report))
        else:
            click.echo("\n".join(map(printable, _describe(report))))
    if totals and not as_json:
        load = _load(totals["calls"], totals["reviews"])
        click.echo(f"\n{_count(totals['runs'], 'run')}, {totals['stuck']} stuck; {load}")
    sys.exit(1 if reader.failed else 0)


def _files_in(path: Path) -> list[Path]:
    found = sorted(path.rglob("session*.jsonl*")) if path.is_dir() else [path]
    if not found:
        raise click.UsageError(printable(f"{path} holds no dsh session log. Name a file of runs itself."))
    return found


class _Reader:
    """Reads the files under one progress bar, and tells of what it could not read."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.failed = False
        self._paths = paths
        columns = TextColumn("Replaying"), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
        self._progress = Progress(*columns, console=console(stderr=True), redirect_stdout=False)

    def warn(self, text: str) -> None:
        self._progress.console.print(plain(text, "yellow"), soft_wrap=True)

    def reports(self, replay: Replay) -> Iterator[tuple[Path, Report]]:
        """The reports come once the bar is finished, for it may share a terminal with them."""
        found: list[tuple[Path, Report]] = []
        with self._progress:
            self._progress.add_task(
                "", total=sum(path.stat().st_size for path in self._paths if path.exists())
            )
            for path in self._paths:
                found += [(path, report) for report in self._read(path, replay)]
        return iter(found)

    def _read(self, path: Path, replay: Replay) -> list[Report]:
        reports: list[Report] = []
        damaged = 0

        def name(damage: Damage) -> None:
            nonlocal damaged
            if (damaged := damaged + 1) <= _NAMED_LINES:
                self.warn(f"{path}: line {damage.line} skipped: {damage.cause}")

        try:
            with path.open("rb") as file:
                counted = self._progress.wrap_file(file, task_id=self._progress.task_ids[0])
                reports += replay.reports(io.BufferedReader(cast(io.RawIOBase, counted)), str(path), name)
            problem = None if reports else "no dsh session or run was found in it"
        except OSError as error:
            problem = error.strerror
        if damaged > _NAMED_LINES:
            self.warn(f"{path}: {damaged - _NAMED_LINES} more lines skipped")
        if problem:
            self.failed = True
            self.warn(f"Error: {path}: {problem}")
        return reports


def _as_json(path: Path, report: Report) -> dict[str, object]:
    return {
        "id": report.id,
        "file": str(path),
        "calls": report.calls,
        "reviews": report.reviews,
        "firstStuckStep": report.first_stuck_step,
        "actions": [asdict(action) for action in report.actions],
    }


def _describe(report: Report) -> Iterator[str]:
    stuck = "" if report.first_stuck_step is None else f", stuck at step {report.first_stuck_step}"
    yield f"{one_line(report.id)}: {_load(report.calls, report.reviews)}{stuck}"
    reviews = [action for action in report.actions if action.kind == "review"]
    others = [action for action in report.actions if action.kind != "review"]
    # The recorded agent never rewrites its list as told, so one block repeats for call after call.
    stretches = groupby(others, lambda a: (a.supervisor, a.kind) == ("todo-guard", "deny") or a)
    for actions in filter(None, [*(list(stretch) for _, stretch in stretches), reviews]):
        first = actions[0]
        yield f"  {first.supervisor:<11}  {first.kind:<6}  {_steps(actions)}  {one_line(first.text)}".rstrip()


def _steps(actions: Sequence[Action]) -> str:
    """Such as `steps 3, 7-9`."""
    steps = sorted({action.step for action in actions})
    runs = [[step for _, step in run] for _, run in groupby(enumerate(steps), lambda pair: pair[1] - pair[0])]
    spans = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"steps {spans}" if len(steps) > 1 else f"step {spans}"


def _load(calls: int, reviews: int) -> str:
    return f"{_count(calls, 'call')}, {_count(reviews, 'review')}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
