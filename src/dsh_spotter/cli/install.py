"""`spotter install`."""

import sys
from collections.abc import Callable

import click

from dsh_spotter.cli import options
from dsh_spotter.cli.terminal import say
from dsh_spotter.config.home import Home
from dsh_spotter.evidence.text import printable
from dsh_spotter.hosts.dsh.install.profile import Profile
from dsh_spotter.hosts.dsh.install.steps import LeftAlone, Outcome, install
from dsh_spotter.hosts.dsh.launch import supported, users_dsh

profile_option = click.option(
    "--profile", "name", metavar="NAME", required=True, help="A profile in DSH_HOME or ~/.dsh, such as web."
)
dsh_option = click.option(
    "--dsh", "dsh_path", metavar="PATH", help="Your dsh. Default: the one on PATH, else the embedded one."
)


@click.command("install")
@profile_option
@dsh_option
def command(name: str, dsh_path: str | None) -> None:
    """Mount Spotter into a dsh profile, so that plain `dsh` is supervised."""
    dsh, home = supported(users_dsh(dsh_path)), Home.find()
    profile = Profile(dsh.home, name)
    options.create(home)
    report(
        lambda: install(dsh, profile, home),
        changed=f"Spotter is installed in {profile.folder}. Restart dsh if it is running.",
        unchanged=f"Spotter is already installed in {profile.folder}.",
    )
    if (old := dsh.home / "settings.yaml").exists():
        say(f"Warning: {old} is an older dsh's, and dsh {dsh.version} will rename it on start.", "yellow")


def report(work: Callable[[], Outcome], *, changed: str, unchanged: str) -> None:
    try:
        outcome = work()
    except LeftAlone as reason:
        say(f"Warning: {reason}. The profile was left alone.", "yellow")
        sys.exit(1)
    for warning in outcome.warnings:
        say(f"Warning: {warning}", "yellow")
    for line in (changed if outcome.changed else unchanged, *outcome.notes):
        click.echo(printable(line))
