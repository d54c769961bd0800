"""What a session fixes when it starts: its configuration and its set of role tools.

Roles are journalled as the user wrote them, so that a session outlives its configuration.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from dsh_spotter.core.prompts import prompt
from dsh_spotter.evidence.text import one_line
from dsh_spotter.supervisors.team.roles import Role, effective_roles, resolve
from dsh_spotter.supervisors.team.settings import BUILT_IN_ROLES, RoleSettings, TeamSettings

Written = Mapping[str, Any]
"""One role's keys, in the shape of the config file."""


def role_from(name: str, written: Written, settings: TeamSettings) -> Role:
    return resolve(name, RoleSettings.model_validate(written), settings)


@dataclass(frozen=True, slots=True)
class Lineup:
    configuration: str
    roles: Mapping[str, Written]
    """Those that were enabled at the start, as they were then."""

    @classmethod
    def pick(cls, settings: TeamSettings, configuration: str) -> Self:
        written = settings.written_roles(configuration)
        enabled = (name for name, role in effective_roles(settings, configuration).items() if role.enabled)
        return cls(configuration, {name: _plain(written.get(name)) for name in enabled})

    def current(self, name: str, settings: TeamSettings) -> Written | None:
        """The role as the next delegation gets it. None if it has been removed or disabled."""
        if self.configuration not in settings.names:
            return self.roles[name]
        written = settings.written_roles(self.configuration).get(name)
        gone = written.enabled is False if written else name not in BUILT_IN_ROLES
        return None if gone else _plain(written)

    def offered(self, settings: TeamSettings) -> list[Role]:
        return [role_from(name, written, settings) for name, written in self.roles.items()]

    def briefing(self, settings: TeamSettings) -> str:
        """The orchestrator's prompt section. No later change of the settings alters it."""
        roles = (f"- {role.tool}: {summary(role)}" for role in self.offered(settings))
        return prompt(__package__, "orchestrator", roles="\n".join(roles) or "(No role is enabled.)")


def summary(role: Role) -> str:
    return f"{one_line(role.description)} {'Read-only.' if role.read_only else 'Edits files.'}"


def _plain(written: RoleSettings | None) -> Written:
    return written.model_dump(mode="json", exclude_none=True) if written else {}
