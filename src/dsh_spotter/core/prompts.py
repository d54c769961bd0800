"""Prompts are Markdown files beside the code that uses them, with `$name` for a variable."""

from functools import cache
from importlib.resources import files
from string import Template


@cache
def _template(package: str, name: str) -> Template:
    return Template(files(package).joinpath(f"{name}.md").read_text(encoding="utf-8").strip())


def prompt(package: str | None, name: str, /, **variables: object) -> str:
    """Fill in the package's `NAME.md`. A variable with no value is an error."""
    return _template(str(package), name).substitute(variables)
