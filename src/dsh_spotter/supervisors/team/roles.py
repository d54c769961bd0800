"""The built-in roles, and what a configuration makes of them."""

from dataclasses import dataclass, replace

from dsh_spotter.core.prompts import prompt
from dsh_spotter.supervisors.team.settings import RoleSettings, TeamSettings

# Not an excerpt of its persona: the orchestrator would read "You are…" as said of itself.
_UNDESCRIBED = "A specialist that the user added for the work that its name suggests."

# What it is for, whether it is read-only, and its effort.
_BUILT_IN = {
    "oracle": ("Architecture decisions, bugs that resist a first fix, and code review.", True, "max"),
    "designer": ("User interfaces: layout, styling, interaction and visual polish.", False, "high"),
    "fixer": ("A bounded code change that you can specify completely.", False, "high"),
    "explorer": ("A fast survey of the code: where things are and how they connect.", True, "low"),
    "librarian": ("Outside research: documentation, library behaviour and public examples.", True, "high"),
}


@dataclass(frozen=True, slots=True)
class Role:
    """A role with every key settled. None leaves the choice to the session or the provider."""

    name: str
    description: str
    prompt: str
    enabled: bool = True
    read_only: bool = False
    provider: str | None = None
    model: str | None = None
    effort: str | None = None
    effort_is_default: bool = True
    """A default effort gives way to a model that lacks it. The user's does not."""
    temperature: float | None = None
    max_tokens: int | None = None
    deny: tuple[str, ...] = ()
    mcps: tuple[str, ...] = ()

    @property
    def tool(self) -> str:
        return f"subagent_{self.name}"


def effective_roles(settings: TeamSettings, configuration: str) -> dict[str, Role]:
    """A configuration's roles, disabled ones included. Raises `KeyError` for an unknown id."""
    written = settings.written_roles(configuration)
    names = dict.fromkeys([*_BUILT_IN, *written])
    return {name: resolve(name, written.get(name) or RoleSettings(), settings) for name in names}


def resolve(name: str, written: RoleSettings, settings: TeamSettings) -> Role:
    if name in _BUILT_IN:
        description, read_only, effort = _BUILT_IN[name]
        servers = tuple(settings.mcp_servers) if name == "librarian" else ()
        role = Role(
            name, description, prompt(__package__, name), True, read_only, effort=effort, mcps=servers
        )
    else:
        role = Role(name, _UNDESCRIBED, "")
    changes = {key: value for key, value in written if value is not None}
    return replace(role, **changes, effort_is_default=written.effort is None)
