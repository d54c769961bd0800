"""What the commands that start a host have in common."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import click

from dsh_spotter.app.registry import discover
from dsh_spotter.cli.terminal import say
from dsh_spotter.config.document import ConfigError, Document
from dsh_spotter.config.home import Home
from dsh_spotter.config.schema import Loaded
from dsh_spotter.core.events import Route
from dsh_spotter.hosts.dsh.launch import API_KEY_VARIABLE, Rows, model_rows


def _route(ctx: click.Context, param: click.Parameter, value: str | None) -> Route | None:
    if value is None:
        return None
    provider, _, model = value.partition("/")
    if not provider or not model:
        raise click.BadParameter("write it as PROVIDER/MODEL, such as deepseek-official/deepseek-v4-pro")
    return Route(provider, model)


model_option = click.option("--model", metavar="PROVIDER/MODEL", callback=_route, help="The model to use.")
base_url_option = click.option(
    "--base-url",
    metavar="URL",
    help=f"Serve --model from this OpenAI-compatible endpoint. A key, if needed, goes in {API_KEY_VARIABLE}.",
)
patch_option = click.option(
    "--patch",
    "patches",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A dsh patch file. Repeatable.",
)
dsh_option = click.option("--dsh", "dsh_path", metavar="PATH", help="Use this dsh, not the embedded one.")


def load_config(home: Home, overrides: Mapping[str, Any] | None = None, *, warn: bool = True) -> Loaded:
    loaded = discover().schema.load(Document.read(home.config), overrides)
    for warning in loaded.warnings if warn else ():
        say(f"Warning: {warning}", "yellow")
    return loaded


def create(home: Home) -> None:
    try:
        home.create()
    except OSError as error:
        raise ConfigError(
            f"{home.path}: {error.strerror}. Set SPOTTER_HOME to a folder you can write."
        ) from None


def rows_for(route: Route | None, base_url: str | None, loaded: Loaded) -> Rows:
    if base_url and route is None:
        raise click.UsageError("--base-url needs --model, such as --model ollama/qwen3-coder.")
    if base_url and not base_url.startswith(("http://", "https://")):
        raise click.UsageError("--base-url must start with http:// or https://.")
    # dsh refuses a model that an endpoint's row does not list, so list those that the config names.
    named = [model for settings in loaded.settings.values() for model in _models(settings.model_dump())]
    return model_rows(route, base_url, named)


def _models(node: Any) -> Iterator[str]:
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(value, dict | list | tuple):
            yield from _models(value)
        elif key in ("model", "reviewerModel") and isinstance(value, str) and value:
            yield value
