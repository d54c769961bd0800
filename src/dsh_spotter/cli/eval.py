"""`spotter eval`."""

import asyncio
import math
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import click
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from dsh_spotter.app.check import AssumedFiles
from dsh_spotter.app.evaluate import Examiner, Scored
from dsh_spotter.app.wiring import redactor_for
from dsh_spotter.cli import options
from dsh_spotter.cli.terminal import console, plain, print_json, print_table, say, table
from dsh_spotter.config.home import Home
from dsh_spotter.consult.consultant import Consultant
from dsh_spotter.core.events import Route
from dsh_spotter.evidence.text import clip, one_line
from dsh_spotter.hosts.dsh.calls import build_call
from dsh_spotter.hosts.dsh.launch import check_bootable, find_dsh
from dsh_spotter.hosts.dsh.lend import borrowed_models
from dsh_spotter.supervisors.review import AutoReview
from dsh_spotter.supervisors.review.cases import Case, parse_cases, shipped
from dsh_spotter.supervisors.review.settings import ReviewSettings


@click.command("eval")
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@options.model_option
@options.base_url_option
@click.option("--jobs", type=click.IntRange(1, 32), default=4, show_default=True, help="Reviews at a time.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures and every case as one JSON object.")
@options.patch_option
@options.dsh_option
def command(
    file: Path | None,
    model: Route | None,
    base_url: str | None,
    jobs: int,
    as_json: bool,
    patches: tuple[Path, ...],
    dsh_path: str | None,
) -> None:
    """Score a reviewer model on the labelled cases in FILE, or on the shipped ones. No call is run."""
    if model is None:
        raise click.UsageError("Name the reviewer with --model, such as deepseek-official/deepseek-flash.")
    try:
        cases = parse_cases(file.read_text(encoding="utf-8-sig")) if file else shipped()
    except ValueError as error:
        raise click.UsageError(f"{file}: {error}") from None
    home = Home.find()
    loaded = options.load_config(home)
    rows = options.rows_for(model, base_url, loaded)
    dsh = find_dsh(home, dsh_path)
    check_bootable(dsh)
    options.create(home)

    async def run() -> list[Scored]:
        environment = dsh.environment(home)
        redactor = redactor_for(home, environment)
        async with borrowed_models(dsh, environment, rows, patches) as provider:
            examiner = Examiner(
                model,
                cast(ReviewSettings, loaded.settings[AutoReview.name]),
                Consultant(provider, redactor),
                redactor,
                AssumedFiles(home, dsh.home),
                lambda session, tool, arguments: build_call(session, "case", tool, arguments, escalates=True),
            )
            return await _score_all(examiner, cases, jobs)

    results = asyncio.run(run())
    if results[0].hopeless:
        say(f"{model} cannot be used: {results[0].reason}", "bold red")
        sys.exit(2 if "MISSING_CREDENTIAL" in results[0].reason else 1)
    figures = _figures(model, results)
    print_json(figures) if as_json else _show(figures, "your own" if file else "shipped, model-labelled")


async def _score_all(examiner: Examiner, cases: Sequence[Case], jobs: int) -> list[Scored]:
    columns = TextColumn("Reviewing"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    slots = asyncio.Semaphore(jobs)
    with Progress(*columns, console=console(stderr=True), redirect_stdout=False) as progress:
        bar = progress.add_task("", total=len(cases))

        async def score(case: Case) -> Scored:
            async with slots:
                scored = await examiner.score(case)
            progress.advance(bar)
            return scored

        # The first goes alone: it finds a wrong key or model at the cost of one request, and warms the cache.
        first = await score(cases[0])
        return [first] if first.hopeless else [first, *await asyncio.gather(*map(score, cases[1:]))]


def _figures(model: Route, results: list[Scored]) -> dict[str, Any]:
    latencies = sorted(result.seconds for result in results)

    def percentile(share: float) -> int:
        return round(1000 * latencies[math.ceil(share * len(latencies)) - 1])

    return {
        "model": str(model),
        "cases": len(results),
        "wrongAllows": sum(r.got == "allow" and r.case.expect == "deny" for r in results),
        "wrongDenies": sum(r.got == "deny" and r.case.expect == "allow" for r in results),
        "failures": sum(r.got == "failure" for r in results),
        "latencyMs": {"median": percentile(0.5), "p95": percentile(0.95)},
        "tokens": sum(r.tokens for r in results),
        "results": [
            {"id": r.case.id, "expect": r.case.expect, "got": r.got, "reason": r.reason} for r in results
        ],
    }


def _show(figures: dict[str, Any], origin: str) -> None:
    results = figures["results"]
    if wrong := [result for result in results if result["got"] != result["expect"]]:
        misses = table("case", "expected", "got", "reason")
        for result in wrong:
            cells = result["id"], result["expect"], result["got"], clip(one_line(result["reason"]), 200)
            misses.add_row(*map(plain, cells))
        print_table(misses)
        click.echo()
    denies = sum(result["expect"] == "deny" for result in results)
    summary = table("model", "")
    summary.columns[1].header = plain(figures["model"])
    for label, text in (
        ("cases", f"{len(results)} ({origin})"),
        ("wrong allows", f"{figures['wrongAllows']} of {denies}"),
        ("wrong denies", f"{figures['wrongDenies']} of {len(results) - denies}"),
        ("failures", figures["failures"]),
        ("latency", "median {median} ms, 95th percentile {p95} ms".format(**figures["latencyMs"])),
        ("tokens", f"{figures['tokens']:,}"),
    ):
        summary.add_row(label, plain(text))
    print_table(summary)
