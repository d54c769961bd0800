import pytest
from support.rig import ESCALATE, TOOLS
from support.team import LOCAL, Lead, begun

from dsh_spotter.core import events as ev
from dsh_spotter.core.children import ChildError
from dsh_spotter.core.supervisor import UsageError
from dsh_spotter.hosts.dsh.translate import tools_event

BUILT_IN = ["oracle", "designer", "fixer", "explorer", "librarian"]
SECRET = "ghp_" + "a1B2" * 9


async def test_a_session_without_the_team_is_left_as_it_was():
    lead = await begun(enabled=False)
    await lead.children.activate("stock")
    assert await lead.set_up() is None
    assert "stripped" not in (await lead.bash("ls", justification="Stray.")).text
    assert await lead.finish() == ""
    assert (lead.status("team").state, lead.heard) == ("off", [])
    assert not [row for row in lead.rows() if row.supervisor == "team"]


async def test_the_role_tools_are_the_enabled_ones_and_the_users_own():
    tester = {"prompt": "You test.", "description": "Writing\ntests."}
    lead = Lead(roles={"designer": {"enabled": False}, "tester": tester})
    assert await lead.roles() == ["oracle", "fixer", "explorer", "librarian", "tester"]
    briefing, _ = await lead.set_up()
    assert "- subagent_tester: Writing tests. Edits files." in briefing
    assert "designer" not in briefing


@pytest.mark.parametrize(
    ("preset", "enabled", "configuration"),
    [
        ("spotter-team-lean", False, "lean"),
        ("spotter-team-lean", True, "lean"),
        ("spotter-team-deleted", True, None),
        ("standard", True, "default"),
        ("standard", False, None),
    ],
)
async def test_a_preset_picks_the_configuration(preset, enabled, configuration):
    lead = await begun({"preset": preset}, enabled=enabled, configurations={"lean": {}})
    assert lead.status("team").details["configuration"] == configuration


async def test_a_blank_session_can_still_change_its_mind():
    lead = Lead()
    assert await lead.roles() == BUILT_IN
    lead.configure(enabled=False)
    assert await lead.roles() is None
    await lead.restart()
    assert lead.status("team").state == "off"


async def test_a_session_keeps_its_prompt_and_tools_whatever_the_file_becomes():
    lean = {"roles": {"oracle": {"enabled": False}, "tester": {"prompt": "You test.", "effort": "low"}}}
    lead = await begun(use="lean", configurations={"lean": lean})
    fixed = await lead.set_up()
    changed = {"lean": {"roles": {"fixer": {"description": "Other.", "readOnly": True}}}}
    for team in ({"configurations": changed}, {"enabled": True}):
        lead.configure(**team)
        await lead.restart()
        assert await lead.set_up() == fixed
    await lead.delegate("tester")
    assert lead.children.started[-1].effort == "low"
    assert lead.host.notices == ["[team] This session began with the configuration lean, and stays so."]


async def test_a_session_that_began_without_the_team_says_why_it_gets_none():
    lead = await begun(enabled=False)
    lead.configure(enabled=True)
    await lead.restart()
    assert await lead.set_up() is None
    assert lead.host.notices == ["[team] This session began without the team, and stays so."]


async def test_a_change_applies_at_the_next_delegation_and_not_to_an_earlier_child():
    lead = await begun(roles={"fixer": {"temperature": 0.1}})
    first = await lead.delegate("fixer")
    lead.configure(roles={"fixer": {"temperature": 0.9, "prompt": "You mend."}})
    second = await lead.delegate("fixer")
    await lead.restart()
    await lead.children.activate(first)
    setups = lead.children.setups
    assert [setups[child].temperature for child in (first, second)] == [0.1, 0.9]
    assert [setups[child].persona[:9] for child in (first, second)] == ["You are t", "You mend."]


@pytest.mark.parametrize("role", ["fixer", "tester"])
async def test_a_role_disabled_or_removed_since_refuses(role):
    lead = await begun(roles={"tester": {"prompt": "You test."}})
    lead.configure(roles={"fixer": {"enabled": False}})
    with pytest.raises(UsageError, match="disabled or removed"):
        await lead.delegate(role)
    assert not lead.children.started


@pytest.mark.parametrize(
    ("session", "role", "keys", "model", "effort"),
    [
        (None, "oracle", {}, "deepseek-official/deepseek-v4-pro", "max"),
        (None, "oracle", {"model": "deepseek-flash"}, "deepseek-official/deepseek-flash", "max"),
        (None, "explorer", {}, "deepseek-official/deepseek-flash", "low"),
        (None, "fixer", {"effort": "off"}, "deepseek-official/deepseek-flash", "off"),
        (None, "fixer", {"effort": "none"}, "deepseek-official/deepseek-flash", None),
        (LOCAL, "oracle", {}, "local/small", None),
        (LOCAL, "oracle", {"provider": "deepseek-official"}, "deepseek-official/deepseek-v4-pro", "max"),
    ],
)
async def test_a_roles_model_and_effort(session, role, keys, model, effort):
    lead = await begun(roles={role: keys})
    lead.feed(ev.Reconfigured(route=session))
    await lead.delegate(role)
    (started,) = lead.children.started
    assert (str(started.route), started.effort) == (model, effort)


@pytest.mark.parametrize(
    ("session", "keys", "choices"),
    [
        (None, {"effort": "ultra"}, "off, low, high, max, none"),
        (LOCAL, {"effort": "high"}, "none"),
        (None, {"model": "deepseek-v9"}, "deepseek-flash, deepseek-v4-pro"),
        (LOCAL, {"provider": "deepseek-official"}, "deepseek-flash, deepseek-v4-pro"),
        (None, {"provider": "elsewhere"}, "deepseek-official"),
    ],
)
async def test_what_the_host_does_not_declare_fails_the_delegation_with_the_choices(session, keys, choices):
    lead = await begun(roles={"fixer": keys})
    lead.feed(ev.Reconfigured(route=session))
    with pytest.raises(UsageError, match=f"The valid choices are: {choices}.$"):
        await lead.delegate("fixer")
    assert not lead.children.started
    assert choices in lead.host.notices[0]
    assert ("is set to no model" in lead.host.notices[0]) == (keys == {"provider": "deepseek-official"})


@pytest.mark.parametrize(
    "arguments", [{}, {"description": "A", "prompt": " "}, {"description": 1, "prompt": "B"}]
)
async def test_bad_arguments_start_nothing(arguments):
    lead = await begun()
    with pytest.raises(UsageError, match="must be a string"):
        await lead.engine.run_tool("subagent_fixer", arguments)
    assert not lead.children.started


async def test_no_child_starts_unless_its_role_is_on_disk():
    lead = await begun()
    lead.journal.problem = "the disk is full"
    with pytest.raises(UsageError, match="the disk is full"):
        await lead.delegate("oracle")
    assert not lead.children.started


async def test_a_start_that_the_host_refuses_leaves_nothing_to_wait_for():
    async def refuse(parent, delegation):
        raise ChildError("eight children are active")

    lead = await begun()
    lead.children.start = refuse
    with pytest.raises(UsageError, match="eight children are active"):
        await lead.delegate("fixer")
    assert lead.states() == []


async def test_a_child_whose_role_is_lost_is_not_revived_without_limits():
    lead = await begun()
    child = await lead.delegate("oracle")
    lead.journal.rows.clear()
    await lead.restart()
    with pytest.raises(UsageError, match="no record of this child's role"):
        await lead.children.activate(child)


async def test_a_secret_in_a_persona_reaches_the_role_and_not_the_journal():
    lead = await begun(roles={"fixer": {"prompt": f"Push with {SECRET}"}})
    assert SECRET in lead.children.setups.get(await lead.delegate("fixer")).persona
    assert SECRET not in str(lead.rows())


@pytest.mark.parametrize(
    ("role", "parent", "child", "sandbox"),
    [
        ("oracle", ev.Reconfigured(sandbox="off"), "off", "read-only"),
        ("fixer", ev.Reconfigured(sandbox="read-only"), "workspace-write", "read-only"),
        ("fixer", ev.Reconfigured(sandbox="workspace-write"), "off", "workspace-write"),
        ("fixer", ev.Reconfigured(sandbox="off"), "workspace-write", None),
        ("fixer", ev.Reconfigured(planning=True), "workspace-write", "read-only"),
    ],
)
async def test_a_revived_role_has_no_wider_sandbox_than_its_parent(role, parent, child, sandbox):
    lead = await begun()
    id = await lead.delegate(role)
    lead.feed(parent)
    await lead.children.activate(id, sandbox=child)
    assert lead.children.setups[id].sandbox == sandbox


async def test_a_role_has_no_tool_that_its_parent_lacks():
    lead = await begun()
    lead.feed(tools_event([tool for tool in TOOLS if tool != "bash"]))
    assert "bash" in lead.children.setups.get(await lead.delegate("fixer")).withheld


@pytest.mark.parametrize(
    ("role", "sandbox_works", "barred"),
    [
        ("fixer", True, {"subagent", "grep"}),
        ("explorer", True, {"subagent", "edit", "write"}),
        ("explorer", False, {"subagent", "edit", "write", "bash"}),
    ],
)
async def test_barred_tools_are_withheld_denied_and_kept_off_the_pass_list(role, sandbox_works, barred):
    lead = await begun({"sandbox_works": sandbox_works}, roles={"fixer": {"deny": ["grep"]}})
    id = await lead.delegate(role)
    child = lead.children.rigs[id]
    await lead.restart()
    await child.restart()
    assert set(lead.children.setups[id].withheld) & set(TOOLS) == barred
    assert {tool for tool in TOOLS if not (await child.call(tool, todos=[])).ran} == barred
    assert set(TOOLS) - set(child.engine.gate.pass_list()) == barred
    assert lead.engine.gate.pass_list() == TOOLS


async def test_a_denied_tool_that_does_not_exist_is_pointed_out():
    lead = await begun(roles={"fixer": {"deny": ["Bash", "mcp__docs__edit"]}})
    await lead.delegate("fixer")
    assert lead.host.notices == ["[team] The fixer role denies Bash, which this session lacks anyway."]


async def test_only_the_librarian_gets_servers_and_one_that_is_gone_costs_a_note():
    lead = await begun(mcpServers={"docs": {"command": "serve"}}, roles={"oracle": {"mcps": ["docs"]}})
    children = {role: await lead.delegate(role) for role in BUILT_IN}
    assert [role for role, id in children.items() if lead.children.setups[id].servers] == [
        "oracle",
        "librarian",
    ]
    lead.configure(mcpServers={})
    await lead.children.activate(children["oracle"])
    assert "The MCP server docs is unavailable" in lead.children.rigs[children["oracle"]].step()


async def test_a_role_never_escalates_and_the_orchestrator_still_asks():
    lead = await begun({"has_human": True})
    child = lead.children.rigs.get(await lead.delegate("fixer"))
    stripped = await child.bash("make", **ESCALATE)
    assert (stripped.ran, set(stripped.call.arguments)) == (True, {"command", "description"})
    assert "[sandbox: stripped sandbox_permissions and justification;" in stripped.text
    real = await lead.bash("make", **ESCALATE)
    assert (len(real.asked), real.text) == (1, "ok")
