"""Finding a dsh, checking that it is one we support, and the rows that mount Spotter for one launch."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version as installed_version
from pathlib import Path
from typing import Any

from dsh_spotter.config.home import Home
from dsh_spotter.core.events import Route

BUNDLE = Path(__file__).parent / "bundle"
PACKAGE = "dsh-spotter"
ROW = "spotter"
SUPPORTED = "0.2"
API_KEY_VARIABLE = "SPOTTER_API_KEY"
SANDBOX_FIX = (
    "Install bubblewrap (`apt install bubblewrap`, `dnf install bubblewrap`) and allow user namespaces."
    if sys.platform == "linux"
    else "It needs `sandbox-exec`, which does not work inside another sandbox."
)

Rows = list[dict[str, Any]]


class HostError(Exception):
    """The host cannot be used as asked. The message names the fix."""


@dataclass(frozen=True, slots=True)
class Dsh:
    command: tuple[str, ...]
    version: str
    home: Path

    def environment(self, spotter_home: Home) -> dict[str, str]:
        own = {"DSH_HOME": str(self.home), "SPOTTER_HOME": str(spotter_home.path)}
        # The endpoint row needs a key even where the server ignores it.
        return {API_KEY_VARIABLE: "none", **os.environ, **own}

    def dump_config(self, profile: str) -> str:
        """The profile's rows, composed without a boot. dsh first makes a shipped profile that is missing."""
        done = _run([*self.command, "--profile", profile, "--dump-config"], self.home)
        if done.returncode:
            said = re.search(r"dsh: .*", done.stderr)
            raise HostError(said[0] if said else f"dsh --dump-config exited with code {done.returncode}.")
        return done.stdout

    def has_spotter(self, profile: str) -> bool:
        try:
            manifest = json.loads((self.home / "profiles" / profile / "package.json").read_bytes())
            return PACKAGE in manifest["dsh"]["profile"]["bundles"]
        except (OSError, ValueError, LookupError, TypeError):
            return False


def host_home(default: Path | None = None) -> Path:
    """`DSH_HOME`, else the default given, else dsh's own."""
    chosen = os.environ.get("DSH_HOME", "").strip()
    return Path(chosen).expanduser().absolute() if chosen else default or Path.home() / ".dsh"


def find_dsh(home: Home, path: str | None = None) -> Dsh:
    """The dsh at `path`, or else the embedded one, as Spotter launches it. Nothing is booted."""
    return supported(locate(path, host_home(home.embedded_host)))


def users_dsh(path: str | None = None) -> Dsh:
    """The dsh that the user starts without Spotter's help, of whatever version."""
    return locate(path or shutil.which("dsh"), host_home())


def locate(path: str | None, home: Path) -> Dsh:
    if path is None:
        from deepseek_harness_runtime import resolve_bundled_launch_args

        try:
            command = tuple(resolve_bundled_launch_args())
        except (FileNotFoundError, ValueError) as error:
            raise HostError(f"The embedded dsh is not usable: {error}") from None
        return Dsh(command, installed_version("deepseek-harness-runtime-bin"), home)
    if not (found := shutil.which(path)):
        raise HostError(f"{path} is not a program that can be run.")
    command = (str(Path(found).absolute()),)
    return Dsh(command, _version_of(command), home)


def supported(dsh: Dsh) -> Dsh:
    if not dsh.version.startswith(f"{SUPPORTED}."):
        raise HostError(
            f"{dsh.command[0]} is dsh {dsh.version}, and Spotter supports dsh {SUPPORTED}.x. "
            "Upgrade it, or use the embedded host: `spotter run` and `spotter web` do."
        )
    return dsh


def check_bootable(dsh: Dsh) -> None:
    if (old := dsh.home / "settings.yaml").exists():
        raise HostError(
            f"{old} belongs to an older dsh, and dsh {SUPPORTED} would rename it on start. "
            "Unset DSH_HOME or point it at another folder. To upgrade that home for good, "
            "run `spotter config import` and then start dsh in it once yourself."
        )


def mount_rows(dsh: Dsh, profile: str, **options: Any) -> Rows:
    """The launched bridge takes the place of an installed one, which may be another version."""
    config = {"python": sys.executable, **options}
    rows: Rows = [{"id": ROW, "disabled": True}] if dsh.has_spotter(profile) else []
    return [*rows, {"insert": [{"id": "spotter-launch", "name": str(BUNDLE / "index.js"), "config": config}]}]


def model_rows(route: Route | None, base_url: str | None = None, others: Sequence[str] = ()) -> Rows:
    """With `base_url`, the route's provider is an OpenAI-compatible endpoint that also serves `others`."""
    if route is None:
        return []
    rows: Rows = [{"id": "agent-default-model", "config": {"provider": route.provider, "model": route.model}}]
    if base_url:
        models = [{"id": model} for model in dict.fromkeys([route.model, *others])]
        endpoint = {"api": "openai-completions", "baseURL": base_url, "apiKeyEnv": API_KEY_VARIABLE}
        rows.append(
            {"id": "llm-pi-ai", "config": {"providers": {route.provider: endpoint | {"models": models}}}}
        )
    return rows


@contextmanager
def command_line(
    dsh: Dsh, profile: str, rows: Sequence[Mapping[str, Any]], patches: Sequence[Path] = ()
) -> Iterator[list[str]]:
    """Our rows come last, so that no patch of the user's unmounts Spotter by accident."""
    with tempfile.TemporaryDirectory(prefix="spotter-") as folder:
        ours = Path(folder, "spotter.patch.yml")
        ours.write_text(json.dumps(rows), encoding="utf-8")
        flags = [word for patch in (*patches, ours) for word in ("--patch", str(patch.absolute()))]
        yield [*dsh.command, "--profile", profile, *flags]


def _version_of(command: tuple[str, ...]) -> str:
    # The PyPI launcher wants a home even for this; a scratch one keeps the user's untouched.
    with tempfile.TemporaryDirectory(prefix="spotter-") as scratch:
        printed = _run([*command, "--version"], Path(scratch)).stdout
    if found := re.search(r"\d+\.\d+\.\d+[\w.-]*", printed):
        return found[0]
    raise HostError(f"{command[0]} --version printed no version. Spotter supports dsh {SUPPORTED}.x.")


def _run(command: list[str], home: Path) -> "subprocess.CompletedProcess[str]":
    try:
        return subprocess.run(
            command,
            env={**os.environ, "DSH_HOME": str(home)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=30,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise HostError(f"{command[0]} {command[-1]} failed: {error}") from None
