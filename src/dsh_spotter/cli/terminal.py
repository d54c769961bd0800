"""Writing other people's text to a terminal, as text."""

import json
import sys
from typing import Any

import click
from rich.console import Console
from rich.table import Table
from rich.text import Text

from dsh_spotter.evidence.text import printable

_PIPE_WIDTH = 1000


def console(*, stderr: bool = False) -> Console:
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _PIPE_WIDTH
    return Console(stderr=stderr, width=width, markup=False, highlight=False, emoji=False)


def plain(value: object, style: str = "") -> Text:
    return Text(printable(str(value)), style)


def say(text: str, style: str = "") -> None:
    """One unwrapped line of progress."""
    console(stderr=True).print(plain(text, style), soft_wrap=True)


def table(*headings: str) -> Table:
    result = Table(box=None, header_style="bold", pad_edge=False)
    for heading in headings:
        result.add_column(heading, overflow="fold")
    return result


def print_table(listing: Table) -> None:
    """Into a pipe each row stays on one line, with no padding after it."""
    out = console()
    with out.capture() as captured:
        out.print(listing)
    click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))


def print_json(value: Any) -> None:
    click.echo(json.dumps(value))
