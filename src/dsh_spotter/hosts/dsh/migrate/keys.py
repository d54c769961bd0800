"""What each of the plugins' keys is called in Spotter. Whether its value will do is the schema's call."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dsh_spotter.hosts.dsh.migrate.sources import SLIM, Source
from dsh_spotter.supervisors.team.settings import BUILT_IN_ROLES, DEFAULT, TeamSettings

Key = tuple[str, ...]

NO_SUCH_SETTING = "Spotter has no such setting"
_SECTIONS = {"advisor": "advisor", "auto-review": "autoReview", "todo-freshness-guard": "todoGuard"}
_SHIPPED_PRESET = "my-dsh-normal"


@dataclass(frozen=True, slots=True)
class Setting:
    file: Path
    old: Key
    new: Key
    value: Any


@dataclass(frozen=True, slots=True)
class Left:
    """A key that is not carried over."""

    file: Path
    old: Key
    why: str


Found = Iterator[Setting | Left]


def translate(source: Source) -> Found:
    file, old = source.file, (source.plugin,)
    if source.disabled:
        # Carried over, its settings would switch the advisor on, or narrow what auto-review covers.
        yield Left(file, old, "the plugin is disabled; to carry its settings over, enable it first")
    elif not isinstance(source.config, dict | None):
        yield Left(file, old, "it is not a section of keys")
    elif source.plugin == SLIM:
        yield from _Slim(file, source.config or {}).translate()
    else:
        section = _SECTIONS[source.plugin]
        if section == "autoReview":
            # The plugin saw nothing but the host's approval requests.
            yield Setting(file, old, (section, "scope"), "approvals")
        for key, value in leaves(source.config or {}):
            yield Setting(file, (*old, *key), (section, *key), value)


def leaves(node: Any, above: Key = ()) -> Iterator[tuple[Key, Any]]:
    if isinstance(node, dict):
        for key, value in node.items():
            yield from leaves(value, (*above, str(key)))
    elif node is not None:
        yield above, node


class _Slim:
    """Each preset becomes a configuration. `roles`, then `advanced.roles`, lie on top of them all."""

    def __init__(self, file: Path, config: dict[str, Any]) -> None:
        self._file = file
        self._config = config
        chosen = config.get("preset")
        self._chosen = _SHIPPED_PRESET if chosen is None else str(chosen)
        presets = config.get("presets")
        self._presets = {str(name): roles for name, roles in presets.items()} if type(presets) is dict else {}

    def translate(self) -> Found:
        if self._chosen in self._presets:
            yield self._setting(("preset",), ("use",), _id_of(self._chosen))
        elif self._chosen != _SHIPPED_PRESET:
            yield self._left(("preset",), "there is no preset of that name")
        for name in dict.fromkeys([*self._presets, self._chosen]):
            id = _id_of(name) if name in self._presets else DEFAULT
            holder = () if id == DEFAULT else ("configurations", id)
            if holder:
                yield self._setting(("presets", name), (*holder, "name"), name)
            yield from self._roles(name, holder)
        yield from self._servers()
        for key, value in leaves(self._config):
            known = key[0] in ("presets", "roles", "mcpServers") or key[:2] == ("advanced", "roles")
            if key not in (("preset",), ("$schema",)) and value != [] and not (known and len(key) > 1):
                yield self._left(key, NO_SUCH_SETTING)

    def _roles(self, preset: str, holder: Key) -> Found:
        advanced = self._config.get("advanced")
        layers = {
            ("presets", preset): self._presets.get(preset),
            ("roles",): self._config.get("roles"),
            ("advanced", "roles"): advanced.get("roles") if isinstance(advanced, dict) else None,
        }
        merged: dict[Key, Setting] = {}
        for place, roles in layers.items():
            for key, value in leaves(roles):
                old = (*place, *key)
                if len(key) != 2:
                    yield self._left(old, NO_SUCH_SETTING)
                elif key[0] not in BUILT_IN_ROLES:
                    yield self._left(old, f"Spotter has no {key[0]} role")
                else:
                    # The plugin adds up what each layer denies.
                    below = merged[key].value if key[1] == "deny" and key in merged else None
                    if isinstance(below, list) and isinstance(value, list):
                        value = below + [tool for tool in value if tool not in below]
                    merged[key] = self._setting(old, (*holder, "roles", *key), value)
        yield from merged.values()

    def _servers(self) -> Found:
        servers = self._config.get("mcpServers")
        if not (isinstance(servers, dict) and servers):
            return
        # The plugin adds these to its two default servers. In Spotter they would replace them.
        for name, server in TeamSettings().mcp_servers.items():
            if name not in servers:
                yield self._setting(("mcpServers",), ("mcpServers", name, "url"), server.url)
        for key, value in leaves(servers, ("mcpServers",)):
            if key[2:] == ("transport",):
                yield self._left(key, "Spotter tells it from `url` or `command`")
            else:
                yield self._setting(key, key, value)

    def _setting(self, old: Key, new: Key, value: Any) -> Setting:
        return Setting(self._file, (SLIM, *old), ("team", *new), value)

    def _left(self, old: Key, why: str) -> Left:
        return Left(self._file, (SLIM, *old), why)


def _id_of(name: str) -> str:
    """The name if it will do as an id. Otherwise one that is its own, and the same on every import."""
    if re.fullmatch("[a-z0-9][a-z0-9_-]{0,63}", name):
        return name
    if name.casefold() == DEFAULT:
        return DEFAULT
    words = re.findall("[a-z0-9]+", name.lower()[:48]) or ["team"]
    return "-".join([*words, hashlib.sha256(name.encode(errors="replace")).hexdigest()[:6]])
