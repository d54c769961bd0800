"""`spotter doctor`."""

import os
import sys
from pathlib import Path

import click
from rich.text import Text

from dsh_spotter.app.wiring import redactor_for
from dsh_spotter.cli import options
from dsh_spotter.cli.terminal import console, plain
from dsh_spotter.config.home import Home
from dsh_spotter.core.events import Route
from dsh_spotter.hosts.dsh.doctor.examine import Subject, examine

_STYLES = {"ok": "green", "warn": "yellow", "fail": "bold red", "skip": "dim"}
_INDENT = "\n" + " " * 18


@click.command("doctor")
@click.option(
    "--profile", metavar="NAME", help="Start this profile. Default: the one that `spotter run` does."
)
@options.model_option
@options.base_url_option
@options.patch_option
@options.dsh_option
def command(
    profile: str | None,
    model: Route | None,
    base_url: str | None,
    patches: tuple[Path, ...],
    dsh_path: str | None,
) -> None:
    """Check the set-up and say how to fix it. No model is called."""
    home, out, failed = Home.find(), console(), False
    # Findings quote the host and the user's files, and this output gets pasted into bug reports.
    redact = redactor_for(home, os.environ).text
    subject = Subject(profile, dsh_path, patches, lambda loaded: options.rows_for(model, base_url, loaded))
    for finding in examine(home, subject):
        failed |= finding.level == "fail"
        text = redact(f"{finding.text}\nFix: {finding.fix}" if finding.fix else finding.text)
        level = plain(f"{finding.level:<6}", _STYLES[finding.level])
        line = Text.assemble(level, f"{finding.check:<12}", plain(text.replace("\n", _INDENT)))
        out.print(line, soft_wrap=True)
    sys.exit(int(failed))
