"""Install and uninstall. Each step is atomic and can be repeated, and the profile boots between any two.

Every edit is worked out before the first is written, so a file that cannot be read changes nothing.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from dsh_spotter.config.home import Home, write_atomically
from dsh_spotter.hosts.dsh.install import presets
from dsh_spotter.hosts.dsh.install.bundle import DEPENDENCY, InstalledBundle
from dsh_spotter.hosts.dsh.install.patch import NO_ROWS, Patch, load, read_text
from dsh_spotter.hosts.dsh.install.profile import PATCH_FILE, Profile, load_json, save
from dsh_spotter.hosts.dsh.launch import PACKAGE, ROW, Dsh, HostError
from dsh_spotter.hosts.dsh.web import REPAIR

UNDO_FILE = ".spotter-undo.json"
"""What the profile was like. It is written first and deleted last."""
_ADDED = "added by `spotter install`"
# pnpm may drop the `./` when it rewrites the manifest.
_OUR_DEPENDENCY = (None, DEPENDENCY, DEPENDENCY.replace("./", ""))
_FOLDERS = ("local", "node_modules")


class LeftAlone(Exception):
    """Nothing was changed. The message says why."""


@dataclass(slots=True)
class Outcome:
    changed: bool = False
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def install(dsh: Dsh, profile: Profile, home: Home) -> Outcome:
    if not profile.exists:
        with suppress(HostError):  # dsh can make only the profiles that it ships
            dsh.dump_config(profile.name)
    outcome = Outcome()
    with _editing(profile) as bundle:
        if bundle.is_newer():
            raise LeftAlone(f"{bundle.folder} is from a newer Spotter; to go back, uninstall it first")
        manifest, patch = _mounted(profile.manifest()), profile.patch()
        presets.remove_stand_ins(patch)
        if profile.is_web:
            _add_repair(patch)
        if profile.entry(ROW).get("disabled"):
            outcome.warnings.append(f"A patch row disables `{ROW}`. Remove that row to be supervised.")

        _remember(profile)
        if not bundle.is_current():
            if bundle.folder.exists():
                outcome.notes.append(f"The previous copy is in {bundle.back_up(home.path / 'backups')}.")
            bundle.put()
            outcome.changed = True
        bundle.sweep()
        outcome.changed |= bundle.make_link()
        outcome.changed |= save(patch)
        outcome.changed |= _save_manifest(profile, manifest)
    return outcome


def uninstall(profile: Profile, find_dsh: Callable[[], Dsh], *, purge: bool = False) -> Outcome:
    """A host is needed only to copy its standard preset."""
    outcome = Outcome()
    with _editing(profile) as bundle:
        before = _recall(profile)
        original = before.get("manifest")
        manifest = _unmounted(profile.manifest(), original and load_json(original, profile.manifest_file))
        cleared, shared = profile.layers()
        if profile.is_web:
            presets.clear_default(cleared)
            presets.clear_default(shared)
        patch = Patch(cleared.path, cleared.text)
        _remove_repair(patch)
        # The Plugins page writes such a row. One from before the install is the user's own.
        if not before.get("had_row", True):
            for index in patch.find(ROW):
                patch.remove(index)
        if purge:
            presets.remove_stand_ins(patch)
        elif profile.is_web:
            declared = presets.declared_presets(patch) | presets.declared_presets(shared)
            if missing := sorted(presets.used_presets(profile) - declared):
                presets.add_stand_ins(patch, missing, find_dsh(), profile.name)
        if kept := presets.stand_ins(patch):
            outcome.notes.append(
                f"Copies of the standard preset keep the sessions of {', '.join(kept)} resumable. "
                "--purge removes them."
            )

        outcome.changed |= save(cleared) | save(shared)
        outcome.changed |= _save_manifest(profile, manifest, original)
        outcome.changed |= save(patch)
        outcome.changed |= bundle.remove()
        _tidy(profile, before.get("absent", []), patch)
    return outcome


@contextmanager
def _editing(profile: Profile) -> Iterator[InstalledBundle]:
    profile.require()
    try:
        with profile.locked():
            bundle = InstalledBundle(profile)
            if reason := bundle.why_not_ours():
                raise LeftAlone(reason)
            if (source := profile.manifest().get("dependencies", {}).get(PACKAGE)) not in _OUR_DEPENDENCY:
                raise LeftAlone(f"{profile.manifest_file} takes {PACKAGE} from {source}")
            yield bundle
    except OSError as error:
        place = error.filename or profile.folder
        raise HostError(f"{place}: {error.strerror or error}. Fix that and run this again.") from None


def _mounted(manifest: dict[str, Any]) -> dict[str, Any]:
    # dsh runs a bundle that is not a dependency, but its Plugins page does not list it.
    manifest.setdefault("dependencies", {}).setdefault(PACKAGE, DEPENDENCY)
    if PACKAGE not in (bundles := manifest["dsh"]["profile"]["bundles"]):
        bundles.append(PACKAGE)
    return manifest


def _unmounted(manifest: dict[str, Any], original: Any) -> dict[str, Any]:
    manifest.get("dependencies", {}).pop(PACKAGE, None)
    if manifest.get("dependencies") == {} and original and "dependencies" not in original:
        del manifest["dependencies"]
    settings = manifest["dsh"]["profile"]
    settings["bundles"] = [name for name in settings["bundles"] if name != PACKAGE]
    return manifest


def _save_manifest(profile: Profile, manifest: dict[str, Any], original: str | None = None) -> bool:
    if manifest == profile.manifest():
        return False
    if original and load_json(original, profile.manifest_file) == manifest:
        write_atomically(profile.manifest_file, original)
    else:
        write_atomically(profile.manifest_file, json.dumps(manifest, indent=2, ensure_ascii=False) + "\n")
    return True


def _add_repair(patch: Patch) -> None:
    for row in load(REPAIR, "the web repair"):
        if patch.entry(row["id"]).get("disabled") != row["disabled"]:
            _remove_repair(patch, row["id"])
            # The user's own word on the entry stands, be it their own repair.
            if "disabled" not in patch.entry(row["id"]):
                patch.append(row, _ADDED)


def _remove_repair(patch: Patch, id: str | None = None) -> None:
    for index, row in reversed(list(enumerate(patch.rows))):
        if "disabled" not in row or id not in (None, row.get("id")) or _ADDED not in patch.source(index):
            continue
        if set(row) <= {"id", "name", "disabled"}:
            patch.remove(index)
        else:
            # The web UI saves a setting into the entry's last row, whoever wrote it.
            patch.remove(index, "disabled")
            patch.uncomment(index, _ADDED)


def _remember(profile: Profile) -> None:
    if not (file := profile.folder / UNDO_FILE).exists():
        absent = [name for name in (*_FOLDERS, PATCH_FILE) if not (profile.folder / name).exists()]
        before = {"manifest": read_text(profile.manifest_file), "absent": absent}
        write_atomically(file, json.dumps(before | {"had_row": bool(profile.patch().find(ROW))}))


def _recall(profile: Profile) -> dict[str, Any]:
    file = profile.folder / UNDO_FILE
    return dict(load_json(read_text(file) or "{}", file))


def _tidy(profile: Profile, absent: list[str], patch: Patch) -> None:
    for folder in (profile.folder / name for name in _FOLDERS if name in absent):
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()
    if PATCH_FILE in absent and patch.text == NO_ROWS:
        patch.path.unlink(missing_ok=True)
    (profile.folder / UNDO_FILE).unlink(missing_ok=True)
