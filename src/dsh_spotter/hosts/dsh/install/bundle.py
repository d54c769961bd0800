"""The copy of the bundle inside a profile, and the marker that says it is ours."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from dsh_spotter.hosts.dsh.install.profile import Profile
from dsh_spotter.hosts.dsh.launch import BUNDLE, PACKAGE

MARKER = "spotter-install.json"
DEPENDENCY = f"link:./local/{PACKAGE}"


class InstalledBundle:
    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.folder = profile.folder / "local" / PACKAGE
        self.link = profile.folder / "node_modules" / PACKAGE
        # Folders are filled and emptied under these names, so that dsh never sees half of one.
        self._draft = profile.folder / ".spotter-draft"
        self._bin = profile.folder / ".spotter-old"

    def marker(self) -> dict[str, str] | None:
        with suppress(OSError, ValueError):
            match marker := json.loads((self.folder / MARKER).read_bytes()):
                case {"version": str(), "python": str()}:
                    return dict(marker)
        return None

    def is_current(self) -> bool:
        wanted = _new_marker()
        return self.marker() == wanted and _digest(self.folder) == wanted["content"]

    def is_newer(self) -> bool:
        marker = self.marker()
        return marker is not None and _release(marker["version"]) > _release(version(PACKAGE))

    def why_not_ours(self) -> str | None:
        if os.path.lexists(self.folder):
            if _is_git_managed(self.folder):
                return f"{self.folder} is managed by git"
            if self.folder.is_symlink():
                return f"{self.folder} is a link to somewhere else"
            if self.marker() is None:
                return f"{self.folder} has no {MARKER}, so Spotter did not put it there"
        if os.path.lexists(self.link) and self.link.resolve() != self.folder.resolve():
            return f"{self.link} was installed by other means"
        return None

    def back_up(self, backups: Path) -> Path:
        backups.mkdir(mode=0o700, parents=True, exist_ok=True)
        name = f"{self.profile.name}-{time.strftime('%Y%m%d-%H%M%S')}-"
        backup = Path(tempfile.mkdtemp(dir=backups, prefix=name))
        return shutil.copytree(self.folder, backup, symlinks=True, dirs_exist_ok=True)

    def put(self) -> None:
        self.sweep()
        for name, content in _files(BUNDLE).items():
            (self._draft / name).parent.mkdir(parents=True, exist_ok=True)
            (self._draft / name).write_bytes(content)
        (self._draft / MARKER).write_text(json.dumps(_new_marker(), indent=2) + "\n", encoding="utf-8")
        self.folder.parent.mkdir(exist_ok=True)
        if self.folder.exists():
            self.folder.rename(self._bin)
        self._draft.rename(self.folder)
        self.sweep()

    def make_link(self) -> bool:
        if missing := not self.link.is_symlink():
            self.link.parent.mkdir(exist_ok=True)
            self.link.symlink_to(os.path.relpath(self.folder.resolve(), self.link.parent.resolve()))
        return missing

    def remove(self) -> bool:
        self.sweep()
        self.link.unlink(missing_ok=True)
        if present := self.folder.exists():
            self.folder.rename(self._bin)
            self.sweep()
        return present

    def sweep(self) -> None:
        for folder in (self._draft, self._bin):
            if folder.exists():
                shutil.rmtree(folder)


def _new_marker() -> dict[str, str]:
    # The bridge reads `python` from this file.
    return {"version": version(PACKAGE), "content": _digest(BUNDLE), "python": sys.executable}


def _files(folder: Path) -> dict[str, bytes]:
    paths = sorted(path for path in folder.rglob("*") if path.is_file() and path.name != MARKER)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _digest(folder: Path) -> str:
    sums = {name: hashlib.sha256(content).hexdigest() for name, content in _files(folder).items()}
    return hashlib.sha256(json.dumps(sums).encode()).hexdigest()


def _release(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)[:3]]


def _is_git_managed(folder: Path) -> bool:
    if (folder / ".git").exists():
        return True
    git = shutil.which("git")
    return bool(git and subprocess.run([git, "-C", str(folder), "ls-files"], capture_output=True).stdout)
