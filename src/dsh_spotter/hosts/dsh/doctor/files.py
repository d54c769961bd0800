"""The checks that read files and start nothing."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from dsh_spotter.config.home import Home
from dsh_spotter.core.ports import JournalError
from dsh_spotter.hosts.dsh.doctor.findings import Finding
from dsh_spotter.hosts.dsh.install.bundle import InstalledBundle
from dsh_spotter.hosts.dsh.install.patch import inserted
from dsh_spotter.hosts.dsh.install.profile import Profile
from dsh_spotter.hosts.dsh.launch import PACKAGE, ROW, HostError
from dsh_spotter.journal.store import DamagedJournalError, Store

# The section that takes over, by the package's name without its scope.
_REPLACED = {
    "dsh-advisor": "advisor",
    "dsh-auto-review": "autoReview",
    "dsh-experimental-auto-review": "autoReview",
    "dsh-todo-freshness-guard": "todoGuard",
    "oh-my-dsh-slim": "team",
}


def check_journal(home: Home) -> Finding:
    nearest = next(path for path in (home.journal, *home.journal.parents) if path.exists())
    if not os.access(nearest, os.W_OK) or (nearest != home.journal and not nearest.is_dir()):
        fix = "Make it a writable folder, or point SPOTTER_HOME at one."
        return Finding("journal", "fail", f"{nearest} cannot be written to", fix)
    if not home.journal.exists():
        return Finding("journal", "ok", f"{home.journal} will be made by the first session")
    try:
        with closing(Store(home.journal)) as store, store.connection() as db:
            if (verdict := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise DamagedJournalError(f"{home.journal}: {verdict}")
            db.execute("BEGIN IMMEDIATE")
            (count,) = db.execute("SELECT count(*) FROM rows").fetchone()
    except DamagedJournalError as error:
        return Finding("journal", "fail", str(error), "Move the file away. Spotter then starts a new one.")
    except JournalError as error:
        fix = "End any program that holds the file, and check its permissions and the free space."
        return Finding("journal", "fail", str(error), fix)
    return Finding("journal", "ok", f"{home.journal} is sound, with {count:,} rows")


def check_profiles(homes: Sequence[Path]) -> Iterator[Finding]:
    replaced: list[Finding] = []
    for home in homes:
        for profile in Profile.all_in(home):
            try:
                yield from _installation(profile)
                replaced += _replaced_plugins(profile)
            except (HostError, OSError) as error:
                yield Finding(
                    "profile", "warn", str(error), "Correct the file: dsh cannot start this profile."
                )
        if (preset := home / ".agent-presets" / "oh-my-dsh-slim").is_dir():
            fix = "Run `spotter config import`, then delete the folder."
            replaced.append(Finding("plugins", "warn", f"{preset} does the job of Spotter's team", fix))
    yield from replaced or [Finding("plugins", "ok", "none that Spotter replaces")]


def _installation(profile: Profile) -> Iterator[Finding]:
    bundle, listed = InstalledBundle(profile), PACKAGE in profile.bundles()
    marker, where = bundle.marker(), profile.folder
    again = f"Run `spotter install --profile {profile.name}`."
    if not listed:
        if marker:
            yield Finding("install", "warn", f"Spotter is switched off in {where}", again)
    elif not (bundle.link / "package.json").exists():
        yield Finding("install", "fail", f"{where} lists Spotter, but its files are missing", again)
    elif marker and not os.access(marker["python"], os.X_OK):
        yield Finding("install", "fail", f"{where} starts {marker['python']}, which is gone", again)
    elif profile.entry(ROW).get("disabled"):
        fix = f"Remove the row `{ROW}` from the profile's or the home's cordis.patch.yml."
        yield Finding("install", "warn", f"a patch row disables Spotter in {where}", fix)
    elif reason := bundle.why_not_ours():
        yield Finding("install", "warn", reason, "Keep that copy up to date yourself, or remove it. " + again)
    elif bundle.is_newer():
        yield Finding("install", "warn", f"{where} holds a newer Spotter than this", "Upgrade this one.")
    elif not bundle.is_current():
        yield Finding("install", "warn", f"the copy in {where} is not this Spotter's", again)
    else:
        yield Finding("install", "ok", f"{where} is up to date")


def _replaced_plugins(profile: Profile) -> Iterator[Finding]:
    def finding(package: object, removal: str) -> Iterator[Finding]:
        if section := _REPLACED.get(str(package).rpartition("/")[2]):
            text = f"{package} in {profile.folder} does the job of Spotter's {section}"
            yield Finding("plugins", "warn", text, f"Run `spotter config import`, then {removal}.")

    for package in profile.bundles():
        yield from finding(package, f"take it out of dsh.profile.bundles in {profile.manifest_file}")
    for patch in profile.layers():
        for entry in (entry for row in patch.rows for entry in inserted(row)):
            if (entry | profile.entry(str(entry.get("id")))).get("disabled") is not True:
                yield from finding(entry.get("name"), f"remove its row from {patch.path}")
