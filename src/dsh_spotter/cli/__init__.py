"""The `spotter` command. Results go to stdout, progress to stderr."""

from importlib import import_module
from typing import Any

import click

from dsh_spotter.config.document import ConfigError
from dsh_spotter.core.ports import JournalError
from dsh_spotter.evidence.text import printable
from dsh_spotter.hosts.dsh.launch import HostError

# Each is `command` in the module of that name, imported only when it is used.
COMMANDS = (
    "run",
    "web",
    "demo",
    "log",
    "check",
    "replay",
    "eval",
    "config",
    "doctor",
    "install",
    "uninstall",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (ConfigError, HostError, JournalError) as error:
            click.echo(f"Error: {printable(str(error))}", err=True)
            ctx.exit(1 if isinstance(error, JournalError) else 2)


@click.group("spotter", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="dsh-spotter")
def main() -> None:
    """Supervise a coding agent in DeepSeek Harness."""
