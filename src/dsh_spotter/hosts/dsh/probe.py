"""Booting a host to ask it about itself. It starts no session and calls no model."""

import json
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dsh_spotter.core.events import Route
from dsh_spotter.core.models import ModelInfo, ProviderInfo
from dsh_spotter.hosts.dsh.install.profile import Profile
from dsh_spotter.hosts.dsh.launch import Dsh, HostError, Rows, check_bootable, command_line

PATIENCE_SECONDS = 90.0
_PLUGIN = Path(__file__).with_suffix(".mjs")
_LAST_WORDS = 12


@dataclass(frozen=True, slots=True)
class Answers:
    """Each question that the host could not answer raises `HostError` with the host's reason."""

    _by_question: Mapping[str, Mapping[str, Any]]
    stderr: str

    def catalogue(self) -> list[ProviderInfo]:
        """dsh lists no model of a provider whose credential it lacks."""
        return [
            ProviderInfo(
                provider["id"],
                provider["name"],
                tuple(ModelInfo(m["id"], m["name"], tuple(m["efforts"])) for m in provider["models"]),
            )
            for provider in self._value("catalogue")
        ]

    def default_route(self) -> Route:
        route = self._value("route")
        return Route(route["provider"], route["model"])

    def sandbox_mode(self) -> str:
        return str(self._value("sandbox"))

    def round_trip_ms(self) -> float:
        return float(self._value("bridge"))

    def _value(self, question: str) -> Any:
        answer = self._by_question[question]
        if "error" in answer:
            raise HostError(answer["error"])
        return answer["value"]


def ask_host(
    dsh: Dsh, environment: Mapping[str, str], profile: str, rows: Rows, patches: Sequence[Path] = ()
) -> Answers:
    check_bootable(dsh)
    own = Profile(dsh.home, profile)
    flags = ["--no-open", "--port", "0"] if own.is_web else []
    with tempfile.TemporaryDirectory(prefix="spotter-") as folder:
        file, errors = Path(folder, "answers.json"), Path(folder, "stderr")
        rows = [
            *rows,
            {"insert": [{"id": "spotter-probe", "name": str(_PLUGIN), "config": {"file": str(file)}}]},
        ]
        if own.is_headless:
            rows += [{"id": id, "disabled": True} for id in ("headless-startup", "headless-runner")]
        with (
            command_line(dsh, profile, rows, patches) as command,
            errors.open("wb") as stderr,
            # Standard input stays open, because the sdk and acp profiles end with it.
            subprocess.Popen(
                [*command, *flags],
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=stderr,
            ) as host,
        ):
            ending = _wait(host)
        said = "\n".join(_gist(errors.read_text(encoding="utf-8", errors="replace")))
        if not file.exists():
            raise HostError(f"dsh {ending}.\n{said}".strip())
        return Answers(json.loads(file.read_bytes()), said)


def _wait(host: "subprocess.Popen[bytes]") -> str:
    try:
        return f"exited with code {host.wait(PATIENCE_SECONDS)} before it was ready"
    except subprocess.TimeoutExpired:
        return f"was not ready after {PATIENCE_SECONDS:.0f} s"
    finally:
        host.kill()


def _gist(stderr: str) -> list[str]:
    """Without stack frames, and without the lines of a file that a parse error quotes."""
    lines = [line for line in stderr.splitlines() if line.strip(" -^") and not line[0].isspace()]
    return lines[-_LAST_WORDS:]
