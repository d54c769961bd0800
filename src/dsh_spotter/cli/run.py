"""`spotter run`."""

import sys
from pathlib import Path
from typing import Any

import click

from dsh_spotter.cli import options
from dsh_spotter.cli.progress import Progress
from dsh_spotter.cli.terminal import print_json, say
from dsh_spotter.config.home import Home
from dsh_spotter.core.events import Route
from dsh_spotter.evidence.text import printable
from dsh_spotter.hosts.dsh.headless import Report, Task, run_task
from dsh_spotter.hosts.dsh.launch import check_bootable, find_dsh

_NO_KEY = (
    "Set DEEPSEEK_API_KEY (or your provider's key), or use a local server with --model and --base-url. "
    "To see Spotter work without a key, run `spotter demo`."
)


@click.command("run")
@click.argument("task")
@options.model_option
@options.base_url_option
@click.option("--resume", metavar="ID", help="Continue this session.")
@click.option("--team", is_flag=True, help="Give the agent its team of specialists.")
@click.option("--team-config", metavar="NAME", help="The team configuration to use. Implies --team.")
@click.option("--json", "as_json", is_flag=True, help="Print the answer and the summary as one JSON object.")
@click.option("--strict", is_flag=True, help="Exit 3 if anything is left unfinished.")
@options.patch_option
@options.dsh_option
def command(
    task: str,
    model: Route | None,
    base_url: str | None,
    resume: str | None,
    team: bool,
    team_config: str | None,
    as_json: bool,
    strict: bool,
    patches: tuple[Path, ...],
    dsh_path: str | None,
) -> None:
    """Run one supervised TASK in this folder. `-` reads the task from standard input."""
    if task == "-":
        task = sys.stdin.buffer.read().decode("utf-8-sig", errors="replace")
    if not task.strip():
        raise click.UsageError("The task is empty.")
    overrides: dict[str, Any] = {}
    if team or team_config:
        overrides["team"] = {"enabled": True} | ({"use": team_config} if team_config else {})

    home = Home.find()
    # The sidecar repeats the config's warnings when the session opens.
    rows = options.rows_for(model, base_url, options.load_config(home, overrides, warn=False))
    dsh = find_dsh(home, dsh_path)
    check_bootable(dsh)
    options.create(home)

    progress = Progress(Path.cwd())
    request = Task(task, Path.cwd(), resume, rows, patches, overrides)
    report = run_task(dsh, dsh.environment(home), request, progress.show)
    code, error = _verdict(report, strict)
    if report.session:
        progress.summarise(report)
    if error:
        say(error, "bold red")
    if as_json:
        print_json(_as_json(report, code, error))
    elif report.answer and report.supervised:
        # A pipe gets the answer exactly; a terminal would obey its control characters.
        text = printable(report.answer) if sys.stdout.isatty() else report.answer
        sys.stdout.buffer.write(f"{text}\n".encode(errors="replace"))
    sys.exit(code)


def _verdict(report: Report, strict: bool) -> tuple[int, str | None]:
    if report.interrupted_by:
        hint = f" Continue with --resume {report.session}" if report.session else ""
        return 128 + report.interrupted_by, f"Interrupted.{hint}"
    if not report.supervised:
        return 1, "Spotter did not mount into dsh, so the task was not run. `spotter doctor` finds the cause."
    if report.error_code == "MISSING_CREDENTIAL":
        return 2, f"There is no API key: {report.error}\n{_NO_KEY}"
    if not report.succeeded:
        cause = report.error or "the turn was stopped before it was complete."
        return 1, f"The run failed: {cause.replace('--session-id', '--resume')}"
    return (3 if strict and report.unfinished else 0), None


def _as_json(report: Report, code: int, error: str | None) -> dict[str, Any]:
    return {
        "session": report.session,
        "answer": report.answer,
        "exitCode": code,
        "error": error,
        "interventions": dict(report.interventions),
        "secondModel": {"calls": report.consultations, "tokens": report.tokens},
        "unfinished": report.unfinished,
    }
