"""`spotter config import`."""

import json
import os
from collections.abc import Callable
from typing import Any

import click

from dsh_spotter.app.registry import discover
from dsh_spotter.app.wiring import redactor_for
from dsh_spotter.cli.terminal import say
from dsh_spotter.config.document import Document
from dsh_spotter.config.edit import edit
from dsh_spotter.config.home import Home
from dsh_spotter.config.schema import Schema
from dsh_spotter.evidence.text import clip, printable
from dsh_spotter.hosts.dsh.catalogue import mismatches
from dsh_spotter.hosts.dsh.launch import HostError, host_home
from dsh_spotter.hosts.dsh.migrate.keys import Key
from dsh_spotter.hosts.dsh.migrate.models import ask_scratch_host
from dsh_spotter.hosts.dsh.migrate.plan import Plan, make_plan
from dsh_spotter.hosts.dsh.migrate.sources import OldHome, read_home

_VALUE_CHARS = 400


@click.command("import")
@click.option("--profile", metavar="NAME", help="Read only this profile's rows. Default: all, and web's win.")
@click.option("--yes", is_flag=True, help="Save without asking.")
def command(profile: str | None, yes: bool) -> None:
    """Bring settings over from the plugins that Spotter replaces, in DSH_HOME or ~/.dsh."""
    home, folder, schema = Home.find(), host_home(), discover().schema
    old = read_home(folder, profile)
    if not (old.sources or old.unread):
        click.echo(printable(f"{folder} holds no settings of the plugins that Spotter replaces."))
        return
    document = Document.read(home.config)
    plan = make_plan(old.sources, document, schema)
    redact = redactor_for(home, os.environ).text

    _list(f"Changes to {home.config}:", _changes(plan, redact))
    left = [f"{key.file.relative_to(folder)}: {'.'.join(key.old)}: {key.why}" for key in plan.left]
    left += [f"{file.relative_to(folder)}: all: make this team again in the web UI" for file in old.unread]
    _list(f"Not carried over from {folder}:", [redact(line) for line in left])
    _list("Not listed by the host, so change these afterwards:", _unlisted(old, plan, schema, redact))
    if not plan.settings:
        click.echo("There is nothing to change.")
        return
    if not yes:
        click.confirm("Save these changes?", abort=True, err=True)
    edit(home.config, schema, plan.changes, document.revision)
    say(f"Saved {len(plan.settings)} settings in {home.config}.")


def _changes(plan: Plan, redact: Callable[[str], str]) -> list[str]:
    def shown(key: Key, value: Any) -> str:
        # Whatever these are called, they are where a server's credentials go.
        if key[:2] == ("team", "mcpServers") and key[3:4] in (("headers",), ("env",)):
            return "(hidden)"
        return clip(redact(json.dumps(value, ensure_ascii=False)), _VALUE_CHARS)

    return [
        f"{'.'.join(key)}: {shown(key, value)}"
        + (f" (was {shown(key, plan.present[key])})" if key in plan.present else "")
        for key, value in ((setting.new, setting.value) for setting in plan.settings)
    ]


def _unlisted(old: OldHome, plan: Plan, schema: Schema, redact: Callable[[str], str]) -> list[str]:
    if not any(s.new[-1].lower().endswith(("provider", "model", "effort")) for s in plan.settings):
        return []
    try:
        answers = ask_scratch_host(old)
        found = mismatches(schema, plan.loaded, answers.catalogue(), answers.default_route())
        return [
            f"{m.key}: {m.value} {m.problem}" + (f" (it has {m.choices})" * bool(m.choices)) for m in found
        ]
    except HostError as error:
        say(redact(f"Warning: the models were not checked: {error}"), "yellow")
        return []


def _list(heading: str, lines: list[str]) -> None:
    if lines:
        click.echo(printable("\n  ".join([heading, *lines])) + "\n")
