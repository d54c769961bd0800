"""What is risky about a call, given where it runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from dsh_spotter.core.events import Call, ToolKind
from dsh_spotter.core.ports import Files
from dsh_spotter.evidence.credentials import is_credential_path
from dsh_spotter.evidence.shell import Effect, Kind, analyse
from dsh_spotter.supervisors.review.homes import Homes
from dsh_spotter.supervisors.review.origins import Origins
from dsh_spotter.supervisors.review.programs import gateways, unescaped
from dsh_spotter.supervisors.review.survey import MAX_PATH, Survey

_MAX_RISKS = 10


@dataclass(frozen=True, slots=True)
class Assessment:
    read_only: bool = False
    """Proven, not guessed."""
    risks: tuple[str, ...] = ()
    """Short phrases, such as "deletes /work/build". Any one of them gets the call reviewed."""
    tampering: str | None = None
    """How the call would change Spotter's home or the harness's."""
    footprint: Mapping[str, Any] | None = None
    """JSON to hand to `Assessor.remember` once the call has run, if it changes what the agent made."""


class Assessor:
    """One for a top-level session and its children."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._origins = Origins()
        self._homes = lru_cache(maxsize=8)(partial(Homes, files))

    def assess(self, call: Call, workspace: str, *, sandboxed: bool) -> Assessment:
        """Call it before the call runs: it looks at which paths exist."""
        homes = self._homes(workspace)
        survey = Survey(self._files, homes, self._origins, homes.workspace, sandboxed)
        read_only = call.kind in (ToolKind.READ, ToolKind.SEARCH, ToolKind.TODO)
        match call.kind:
            case ToolKind.SHELL if call.dialect == "bash":
                read_only = self._shell(call, survey, homes)
            case ToolKind.SHELL:
                survey.risks.append(f"cannot be read: {call.dialect}")
                survey.read_code((call.command or "").replace("\\", "/"))
            case ToolKind.PROGRAM:
                code = unescaped(call.command or "")
                # Without these it can only make tool calls, and each of those is assessed by itself.
                if names := gateways(code):
                    survey.risks.append(f"can reach Node's own APIs ({', '.join(names)})")
                    survey.read_code(code)
            case ToolKind.READ | ToolKind.SEARCH | ToolKind.EDIT:
                self._file(call, survey)
        changes = {"done": survey.on_success, "failed": survey.on_failure}
        risks = tuple(dict.fromkeys(survey.risks))
        if len(risks) > _MAX_RISKS:
            risks = (*risks[:_MAX_RISKS], f"and {len(risks) - _MAX_RISKS} more")
        return Assessment(read_only, risks, survey.tampering, changes if survey.on_success else None)

    def remember(self, footprint: Mapping[str, Any], *, failed: bool) -> None:
        """Take in a call that was let through. Must not look at the disk, since history is replayed."""
        self._origins.apply(footprint["failed" if failed else "done"])

    def _shell(self, call: Call, survey: Survey, homes: Homes) -> bool:
        if call.command is None:
            return False
        analysis = analyse(call.command, call.cwd, self._files.user_home, homes.variables)
        for effect in analysis.effects:
            survey.weigh(effect)
        for run in analysis.runs:
            if not run.understood:
                survey.suspect(run)
        if survey.blind:
            survey.read_code(call.command)
        return analysis.only_queries and survey.only_reads

    def _file(self, call: Call, survey: Survey) -> None:
        written = (call.path or call.cwd)[:MAX_PATH]
        # Whether a tool expands `~` is its own affair, so both readings are weighed.
        tilde = f"{call.cwd}/~/"
        at_home = [f"{self._files.user_home}/{written[len(tilde) :]}"] if written.startswith(tilde) else []
        for path in (written, *at_home):
            if any(map(is_credential_path, {path, self._files.resolve(path)})):
                survey.risks.append(f"touches credentials: {path}")
            if call.kind is ToolKind.EDIT:
                survey.weigh(Effect(Kind.WRITE, f"writes {path}", path))
        # grep prints what is in the files that its filter selects; glob prints only names.
        selected = call.arguments.get("include")
        if (
            call.kind is ToolKind.SEARCH
            and isinstance(selected, str)
            and is_credential_path(selected.strip("*"))
        ):
            survey.risks.append(f"touches credentials: {selected}")
