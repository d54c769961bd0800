"""The `team` section, as the user writes it. `roles.py` lays it over the built-in roles."""

import difflib
import re
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator
from pydantic_core import PydanticCustomError

from dsh_spotter.core.settings import Count, Positive, Settings

DEFAULT = "default"
"""The id of the configuration in `team.roles`."""
BUILT_IN_ROLES = ("oracle", "designer", "fixer", "explorer", "librarian")
_PRESET_PREFIX = "spotter-team-"
_TAKEN_NAMES = ("result", "fork")


def preset_id(configuration: str) -> str:
    """The id of the harness's agent preset that starts a session with this configuration."""
    return _PRESET_PREFIX + configuration


def configuration_of(preset: str | None) -> str | None:
    """The configuration id that a preset names, whether or not it still exists."""
    return preset.removeprefix(_PRESET_PREFIX) if preset and preset.startswith(_PRESET_PREFIX) else None


def _shaped(pattern: str, wording: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value, re.DOTALL):
            raise ValueError(f"must be {wording}")
        return value

    return AfterValidator(check)


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number, not true or false")
    return value


def _blame(key: str, problem: str) -> PydanticCustomError:
    return PydanticCustomError("team", "{problem}", {"key": key, "problem": problem})


def _check_names(names: Mapping[str, Any], pattern: str, wording: str) -> None:
    for name in names:
        if not re.fullmatch(pattern, name):
            raise _blame(name, f"must be {wording}")


Text = Annotated[str, _shaped(r".*\S.*", "some text")]
Word = Annotated[str, _shaped(r"\S+", "one word, with no spaces")]
Effort = Annotated[str, _shaped(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", "a level such as low, high, off or none")]
Temperature = Annotated[float, Field(ge=0, le=2), BeforeValidator(_number)]
Url = Annotated[str, _shaped(r"https?://[^\s/]\S*", "an http:// or https:// address")]


class McpServer(Settings):
    """An MCP server, reached at a `url` or started as a `command`."""

    url: Url | None = None
    """The address of a streamable HTTP server."""
    headers: dict[str, str] = Field(default={})
    """HTTP headers to send to `url`."""
    command: Text | None = None
    """The program of a server that speaks on standard input and output. It runs outside the sandbox."""
    args: tuple[str, ...] = ()
    """The arguments of `command`."""
    env: dict[str, str] = Field(default={})
    """Extra environment variables for `command`."""

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        if bool(self.url) == bool(self.command):
            raise ValueError("must have either a url or a command")
        for key in ("args", "env") if self.url else ("headers",):
            if getattr(self, key):
                raise _blame(key, f"does not go with {'url' if self.url else 'command'}")
        return self


class RoleSettings(Settings):
    """Changes to the built-in role of this name, or a role of your own. A key left out keeps its default."""

    enabled: bool | None = None
    """Whether the agent may delegate to the role."""
    provider: Word | None = None
    """The model's provider. The session's unless set."""
    model: Word | None = None
    """The model. The session's unless set, except that the oracle takes deepseek-v4-pro on DeepSeek."""
    effort: Effort | None = None
    """A reasoning level that the model declares; `off` turns reasoning off, `none` omits the parameter."""
    temperature: Temperature | None = None
    """The sampling temperature. The provider's unless set."""
    max_tokens: Positive | None = None
    """The most tokens that one reply may take."""
    deny: tuple[Word, ...] | None = None
    """Tools that the role may not use."""
    mcps: tuple[Word, ...] | None = None
    """Which of `team.mcpServers` the role gets. By default the librarian gets all, and others none."""
    read_only: bool | None = None
    """Whether the role runs in the read-only sandbox."""
    prompt: Text | None = None
    """The role's persona. It replaces the built-in one, and a role of your own needs it."""
    description: Text | None = None
    """One line that tells the agent when to use the role."""


def _check_roles(roles: dict[str, RoleSettings]) -> dict[str, RoleSettings]:
    _check_names(roles, "[a-z][a-z0-9_-]{0,39}", "a name of lower-case letters, digits, _ and -")
    for name, role in roles.items():
        if name in _TAKEN_NAMES:
            raise _blame(name, f"cannot be a role, because subagent_{name} is another tool")
        if name not in BUILT_IN_ROLES and role.prompt is None:
            (nearest,) = difflib.get_close_matches(name, BUILT_IN_ROLES, n=1, cutoff=0)
            raise _blame(name, f"a role of your own needs a prompt; or did you mean {nearest}?")
    return roles


def _check_servers(servers: dict[str, McpServer]) -> dict[str, McpServer]:
    _check_names(servers, "[A-Za-z0-9_-]{1,32}", "a name of up to 32 letters, digits, _ and -")
    return servers


def _bare_entries(entries: Any) -> Any:
    """`NAME:` with nothing under it is an entry with no keys, and `[]` is no entries."""
    if isinstance(entries, dict):
        return {name: {} if entry is None else entry for name, entry in entries.items()}
    return {} if entries == [] else entries


Roles = Annotated[dict[str, RoleSettings], BeforeValidator(_bare_entries), AfterValidator(_check_roles)]


class Configuration(Settings):
    """A named team. It starts from the built-in roles, and takes nothing from `team.roles` or any other."""

    name: Text | None = None
    """The name shown in lists. The id unless set."""
    roles: Roles = Field(default={})
    """Its roles, by name."""


def _check_ids(configurations: dict[str, Configuration]) -> dict[str, Configuration]:
    _check_names(configurations, "[a-z0-9][a-z0-9_-]{0,63}", "an id of lower-case letters, digits, _ and -")
    if DEFAULT in configurations:
        raise _blame(DEFAULT, "is the id of the configuration in team.roles; pick another")
    # `use` takes an id or a name, so no word may stand for two configurations.
    owners = {id: id for id in (DEFAULT, *configurations)}
    for id, configuration in configurations.items():
        if (owner := owners.setdefault((configuration.name or id).casefold(), id)) != id:
            raise _blame(id, f"its name already stands for the configuration {owner}")
    return configurations


class TeamSettings(Settings):
    """Gives the agent specialists to delegate to, and holds its answer until they have finished."""

    enabled: bool = False
    """Whether new sessions get the team."""
    use: str = DEFAULT
    """The id or name of the configuration that new sessions get."""
    wait_timeout_ms: Count = 30 * 60 * 1000
    """How long a finish is held for unsettled children. 0 never holds it."""
    mcp_servers: Annotated[
        dict[str, McpServer], BeforeValidator(_bare_entries), AfterValidator(_check_servers)
    ] = Field(
        default={
            "context7": McpServer(url="https://mcp.context7.com/mcp"),
            "gh_grep": McpServer(url="https://mcp.grep.app"),
        }
    )
    """The MCP servers that roles can be given, by name. Setting it replaces the default ones."""
    roles: Roles = Field(default={})
    """The roles of the configuration `default`, by name."""
    configurations: Annotated[
        dict[str, Configuration], BeforeValidator(_bare_entries), AfterValidator(_check_ids)
    ] = Field(default={})
    """More teams, by id."""

    @property
    def names(self) -> dict[str, str]:
        """Every configuration's display name, by id, with `default` first."""
        return {DEFAULT: "Default"} | {id: entry.name or id for id, entry in self.configurations.items()}

    @property
    def chosen(self) -> str:
        """The id of the configuration that `use` names."""
        wanted = self.use.casefold()
        for id, name in self.names.items():
            if wanted in (id, name.casefold()):
                return id
        choices = ", ".join(
            id if name.casefold() == id else f"{id} ({name})" for id, name in self.names.items()
        )
        raise _blame("use", f"there is no configuration {self.use!r}; the choices are {choices}")

    def written_roles(self, configuration: str) -> Mapping[str, RoleSettings]:
        """Raises `KeyError` for an unknown id."""
        return self.roles if configuration == DEFAULT else self.configurations[configuration].roles

    @model_validator(mode="after")
    def _references_resolve(self) -> Self:
        _ = self.chosen
        for id in self.names:
            for name, role in self.written_roles(id).items():
                if unknown := [server for server in role.mcps or () if server not in self.mcp_servers]:
                    holder = () if id == DEFAULT else ("configurations", id)
                    known = ", ".join(self.mcp_servers) or "none"
                    problem = f"{unknown[0]} is not in team.mcpServers, which has {known}"
                    key = (*holder, "roles", name, "mcps")
                    raise PydanticCustomError("team", "{problem}", {"key": key, "problem": problem})
        return self
