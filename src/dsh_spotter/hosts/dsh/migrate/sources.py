"""Where the four plugins keep their settings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dsh_spotter.hosts.dsh.install.patch import Patch, load, read_text
from dsh_spotter.hosts.dsh.install.profile import PATCH_FILE, Profile, load_json
from dsh_spotter.hosts.dsh.launch import HostError

SLIM = "oh-my-dsh-slim"
_SECTIONS = ("advisor", SLIM)
_ROWS = ("advisor", "auto-review", "todo-freshness-guard", SLIM)
_MODEL_ROWS = ("llm-deepseek", "llm-pi-ai", "agent-default-model")
# dsh's own Auto review has the same row id as the plugin.
_OTHER_AUTO_REVIEW = "@deepseek-ai/dsh-experimental-auto-review"


@dataclass(frozen=True, slots=True)
class Source:
    file: Path
    plugin: str
    """The id of its row or section."""
    config: Any
    disabled: bool = False


@dataclass(frozen=True, slots=True)
class OldHome:
    sources: Sequence[Source]
    """Weakest first."""
    model_rows: dict[str, Any]
    """The configs of the rows that decide which models the host lists, by id."""
    unread: Sequence[Path]
    """Team configurations that were saved as agent presets of their own."""


def read_home(home: Path, profile: str | None = None) -> OldHome:
    found = list(_everything(home, profile))
    rows = {s.plugin: s.config for s in found if s.plugin in _MODEL_ROWS and isinstance(s.config, dict)}
    sources = [source for source in found if source.plugin not in _MODEL_ROWS]
    return OldHome(sources, rows, sorted(home.glob(".agent-presets/*/profile.json")))


def _everything(home: Path, only: str | None) -> Iterator[Source]:
    if only is not None:
        Profile(home, only).require()
    if (text := read_text(file := home / f"{SLIM}.json")) and text.strip("\ufeff \t\r\n"):
        yield Source(file, SLIM, load_json(text, file))
    # dsh 0.2 copied this file into rows and then edited those. Before that, the file overruled them.
    yield from _sections(home / "settings.yaml.imported")
    names = sorted(path.parent.name for path in home.glob(f"profiles/*/{PATCH_FILE}"))
    for name in [only] if only else sorted(names, key=lambda name: name == "web"):
        yield from _rows(home / "profiles" / name / PATCH_FILE)
    yield from _rows(home / PATCH_FILE)
    yield from _sections(home / "settings.yaml")


def _sections(file: Path) -> Iterator[Source]:
    sections = load(read_text(file) or "", file)
    if not isinstance(sections, dict | None):
        raise HostError(f"{file}:1: expected sections such as `advisor:`, with a colon after each key")
    for name, config in (sections or {}).items():
        if name in (*_SECTIONS, *_MODEL_ROWS):
            yield Source(file, name, config)


def _rows(file: Path) -> Iterator[Source]:
    if load(text := read_text(file) or "", file) is None:
        return
    patch = Patch(file, text)
    for id in (*_ROWS, *_MODEL_ROWS):
        if (entry := patch.entry(id)) and entry.get("name") != _OTHER_AUTO_REVIEW:
            yield Source(file, id, entry.get("config"), entry.get("disabled") is True)
