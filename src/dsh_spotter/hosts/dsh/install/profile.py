"""A profile's folder: its manifest, its patch file, and the lock that dsh holds while it writes them."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from dsh_spotter.config.home import write_atomically
from dsh_spotter.hosts.dsh.install.patch import Patch, read_text
from dsh_spotter.hosts.dsh.launch import HostError

PATCH_FILE = "cordis.patch.yml"
LOCK_WAIT_SECONDS = 10.0


@dataclass(frozen=True, slots=True)
class Profile:
    home: Path
    name: str

    def __post_init__(self) -> None:
        if self.name in ("", ".", "..", "node_modules") or "/" in self.name or "\\" in self.name:
            raise HostError(f"{self.name!r} is not a profile's name. Give a name such as web, not a path.")

    @classmethod
    def all_in(cls, home: Path) -> list[Self]:
        names = sorted(path.parent.name for path in home.glob("profiles/*/package.json"))
        return [cls(home, name) for name in names if name != "node_modules"]

    @property
    def folder(self) -> Path:
        return self.home / "profiles" / self.name

    @property
    def manifest_file(self) -> Path:
        return self.folder / "package.json"

    @property
    def exists(self) -> bool:
        return self.manifest_file.exists()

    @property
    def is_web(self) -> bool:
        return "@deepseek-ai/dsh-web-app" in self.bundles() if self.exists else self.name == "web"

    @property
    def is_headless(self) -> bool:
        return "@deepseek-ai/dsh-headless" in self.bundles() if self.exists else self.name == "headless"

    def require(self) -> None:
        if not self.exists:
            others = ", ".join(profile.name for profile in self.all_in(self.home)) or "none"
            raise HostError(
                f"There is no profile {self.name} in {self.home} (it has: {others}). "
                "Check --profile and DSH_HOME."
            )

    def manifest(self) -> dict[str, Any]:
        manifest = load_json(read_text(self.manifest_file) or "", self.manifest_file)
        match manifest:
            case {"dsh": {"profile": {"bundles": list()}}} if type(manifest.get("dependencies", {})) is dict:
                return dict(manifest)
        raise HostError(f"{self.manifest_file} is not a dsh profile's manifest: see its dsh.profile.bundles.")

    def bundles(self) -> list[str]:
        return list(self.manifest()["dsh"]["profile"]["bundles"])

    def patch(self) -> Patch:
        return Patch.read(self.folder / PATCH_FILE)

    def layers(self) -> tuple[Patch, Patch]:
        """The user's rows, in dsh's order: the profile's, then those for the whole home."""
        return self.patch(), Patch.read(self.home / PATCH_FILE)

    def entry(self, id: str) -> dict[str, Any]:
        """What the user's rows say of an entry."""
        own, shared = self.layers()
        return own.entry(id) | shared.entry(id)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """dsh's own protocol: a file that holds its writer's process id."""
        lock = self.folder / "package.json.lock"
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while True:
            try:
                with lock.open("x") as file:
                    file.write(f"{os.getpid()}\n")
                break
            except FileExistsError:
                if _has_exited(read_text(lock) or ""):
                    lock.unlink(missing_ok=True)
                elif time.monotonic() > deadline:
                    raise HostError(f"{self.folder} is being changed. If it is not, delete {lock}.") from None
                time.sleep(0.05)
        try:
            yield
        finally:
            lock.unlink(missing_ok=True)


def load_json(text: str, source: Path) -> Any:
    try:
        return json.loads(text.removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        raise HostError(f"{source}:{error.lineno}: not valid JSON: {error.msg}") from None
    except (ValueError, RecursionError):
        raise HostError(f"{source}: not readable as JSON") from None


def save(patch: Patch) -> bool:
    """Whether there was anything to write."""
    if changed := patch.text != Patch.read(patch.path).text:
        write_atomically(patch.path, patch.text)
    return changed


def _has_exited(holder: str) -> bool:
    try:
        os.kill(int(holder), 0)
    except (ValueError, OverflowError, OSError) as error:
        return isinstance(error, ProcessLookupError)
    return False
