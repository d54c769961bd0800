"""`spotter uninstall`."""

import click

from dsh_spotter.cli.install import dsh_option, profile_option, report
from dsh_spotter.cli.terminal import say
from dsh_spotter.config.home import Home
from dsh_spotter.hosts.dsh.install.presets import used_presets
from dsh_spotter.hosts.dsh.install.profile import Profile
from dsh_spotter.hosts.dsh.install.steps import uninstall
from dsh_spotter.hosts.dsh.launch import host_home, users_dsh


@click.command("uninstall")
@profile_option
@dsh_option
@click.option("--purge", is_flag=True, help="Also remove the presets that keep team sessions resumable.")
def command(name: str, dsh_path: str | None, purge: bool) -> None:
    """Take Spotter out of a dsh profile. The config and the journal stay."""
    profile, home = Profile(host_home(), name), Home.find()
    if purge and profile.is_web and (used := sorted(used_presets(profile))):
        say(
            f"Warning: sessions made with {', '.join(used)} will not resume on stock dsh. "
            "To get them back, run this again without --purge.",
            "yellow",
        )
    report(
        lambda: uninstall(profile, lambda: users_dsh(dsh_path), purge=purge),
        changed=f"Spotter is removed from {profile.folder}. Its config and journal stay in {home.path}.",
        unchanged=f"Spotter is not installed in {profile.folder}.",
    )
