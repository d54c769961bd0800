"""Spotter's agent presets exist only while it runs. dsh needs something under their ids afterwards."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dsh_spotter.hosts.dsh.install.patch import Patch, inserted, load
from dsh_spotter.hosts.dsh.install.profile import Profile
from dsh_spotter.hosts.dsh.launch import Dsh, HostError
from dsh_spotter.hosts.replay.lines import records
from dsh_spotter.supervisors.team.settings import configuration_of

_PRESET = "@deepseek-ai/dsh-agent-preset"
_REGISTRY = "agent-preset-registry"
_STAND_IN = "stand-in-for-"
_STANDARD = "standard"


def used_presets(profile: Profile) -> set[str]:
    """Those of Spotter's that a stored session started with or switched to."""
    match profile.entry("session-persistence-jsonl"):
        case {"config": {"root": str(root)}}:
            sessions = Path(root)
        case _:
            sessions = profile.home / "sessions"
    logs = [*sessions.glob("*/*/session*.jsonl"), *sessions.glob("*/*/session*.jsonl.zstd")]
    return {preset for log in logs for preset in _presets_in(log) if _is_ours(preset)}


def declared_presets(patch: Patch) -> set[str]:
    return {id for row in patch.rows for entry in inserted(row) if (id := _preset_of(entry))}


def clear_default(patch: Patch) -> None:
    """A default that names a missing preset keeps dsh from making any session."""
    found = patch.find(_REGISTRY)
    for index in found:
        row = patch.rows[index]
        config = row["config"] if isinstance(row.get("config"), dict) else {}
        if _is_ours(config.get("default")):
            patch.replace(index, "config", "default", word=_STANDARD)
        if not _is_ours(config.get("selectedDefault")):
            continue
        # dsh stores a choice as a row with the whole config. Without the choice that row says nothing.
        is_stock = config.get("default", _STANDARD) == _STANDARD and set(row) <= {"id", "name", "config"}
        if is_stock and len(found) == 1 and set(config) <= {"default", "selectedDefault"}:
            patch.remove(index)
        elif len(config) == 1:
            patch.remove(index, "config")
        else:
            patch.remove(index, "config", "selectedDefault")


def add_stand_ins(patch: Patch, presets: list[str], dsh: Dsh, profile: str) -> None:
    """Presets do not inherit, so each is a whole copy of `standard`."""
    entries = load(dsh.dump_config(profile), "dsh --dump-config")
    standard = next((entry for entry in entries if _preset_of(entry) == _STANDARD), None)
    if standard is None:
        raise HostError(
            f"The profile {profile} has no preset {_STANDARD} to stand in for Spotter's. "
            "Restore it, or give up the team's old sessions with --purge."
        )
    for preset in presets:
        config = {
            "id": preset,
            "name": f"Former Spotter team ({configuration_of(preset)})",
            "description": "A copy of the standard preset that keeps this team's old sessions resumable.",
            "plugins": standard["config"]["plugins"],
        }
        row = {"insert": [{"id": _STAND_IN + preset, "name": _PRESET, "config": config}]}
        patch.append(row, "left by `spotter uninstall`; `spotter uninstall --purge` removes it")


def stand_ins(patch: Patch) -> list[str]:
    """The ids of the presets that are stood in for."""
    ids = (str(entry.get("id")) for row in patch.rows for entry in inserted(row))
    return [id.removeprefix(_STAND_IN) for id in ids if id.startswith(_STAND_IN)]


def remove_stand_ins(patch: Patch) -> None:
    for preset in stand_ins(patch):
        id = _STAND_IN + preset
        for index, row in reversed(list(enumerate(patch.rows))):
            ids = [entry.get("id") for entry in inserted(row) or [row]]
            if ids == [id]:
                patch.remove(index)
            elif id in ids:
                patch.remove(index, "insert", ids.index(id))


def _is_ours(preset: object) -> bool:
    return isinstance(preset, str) and bool(configuration_of(preset))


def _preset_of(entry: dict[str, Any]) -> str | None:
    match entry:
        case {"name": name, "config": {"id": str(id)}} if name == _PRESET:
            return id
    return None


def _presets_in(log: Path) -> Iterator[str]:
    # A log that is damaged or still being written counts as far as it can be read.
    try:
        with log.open("rb") as file:
            for _, record in records(file, lambda damage: None):
                match record:
                    case {"agentPreset": str(preset)}:
                        yield preset
                    case {"type": "agent-preset/selected", "data": {"agentPreset": str(preset)}}:
                        yield preset
    except OSError as error:
        raise HostError(f"{log}: {error.strerror}. Its session may need a preset of Spotter's.") from None
