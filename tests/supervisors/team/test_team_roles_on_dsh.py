import json
import os
import re
import signal
import threading

import pytest
from support import mcp_server
from support.acp import Acp
from support.team_scripts import (
    DELEGATING,
    ROLE_TOOLS,
    after,
    child_id,
    configure,
    delegate,
    ledger,
    playing,
    prefix,
    program,
    relaying,
)
from support.world import ESCALATE, bash, wait_for

from dsh_spotter.testing import call, calls, say


def test_three_roles_run_at_once_each_with_its_own_set_up(world, model):
    server = world.enter_context(mcp_server.serving())
    servers = {"near": mcp_server.STDIO, "far": {"url": server.url, "headers": {"X-Key": "k"}}}
    fixer = {"effort": "off", "temperature": 0.3, "maxTokens": 4321, "deny": ["web_search"]}
    librarian = {"effort": "low", "deny": ["mcp__far__define"]}
    configure(world, mcpServers=servers, roles={"fixer": fixer, "librarian": librarian})
    together = threading.Barrier(3)
    work = {
        "oracle": call("subagent", description="More", prompt="Help."),
        "fixer": call("write", file_path="made.txt", content="made"),
        "librarian": calls(call("mcp__near__define", justification="mine"), call("mcp__far__define")),
    }
    parts = {role: playing(model, role, [after(together, work[role]), say("Over.")]) for role in work}
    world.run([calls(*map(delegate, work)), say("Done.")], "--team", "--strict")

    oracle, fixer, librarian = (part.requests[0] for part in parts.values())
    assert (oracle.model, oracle.body["output_config"]) == ("deepseek-v4-pro", {"effort": "max"})
    assert (librarian.model, librarian.body["output_config"]) == ("deepseek-flash", {"effort": "low"})
    assert (fixer.model, fixer.body["thinking"]) == ("deepseek-flash", {"type": "disabled"})
    assert (fixer.body["temperature"], fixer.body["max_tokens"]) == (0.3, 4321)
    assert "temperature" not in oracle.body

    lead = set(model.agent.requests[0].tools)
    common = lead - ROLE_TOOLS - DELEGATING
    assert lead >= ROLE_TOOLS | {"web_fetch"}
    assert set(oracle.tools) == common - {"edit", "write"}
    assert set(fixer.tools) == common - {"web_search"}
    assert {tool for tool in librarian.tools if "mcp__" in tool} == {"mcp__near__define"}
    assert not any("mcp" in tool for tool in model.agent.requests[-1].tools)
    assert all("You lead a team" not in request.system for request in (oracle, fixer, librarian))

    assert "[team] The oracle role cannot delegate" in parts["oracle"].requests[1].news
    assert (world.workspace / "made.txt").read_text() == "made"
    assert 'The glossary was asked {"justification": "mine"}' in parts["librarian"].requests[1].news
    assert "may not use mcp__far__define" in parts["librarian"].requests[1].news
    assert {headers["X-Key"] for headers in server.heard} == {"k"}
    assert ledger(model) == dict.fromkeys(work, "settled, completed")
    assert not world.processes()


@pytest.mark.parametrize("mode", ["workspace-write", "danger-full-access"])
def test_a_read_only_role_cannot_write_through_the_shell(world, model, mode):
    def contents():
        return {path: path.read_bytes() for path in world.workspace.rglob("*")}

    configure(world)
    world.write("a.txt", "the original\n")
    before = contents()
    writes = [
        bash("echo x > new.txt"),
        bash("cp a.txt b.txt"),
        bash("rm a.txt"),
        bash("sed -i s/original/copy/ a.txt"),
        bash("python3 -c \"open('c.txt', 'w').write('x')\""),
        bash("echo x > escalated.txt", **ESCALATE),
    ]
    script = [calls(*writes), call("write", file_path="d.txt", content="x"), bash("cat a.txt"), say("Over.")]
    explorer = playing(model, "explorer", script)
    world.run([delegate("explorer"), say("Done.")], "--team", env={"DSH_PERMISSION_MODE": mode})
    assert contents() == before
    assert explorer.requests[1].news.count("Read-only file system") == len(writes)
    assert "[sandbox: stripped sandbox_permissions and justification" in explorer.requests[1].news
    assert "the original" in explorer.requests[3].news


def test_auto_review_covers_a_roles_calls(world, model):
    configure(world, review=True)
    kept = world.write("src/main.py")
    model.reviewer.play(say({"decision": "deny", "reason": "Nobody asked for that.", "riskLevel": "high"}))
    fixer = playing(model, "fixer", [bash("rm -rf src", **ESCALATE), say("Over.")])
    world.run([delegate("fixer"), say("Done.")], "--team")
    assert kept.exists()
    assert "rm -rf src" in model.reviewer.requests[0].text
    assert re.search(r"\[auto-review\] .*Nobody asked for that", fixer.requests[1].news)
    assert [row["session"] for row in world.rows("deny")] == [child_id(model.agent.requests[-1])]


def test_without_a_sandbox_a_read_only_role_has_no_shell(world, model):
    configure(world)
    broken = world.plugin("""
        export const inject = ['sandbox'];
        export function apply(ctx) {
          ctx.sandbox.confine = async () => { throw new Error('no sandbox here'); };
        }""")
    script = [bash("echo x > new.txt"), call("read", file_path=str(world.write("a.txt"))), say("Over.")]
    explorer = playing(model, "explorer", script)
    world.run([delegate("explorer"), say("Done.")], "--team", *broken)
    assert "bash" not in explorer.requests[0].tools
    assert "this host has no sandbox" in explorer.requests[1].news
    assert "1: text" in explorer.requests[2].news


def test_a_role_holds_when_revived_after_a_resume_without_its_configuration(world, model):
    role = {"prompt": "You are the scout.", "readOnly": True, "temperature": 0.5, "maxTokens": 999}
    role |= {"model": "deepseek-v4-pro", "effort": "low", "mcps": ["near"], "deny": ["skill"]}
    servers = {"near": mcp_server.STDIO}
    configure(world, mcpServers=servers, configurations={"lean": {"name": "Lean", "roles": {"scout": role}}})
    script = [say("It is 42."), calls(bash("touch new.txt"), call("mcp__near__define")), say("Over.")]
    scout = playing(model, "scout", script)
    first = world.run([delegate("scout"), relaying], "--team-config", "Lean")
    child = child_id(model.agent.requests[-1])

    def revive(request):
        assert len(scout.requests) == 1
        assert "Its last message:\nIt is 42." in request.news
        return call("send_message", agent_id=child, message="Once more.")

    configure(world, mcpServers=servers)
    script = [call("subagent_result", agent_id=child), revive, say("Done.")]
    world.run(script, "--resume", first.session, "--strict")
    keys = ("model", "output_config", "temperature", "max_tokens", "tools")
    before, revived = ([request.system, *map(request.body.get, keys)] for request in scout.requests[:2])
    assert revived == before
    assert before[1:5] == ["deepseek-v4-pro", {"effort": "low"}, 0.5, 999]
    assert "Read-only file system" in scout.requests[2].news
    assert "The glossary was asked" in scout.requests[2].news
    assert len({prefix(request) for request in model.agent.requests}) == 1
    assert ledger(model) == {"scout": "settled, completed"}


def test_an_unreachable_server_costs_a_note_and_a_bad_effort_the_delegation(world, model):
    server = world.enter_context(mcp_server.serving())
    servers = {
        "moved": {"url": f"{server.url}/elsewhere"},
        "absent": {"command": str(world.outside / "absent")},
        "good": {"url": server.url},
    }
    configure(world, mcpServers=servers, roles={"fixer": {"effort": "ultra"}})

    def start(request):
        assert not server.heard
        return calls(delegate("librarian"), delegate("fixer"))

    librarian = playing(model, "librarian", [call("mcp__good__define"), say("Over.")])
    done = world.run([start, say("Done.")], "--team", "--strict")
    for text in (model.agent.requests[1].news, librarian.requests[0].news, done.stderr):
        assert set(re.findall(r"The MCP server (\w+) is unavailable", text)) == {"moved", "absent"}
    assert "The glossary was asked" in librarian.requests[1].news
    assert "The valid choices are: off, low, high, max, none." in model.agent.requests[1].news


def test_only_the_escalation_shapes_that_dsh_refuses_are_stripped(world, model):
    """Stock dsh is the judge of which those are."""
    absent = object()
    modes = [absent, None, "", "read-only", "workspace-write", "danger-full-access", 3]
    shapes = [
        {key: value for key, value in zip(ESCALATE, (mode, why), strict=True) if value is not absent}
        for mode in modes
        for why in [absent, None, " ", "Because."]
    ]

    def outcomes(folder, *flags):
        tools = [bash("true", **shape) for shape in shapes]
        tools += [call("write", file_path=f"{folder}{n}", content="", **s) for n, s in enumerate(shapes)]
        model.agent.play([calls(*tools), say("Done.")])
        world.execute("dsh", "--profile", "headless", *flags, "Do the task.")
        blocks = [block for message in model.agent.requests[-1].messages for block in message["content"]]
        return [(bool(b.get("is_error")), str(b["content"])) for b in blocks if b["type"] == "tool_result"]

    configure(world, enabled=True)
    stock, supervised = outcomes("a"), outcomes("b", *world.mount("headless"))
    assert len(stock) == len(supervised) == 2 * len(shapes)
    for shape, (refused, _), (failed, text) in zip(shapes * 2, stock, supervised, strict=True):
        real = shape == {"sandbox_permissions": "danger-full-access", "justification": "Because."}
        assert failed == real == ("requires approval" in text), (shape, text)
        assert ("[sandbox: stripped" in text) == (refused and not real), (shape, text)


def test_delegation_and_stripping_work_in_code_mode(world, model):
    configure(world)
    stray = {"command": "echo made > made.txt", "description": "Make it", **ESCALATE}
    inner = program(f"await tools.bash({json.dumps(stray)}); return 'ran';", **ESCALATE)
    fixer = playing(model, "fixer", [inner, program("await tools.subagent({});"), say("It is 42.")])
    start = "return await tools.subagent_fixer({description: 'Make it', prompt: 'Make it.'});"
    script = [program(start, justification="Stray."), relaying]
    done = world.run(script, "--team", "--strict", env={"DSH_TOOLS_MODE": "ptc"})
    assert (world.workspace / "made.txt").read_text() == "made\n"
    assert "[sandbox: stripped justification" in model.agent.requests[1].news
    assert "[sandbox: stripped sandbox_permissions and justification" in fixer.requests[1].news
    assert "subagent_fork" not in fixer.requests[0].system
    assert "Error" in fixer.requests[2].news
    assert done.stdout == "The child says 42.\n"


def test_effort_is_omitted_for_none_and_where_the_model_lacks_the_default(world, model):
    configure(world, roles={"fixer": {"effort": "none"}})
    levels = {"id": "small", "reasoningEfforts": {"off": None, "low": "low", "high": "high"}}
    endpoint = {"api": "openai-completions", "baseURL": model.url, "apiKeyEnv": "DEEPSEEK_API_KEY"}
    default = {"provider": "local", "model": "small", "reasoningEffort": "high"}
    rows = [
        {"id": "llm-pi-ai", "config": {"providers": {"local": endpoint | {"models": [levels]}}}},
        {"id": "agent-default-model", "config": default},
    ]
    parts = {role: playing(model, role, say("Over.")) for role in ("fixer", "oracle", "explorer")}
    world.run([calls(*map(delegate, parts)), say("Done.")], "--team", *world.patch(rows))
    requests = [part.requests[0] for part in (model.agent, *parts.values())]
    assert [request.body.get("reasoning_effort") for request in requests] == ["high", None, None, "low"]
    assert {request.model for request in requests} == {"small"}


def test_an_unknown_configuration_is_refused_before_the_host_starts(world, cli):
    configure(world, configurations={"lean": {"name": "Small change"}})
    refusal = cli("run", "Do the task.", "--team-config", "fat", code=2)
    assert "the choices are default, lean (Small change)" in refusal.stderr


def test_a_child_whose_role_is_lost_with_the_journal_runs_no_tool(world, model):
    configure(world)
    fixer = playing(model, "fixer", say("It is 42."))
    first = world.run([delegate("fixer"), relaying], "--team")
    for path in world.home.path.glob("journal.db*"):
        path.unlink()
    script = [bash("touch new.txt"), say("Over.")]
    revived = model.on(lambda request: request.tools and "Your parent agent id" in request.text, script)
    revive = call("send_message", agent_id=child_id(model.agent.requests[-1]), message="Once more.")
    done = world.run([revive, say("Done.")], "--resume", first.session)
    assert len(fixer.requests) == 1
    assert "so it may run no tool" in revived.requests[1].news
    assert "no record of this child's role" in done.stderr
    assert not list(world.workspace.iterdir())


def test_a_blank_session_takes_the_team_that_a_new_sidecar_gives_it(world, model):
    configure(world, enabled=True)
    editor = Acp(world)
    configure(world, enabled=True, roles={"designer": {"enabled": False}})
    os.kill(world.sidecar(), signal.SIGKILL)
    wait_for(lambda: len(world.rows("lineup")) > 1)
    assert "team: idle" in editor.command("/spotter")
    editor.prompt()
    (request,) = model.agent.requests
    assert ROLE_TOOLS - set(request.tools) == {"subagent_designer"}
    assert (request.system.count("You lead a team"), request.system.count("designer")) == (1, 0)
