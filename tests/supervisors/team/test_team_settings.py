from dataclasses import replace

import pytest
from support.rig import MemoryConfig

from dsh_spotter.config.document import ConfigError
from dsh_spotter.supervisors.team import Team, configuration_of, effective_roles, preset_id


def load(**team):
    return MemoryConfig([Team], {"team": team}).section("team")


def test_the_five_roles_and_their_defaults():
    settings = load()
    roles = effective_roles(settings, "default").values()
    assert [(role.tool, role.read_only, role.effort, role.mcps) for role in roles] == [
        ("subagent_oracle", True, "max", ()),
        ("subagent_designer", False, "high", ()),
        ("subagent_fixer", False, "high", ()),
        ("subagent_explorer", True, "low", ()),
        ("subagent_librarian", True, "high", ("context7", "gh_grep")),
    ]
    assert (settings.enabled, settings.chosen, settings.wait_timeout_ms) == (False, "default", 1_800_000)
    assert {name: server.url for name, server in settings.mcp_servers.items()} == {
        "context7": "https://mcp.context7.com/mcp",
        "gh_grep": "https://mcp.grep.app",
    }


def test_a_role_is_overridden_key_by_key():
    stock = effective_roles(load(), "default")
    roles = effective_roles(load(roles={"oracle": {"temperature": 0, "readOnly": False}}), "default")
    assert roles == stock | {"oracle": replace(stock["oracle"], temperature=0, read_only=False)}


def test_configurations_take_nothing_from_one_another():
    settings = load(
        roles={"fixer": {"model": "a"}, "tester": {"prompt": "You write tests."}},
        configurations={"cheap": {"roles": {"fixer": {"effort": "low"}}}, "bare": None},
    )
    assert effective_roles(settings, "default")["tester"].prompt == "You write tests."
    assert effective_roles(settings, "bare") == effective_roles(load(), "default")
    cheap = effective_roles(settings, "cheap")
    assert (cheap["fixer"].model, cheap["fixer"].effort, "tester" in cheap) == (None, "low", False)


@pytest.mark.parametrize(
    ("servers", "given"), [({"docs": {"command": "serve"}}, ("docs",)), ({}, ()), ([], ())]
)
def test_the_users_servers_replace_the_default_ones(servers, given):
    assert effective_roles(load(mcpServers=servers), "default")["librarian"].mcps == given


@pytest.mark.parametrize("use", ["cheap", "Small change", "small CHANGE"])
def test_a_configuration_is_chosen_by_id_or_name(use):
    assert load(use=use, configurations={"cheap": {"name": "Small change"}}).chosen == "cheap"


def test_a_preset_names_its_configuration():
    assert preset_id("cheap") == "spotter-team-cheap"
    assert [configuration_of(p) for p in ("spotter-team-cheap", "standard", None)] == ["cheap", None, None]


@pytest.mark.parametrize(
    ("team", "key", "problem"),
    [
        ({"use": "x", "configurations": {"a": {"name": "Big"}}}, "use", "the choices are default, a (Big)"),
        ({"roles": {"oracel": {"model": "m"}}}, "roles.oracel", "did you mean oracle?"),
        ({"roles": {"result": {"prompt": "p"}}}, "roles.result", "subagent_result is another tool"),
        ({"roles": {"My Role": {"prompt": "p"}}}, "roles.My Role", "lower-case"),
        ({"roles": {"fixer": {"efort": "low"}}}, "roles.fixer.efort", "did you mean effort?"),
        ({"roles": {"fixer": {"effort": "very high"}}}, "roles.fixer.effort", "a level such as"),
        ({"roles": {"fixer": {"temperature": True}}}, "roles.fixer.temperature", "a number"),
        ({"roles": {"fixer": {"maxTokens": 0}}}, "roles.fixer.maxTokens", "greater than"),
        ({"roles": {"fixer": {"mcps": ["docs"]}}}, "roles.fixer.mcps", "which has context7, gh_grep"),
        ({"configurations": {"default": {}}}, "configurations.default", "pick another"),
        ({"configurations": {"a": {"name": "B"}, "b": {}}}, "configurations.a", "the configuration b"),
        ({"mcpServers": {"docs": {}}}, "mcpServers.docs", "either a url or a command"),
        ({"mcpServers": {"docs": {"url": "localhost"}}}, "mcpServers.docs.url", "http://"),
        ({"mcpServers": {"d": {"command": "c", "headers": {"a": "b"}}}}, "mcpServers.d.headers", "command"),
    ],
)
def test_a_bad_value_is_blamed_by_key(team, key, problem):
    with pytest.raises(ConfigError) as raised:
        load(**team)
    assert f": team.{key}: " in str(raised.value)
    assert problem in str(raised.value)
