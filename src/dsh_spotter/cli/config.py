"""`spotter config`."""

import json
from collections.abc import Iterator
from typing import Any

import click
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from dsh_spotter.app.registry import discover
from dsh_spotter.cli import config_import
from dsh_spotter.cli.terminal import console, plain, print_json, say, table
from dsh_spotter.config.document import ConfigError, Document
from dsh_spotter.config.edit import edit
from dsh_spotter.config.home import Home
from dsh_spotter.evidence.text import clip


@click.group("config")
def command() -> None:
    """Show and change the settings."""


command.add_command(config_import.command)


@command.command()
@click.option("--json", "as_json", is_flag=True, help='Print {"KEY": {"value", "source"}} as JSON.')
def show(as_json: bool) -> None:
    """Print every value in force, and where it comes from."""
    schema, document = discover().schema, Document.read(Home.find().config)
    loaded = schema.load(document)
    for warning in loaded.warnings:
        say(f"Warning: {warning}", "yellow")
    found = {}
    for key, value in _leaves(schema.effective(loaded)):
        line = document.line(key, exact=True)
        found[".".join(key)] = {"value": value, "source": f"{document.path}:{line}" if line else "default"}
    if as_json:
        print_json(found)
        return
    listing = table("key", "value", "source")
    for name, entry in found.items():
        style = "dim" if entry["source"] == "default" else ""
        value = clip(json.dumps(entry["value"], ensure_ascii=False), 300)
        listing.add_row(plain(name), plain(value), plain(entry["source"], style))
    console().print(listing)


@command.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("key")
@click.argument("value")
def set_(key: str, value: str) -> None:
    """Set KEY, such as todoGuard.blockAfterCalls. VALUE is YAML or text; `null` restores the default."""
    path, schema = Home.find().config, discover().schema
    if _readings(value) == [None] and not _is_set(Document.read(path), key):
        say(f"{key} is not set in {path}, so nothing was changed.")
        return
    errors = []
    # `Never push: ask first` parses as a mapping and `3.5` as a number, yet either may be meant as text.
    for reading in _readings(value):
        try:
            loaded = edit(path, schema, [(key.split("."), reading)])
        except ConfigError as error:
            errors.append(error)
        else:
            for warning in loaded.warnings:
                say(f"Warning: {warning}", "yellow")
            say(f"Saved {key} in {path}.")
            return
    raise ConfigError(f"{errors[0]}\nThe file is unchanged.")


@command.command("schema")
def schema_() -> None:
    """Print the file's JSON Schema."""
    click.echo(json.dumps(discover().schema.json_schema(), indent=2))


def _is_set(document: Document, key: str) -> bool:
    parts = key.split(".")
    indexed = [int(part) if part.isdecimal() else part for part in parts]
    return any(document.line(path, exact=True) for path in (parts, indexed))


def _readings(text: str) -> list[Any]:
    if text.strip() in ("null", "~"):
        return [None]
    try:
        parsed = YAML(typ="safe", pure=True).load(text)
    except (YAMLError, ValueError, KeyError, RecursionError):
        return [text]
    # Parsing plain text would fold its lines and drop what follows a `#`.
    is_text = parsed is None or (isinstance(parsed, str) and not text.startswith(("'", '"')))
    return [text] if is_text else [parsed, text]


def _leaves(tree: dict[str, Any], above: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, value in tree.items():
        if isinstance(value, dict) and value:
            yield from _leaves(value, (*above, key))
        else:
            yield (*above, key), value
