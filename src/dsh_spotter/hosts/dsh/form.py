"""The settings page's side of the config file: what it shows, and saving what the user changed."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic.alias_generators import to_camel

from dsh_spotter.config.document import ConfigError, Document
from dsh_spotter.config.edit import Change, StaleConfigError, edit, preview
from dsh_spotter.config.schema import Loaded, Schema
from dsh_spotter.supervisors.team import DEFAULT, Team, TeamSettings, effective_roles
from dsh_spotter.supervisors.team.settings import RoleSettings

Key = tuple[str, ...]

# This map is laid over its default. Written whole, it would name tools that the user never did.
_OVERLAY = ("autoReview", "toolsPolicy", "overrides")
_NEEDED = "is needed while the advisor is on"


def read_form(path: Path, schema: Schema) -> dict[str, Any]:
    """A file that does not load has no values to edit, only its `error`."""
    try:
        document = Document.read(path)
        loaded = schema.load(document)
    except ConfigError as error:
        return {"path": str(path), "error": str(error)}
    team = team_of(loaded)
    built_in = effective_roles(TeamSettings(), DEFAULT)
    return {
        "path": str(path),
        "revision": document.revision,
        "schema": schema.json_schema(),
        "values": schema.effective(loaded),
        "chosenTeam": team.chosen,
        "builtInRoles": {
            name: {to_camel(key): getattr(role, key) for key in RoleSettings.model_fields}
            for name, role in built_in.items()
        },
    }


def save_form(path: Path, schema: Schema, revision: str, values: Mapping[str, Any]) -> dict[str, Any]:
    """`values` are the form's, edited. Only the keys in which they differ from the file's are written."""
    try:
        document = Document.read(path)
        if document.revision != revision:
            return {"stale": True}
        loaded, written = schema.load(document), document.values()
        changes = [
            change
            for section in schema.sections
            # A supervisor that was installed after the page read the file is not in the form.
            if _at(values, section.key) is not None
            for change in _changes(
                section.key,
                loaded.settings[section.owner],
                _at(values, section.key),
                _at(written, section.key),
            )
        ]
        if any(key[0] == "advisor" for key, _ in changes) and (lacking := _lacking(values["advisor"])):
            # Whatever else is wrong is told now, and not at the next attempt.
            try:
                schema.load(Document.parse(path, preview(document, changes)))
            except ConfigError as error:
                lacking |= error.fields
            raise ConfigError("The advisor needs a provider and a model.", lacking)
        if changes:
            edit(path, schema, changes, revision)
    except StaleConfigError:
        return {"stale": True}
    except ConfigError as error:
        return {"error": str(error), "fields": error.fields}
    return {"saved": [".".join(key) for key, _ in changes]}


def team_of(loaded: Loaded) -> TeamSettings:
    team = loaded.settings[Team.name]
    assert isinstance(team, TeamSettings)
    return team


def _lacking(advisor: Mapping[str, Any]) -> dict[str, str]:
    # The file may say so, and the advisor then stays off; a form should not let it look switched on.
    missing = [key for key in ("provider", "model") if not str(advisor.get(key) or "").strip()]
    return {f"advisor.{key}": _NEEDED for key in missing if advisor.get("enabled")}


def _changes(key: Key, old: Any, new: Any, written: Any) -> Iterator[Change]:
    """The smallest edits that take the value in force to `new`, so that comments and defaults stay."""
    if key == _OVERLAY:
        written = written or {}
    if isinstance(old, BaseModel) and isinstance(new, dict):
        dumped = old.model_dump(mode="json")
        for name, field in type(old).model_fields.items():
            alias = field.alias or name
            if new.get(alias) != dumped[alias]:
                yield from _changes((*key, alias), getattr(old, name), new.get(alias), _at(written, [alias]))
    # A map or list that is not in the file yet goes in whole: a part would replace its default.
    elif isinstance(old, dict) and isinstance(new, dict) and isinstance(written, dict):
        for name in old | new:
            yield from _changes((*key, name), old.get(name), new.get(name), written.get(name))
    elif (
        isinstance(old, tuple)
        and isinstance(new, list)
        and isinstance(written, list)
        and len(new) == len(old)
    ):
        for index, trio in enumerate(zip(old, new, written, strict=True)):
            yield from _changes((*key, str(index)), *trio)
    elif new != old:
        yield key, _without_nulls(new)


def _at(tree: Any, key: Key | list[str]) -> Any:
    for part in key:
        tree = tree.get(part) if isinstance(tree, dict) else None
    return tree


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value
