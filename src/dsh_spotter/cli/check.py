"""`spotter check`."""

import json
import shlex
import sys
from pathlib import Path
from typing import Any

import click

from dsh_spotter.app.check import AssumedFiles, Checker
from dsh_spotter.cli import options
from dsh_spotter.cli.terminal import console, plain, print_json
from dsh_spotter.config.home import Home
from dsh_spotter.core.events import ToolKind
from dsh_spotter.core.session import Session
from dsh_spotter.hosts.dsh.calls import build_call, escalation_request, kind_of
from dsh_spotter.hosts.dsh.launch import host_home

_ROUTES = {
    "pass": ("runs with no review", "green"),
    "ai": ("goes to the reviewer model", "yellow"),
    "human": ("goes to the human", "yellow"),
    "never": ("is always denied", "red"),
}


@click.command("check", context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.argument("words", metavar="COMMAND", nargs=-1)
@click.option(
    "--json", "as_json", is_flag=True, help='Read {"tool", "input"} lines, and answer each with a line.'
)
def command(words: tuple[str, ...], as_json: bool) -> None:
    """Explain how a shell COMMAND would be routed in this folder. Nothing is run."""
    if not words and not as_json:
        raise click.UsageError("Give a command, such as: spotter check 'git push --force'")
    if len(words) > 1 and " " in words[0]:
        raise click.UsageError("Put options before the command, and the whole command in one pair of quotes.")
    home = Home.find()
    files = AssumedFiles(home, host_home(home.embedded_host))
    checker = Checker(options.load_config(home), files, str(Path.cwd()))
    session = Session("check", str(Path.cwd()))

    def answer(tool: str, arguments: Any) -> dict[str, Any]:
        escalates = kind_of(tool) in (ToolKind.SHELL, ToolKind.EDIT)
        call = build_call(session, "check", tool, arguments, escalates=escalates)
        return checker.check(call, escalation_request(call))

    if words:
        found = answer("bash", {"command": shlex.join(words) if len(words) > 1 else words[0]})
        print_json(found) if as_json else _explain(found)
        return
    damaged = 0
    for number, line in enumerate(sys.stdin.buffer, 1):
        if not line.strip():
            continue
        try:
            request = _request(line)
        except (ValueError, RecursionError) as error:
            # Answer it all the same, so that the lines of the output stay paired with those of the input.
            damaged += 1
            click.echo(f"Line {number}: {error}", err=True)
            print_json({"readOnly": False, "route": "human", "why": f"line {number} cannot be read: {error}"})
        else:
            print_json(answer(*request))
    sys.exit(1 if damaged else 0)


def _request(line: bytes) -> tuple[str, Any]:
    match json.loads(line):
        case {"tool": str(tool), "input": dict(arguments)}:
            # As an unknown tool it would pass, whatever it was asked to do.
            if kind_of(tool) is not kind_of(known := tool.strip().lower()):
                raise ValueError(f"dsh has no tool {tool!r}; did you mean {known}?")
            if kind_of(tool) is ToolKind.SHELL and isinstance(arguments.get("command"), list):
                raise ValueError('"command" must be one string')
            return tool, arguments
    raise ValueError('expected an object with a "tool" name and an "input" object')


def _explain(found: dict[str, Any]) -> None:
    meaning, style = _ROUTES[found["route"]]
    out = console()
    out.print(plain(f"{found['route']}: it {meaning}", style))
    out.print(plain(f"why: {found['why']}"), soft_wrap=True)
    out.print(plain(f"read-only: {'yes' if found['readOnly'] else 'not proven'}"))
