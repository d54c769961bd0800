"""What a config file may hold, and checking one against it."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from dsh_spotter.config.document import ConfigError, Document, Key
from dsh_spotter.core.settings import Settings

VERSION = 1


@dataclass(frozen=True, slots=True)
class Section:
    owner: str
    """The supervisor's name."""
    key: tuple[str, ...]
    """`("todoGuard",)`, or `("plugins", NAME)` for a third party's."""
    model: type[Settings]


@dataclass(frozen=True, slots=True)
class Loaded:
    settings: Mapping[str, Settings]
    """By supervisor name."""
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Schema:
    sections: Sequence[Section]
    missing: tuple[str, ...] = ()
    """Supervisors that are installed but did not load. One may be a gate, so no config is good enough."""

    def defaults(self) -> Loaded:
        return Loaded({section.owner: section.model() for section in self.sections})

    def load(self, document: Document, overrides: Mapping[str, Any] | None = None) -> Loaded:
        """Raises `ConfigError` with every problem found. `overrides` come from the command line."""
        if self.missing:
            raise ConfigError("\n".join(self.missing) + "\nRepair or uninstall its package.")
        values = document.values()
        problems = self._top_level_problems(values)
        plugins = values.get("plugins") if isinstance(values.get("plugins"), dict) else None
        settings = {}
        for section in self.sections:
            name = section.key[-1]
            given = (values if len(section.key) == 1 else plugins or {}).get(name)
            given = {} if given is None else given
            if isinstance(given, dict):
                given |= (overrides or {}).get(name, {})
            try:
                settings[section.owner] = section.model.model_validate(given)
            except ValidationError as error:
                problems += [_explain(section.key, detail) for detail in error.errors()]
        if problems:
            lines = [f"{_place(document, key)}: {_dotted(key)}: {text}" for key, text in problems]
            raise ConfigError("\n".join(lines), {_dotted(key): text for key, text in problems})

        installed = {section.key for section in self.sections}
        strangers = [key for name in plugins or () if (key := ("plugins", name)) not in installed]
        warning = "no installed supervisor has this name, so its settings do nothing"
        return Loaded(settings, tuple(f"{_place(document, k)}: {_dotted(k)}: {warning}" for k in strangers))

    def effective(self, loaded: Loaded) -> dict[str, Any]:
        """Every value in force, in the shape of the file."""
        tree: dict[str, Any] = {}
        for section in self.sections:
            holder = tree.setdefault("plugins", {}) if len(section.key) > 1 else tree
            holder[section.key[-1]] = loaded.settings[section.owner].model_dump(mode="json")
        return tree

    def json_schema(self) -> dict[str, Any]:
        definitions: dict[str, Any] = {}
        plugins: dict[str, Any] = {}
        properties: dict[str, Any] = {"version": {"const": VERSION}}
        for section in self.sections:
            template = f"#/$defs/{section.owner}.{{model}}"
            schema = section.model.model_json_schema(ref_template=template)
            definitions |= {f"{section.owner}.{name}": s for name, s in schema.pop("$defs", {}).items()}
            (plugins if len(section.key) > 1 else properties)[section.key[-1]] = schema
        return {
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "type": "object",
            "properties": properties | {"plugins": {"type": "object", "properties": plugins}},
            "additionalProperties": False,
            "$defs": definitions,
        }

    def _top_level_problems(self, values: Mapping[str, Any]) -> list[tuple[Key, str]]:
        known = {"version", "plugins", *(section.key[0] for section in self.sections)}
        problems: list[tuple[Key, str]] = []
        for name in values:
            if name not in known:
                problems.append(((name,), f"unknown key; did you mean {self._nearest(name, known)}?"))
        if values.get("version") not in (None, VERSION, str(VERSION)):
            text = f"this Spotter reads version {VERSION}; a later version needs a newer Spotter"
            problems.append((("version",), text))
        if not isinstance(values.get("plugins") or {}, dict):
            problems.append((("plugins",), "must be a section of `NAME:` entries"))
        return problems

    def _nearest(self, name: str, known: set[str]) -> str:
        # A key that lost its indentation is nearest to itself, inside its section.
        homes = [s for s in self.sections if name in (f.alias for f in s.model.model_fields.values())]
        if homes:
            return " or ".join(_dotted((*section.key, name)) for section in homes)
        return difflib.get_close_matches(name, sorted(known), n=1, cutoff=0)[0]


def _explain(section: Key, detail: Any) -> tuple[Key, str]:
    key = (*section, *detail["loc"])
    # A check that spans several keys says which one to blame, by its name or its path.
    if "key" in detail.get("ctx", {}):
        blamed = detail["ctx"]["key"]
        return (*key, *(blamed if isinstance(blamed, tuple) else [blamed])), detail["msg"]
    if detail["type"] == "model_type":
        return key, "must be a section of `key: value` lines"
    if detail["type"] == "tuple_type":
        return key, "must be a list, such as [a, b]"
    return key, detail["msg"].removeprefix("Value error, ").replace("Input should", "must", 1)


def _place(document: Document, key: Key) -> str:
    line = document.line(key)
    return f"{document.path}:{line}" if line else str(document.path)


def _dotted(key: Key) -> str:
    return ".".join(map(str, key))
