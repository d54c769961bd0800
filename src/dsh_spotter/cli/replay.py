"""`spotter replay`."""

import io
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import cast

import click
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from dsh_spotter.cli import options
from dsh_spotter.cli.terminal import console, print_json, say
from dsh_spotter.config.home import Home
from dsh_spotter.evidence.text import one_line, printable
from dsh_spotter.hosts.dsh.launch import host_home
from dsh_spotter.hosts.replay.lines import Damage
from dsh_spotter.hosts.replay.player import Action, Report
from dsh_spotter.hosts.replay.replay import Recording, Replay, recordings
from dsh_spotter.hosts.replay.workers import Play, workers

_NAMED_LINES = 50


@dataclass(slots=True)
class _Outcome:
    """Of one file."""

    path: Path
    reports: list[Report] = field(default_factory=list)
    damage: list[Damage] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: str | None = None

    @property
    def problem(self) -> str | None:
        return self.error or (None if self.reports else "no dsh session or run was found in it")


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
    files = [file for path in paths for file in _files_in(path)]
    with workers(partial(Replay, options.load_config(home), home, host_home(home.embedded_host))) as play:
        outcomes = _replay(files, play)
    for outcome in outcomes:
        _warn(outcome)
        for report in outcome.reports:
            if as_json:
                print_json(_as_json(outcome.path, report))
            else:
                click.echo("\n".join(map(printable, _describe(report))))
    if not as_json and (reports := [report for outcome in outcomes for report in outcome.reports]):
        stuck = sum(report.first_stuck_step is not None for report in reports)
        load = _load(sum(report.calls for report in reports), sum(report.reviews for report in reports))
        click.echo(f"\n{_count(len(reports), 'run')}, {stuck} stuck; {load}")
    sys.exit(1 if any(outcome.problem for outcome in outcomes) else 0)


def _files_in(path: Path) -> list[Path]:
    found = sorted(path.rglob("session*.jsonl*")) if path.is_dir() else [path]
    if not found:
        raise click.UsageError(printable(f"{path} holds no dsh session log. Name a file of runs itself."))
    return found


def _replay(paths: Sequence[Path], play: Play) -> list[_Outcome]:
    """Nothing is printed until the bar is finished, for it may share a terminal with the reports."""
    outcomes = {path: _Outcome(path) for path in paths}
    columns = TextColumn("Replaying"), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console(stderr=True), redirect_stdout=False) as progress:
        task = progress.add_task("", total=sum(path.stat().st_size for path in outcomes if path.exists()))

        def read() -> Iterator[Recording]:
            for path, outcome in outcomes.items():
                try:
                    with path.open("rb") as file:
                        counted = cast(io.RawIOBase, progress.wrap_file(file, task_id=task))
                        yield from recordings(io.BufferedReader(counted), path, outcome.damage.append)
                except OSError as error:
                    outcome.error = error.strerror

        for played in play(read()):
            outcome = outcomes[played.file]
            outcome.reports += [played.report] if played.report else []
            outcome.damage += played.damage
            outcome.warnings += played.warnings
    return list(outcomes.values())


def _warn(outcome: _Outcome) -> None:
    path, damage = outcome.path, sorted(outcome.damage, key=lambda each: each.line)
    lines = [f"{path}: line {each.line} skipped: {each.cause}" for each in damage[:_NAMED_LINES]]
    if len(damage) > _NAMED_LINES:
        lines.append(f"{path}: {len(damage) - _NAMED_LINES} more lines skipped")
    if outcome.problem:
        lines.append(f"Error: {path}: {outcome.problem}")
    for line in (*outcome.warnings, *lines):
        say(line, "yellow")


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
