"""`spotter web`."""

import sys
from pathlib import Path

import click

from dsh_spotter.cli import options
from dsh_spotter.config.home import Home
from dsh_spotter.core.events import Route
from dsh_spotter.hosts.dsh.launch import check_bootable, find_dsh
from dsh_spotter.hosts.dsh.web import serve


@click.command("web", context_settings={"ignore_unknown_options": True})
@options.model_option
@options.base_url_option
@options.patch_option
@options.dsh_option
@click.argument("flags", nargs=-1, type=click.UNPROCESSED, metavar="[DSH FLAGS]...")
def command(
    model: Route | None,
    base_url: str | None,
    patches: tuple[Path, ...],
    dsh_path: str | None,
    flags: tuple[str, ...],
) -> None:
    """Start dsh's web UI with Spotter mounted.

    Other flags, such as --port and --no-open, go to dsh. `spotter web -- --help` lists them.
    """
    home = Home.find()
    rows = options.rows_for(model, base_url, options.load_config(home))
    dsh = find_dsh(home, dsh_path)
    check_bootable(dsh)
    options.create(home)
    sys.exit(serve(dsh, dsh.environment(home), rows, patches, flags))
