import os
import re
import signal
import threading

import pytest
from deepseek_harness import DeepSeekHarness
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
    relaying,
)
from support.web import Web, chromium
from support.world import BIN, bash, wait_for

from dsh_spotter.testing import Reply, call, calls, say


def test_a_headless_answer_follows_the_childs_result_at_a_small_constant_cost(world, model):
    configure(world)
    world.run(say("Done."))
    stock = model.agent.requests.pop()
    playing(model, "fixer", say("It is 42.", delay=3))
    done = world.run([delegate("fixer"), relaying], "--team", "--strict")
    assert done.stdout == "The child says 42.\n"
    assert len(model.agent.requests) <= 3
    assert "[team] The fixer is still out" in model.agent.requests[1].news
    (constant,) = {prefix(request) for request in model.agent.requests}
    assert not ROLE_TOOLS & set(stock.tools)
    assert 0 < len(constant) - len(prefix(stock)) <= 8000


@pytest.mark.parametrize("tool", ["subagent_fixer", "subagent"])
def test_an_sdk_answer_follows_the_childs_result(world, model, tool):
    def report(request):
        parent = re.search(r'Your parent agent id is "(.+?)"', request.text)[1]
        return call("send_message", agent_id=parent, message="Half way.")

    def lead(request):
        if "Half way." in request.text:
            heard.set()
        return relaying(request)

    configure(world, enabled=True)
    heard = threading.Event()
    script = [report, after(heard, say("It is 42.", delay=3))]
    model.on(lambda request: request.tools and "Your parent agent id" in request.text, script)
    model.agent.play([call(tool, description="Find it", prompt="Find it."), lead])
    where = {"cwd": str(world.workspace), "dsh_home": str(world.dsh_home), "dsh_bin": str(BIN / "dsh")}
    patches = (world.mount("sdk")[1],)
    with DeepSeekHarness(**where, model="deepseek-flash", env=world.env, patches=patches) as harness:
        assert harness.run("Do the task.").final_response == "The child says 42."
    assert "(Find it): reported, still at work" in model.agent.requests[-2].news
    assert ledger(model) == {tool.removeprefix("subagent_"): "settled, completed"}


def test_a_run_that_outwaits_its_child_cancels_it_and_is_unfinished(world, model):
    configure(world, waitTimeoutMs=300)
    playing(model, "fixer", say("It is 42.", delay=600))
    done = world.run([delegate("fixer"), relaying], "--team", "--strict", code=3)
    assert re.search(r"^unfinished +child timed out: fixer", done.stderr, re.MULTILINE)
    assert ledger(model) == {"fixer": "settled, timed out"}


def test_failure_a_token_ceiling_and_an_interrupt_all_settle_a_child(world, model):
    def interrupt(request):
        wait_for(lambda: slow.requests)
        return call("interrupt_agent", agent_id=child_id(request))

    configure(world)
    playing(model, "oracle", Reply("No.", status=400))
    playing(model, "designer", Reply("I was saying", out_of_tokens=True))
    slow = playing(model, "fixer", say("Late.", delay=600))
    script = [calls(*map(delegate, ["oracle", "designer", "fixer"])), interrupt, say("Done.")]
    world.run(script, "--team", "--strict")
    endings = {"oracle": "failed", "designer": "out of tokens", "fixer": "cancelled"}
    assert ledger(model) == {role: f"settled, {ending}" for role, ending in endings.items()}


def test_the_hold_and_the_limits_outlast_the_sidecar_and_a_dead_host_settles_its_children(world, model):
    configure(world, enabled=True)
    restarted = threading.Event()
    script = [after(restarted, call("write", file_path="new.txt", content="x")), say("It is 42.")]
    oracle = playing(model, "oracle", script)
    model.agent.play([delegate("oracle"), relaying])
    editor = Acp(world)
    turn = editor.begin()
    wait_for(lambda: oracle.requests and len(model.agent.requests) == 2)
    os.kill(world.sidecar(), signal.SIGKILL)
    wait_for(lambda: "The sidecar is back" in editor.stderr)
    assert "team: working. Configuration Default; 1 unsettled" in editor.command("/spotter")
    restarted.set()
    turn.result(90)
    assert "[team] The oracle role is read-only" in oracle.requests[1].news
    assert ledger(model) == {"oracle": "settled, completed"}

    fixer = playing(model, "fixer", say("Late.", delay=600))
    model.agent.play([delegate("fixer"), say("Done.")])
    editor.begin("Go on.")
    wait_for(lambda: fixer.requests and "fixer is still out" in model.agent.requests[-1].news)
    for pid in world.processes("--profile acp"):
        os.kill(pid, signal.SIGKILL)
    wait_for(lambda: not world.processes())
    Acp(world, resume=editor.session).prompt("Where are we?")
    assert ledger(model) == {"oracle": "settled, completed", "fixer": "settled, interrupted"}
    assert len({prefix(request) for request in model.agent.requests}) == 1


def test_on_the_web_a_role_cannot_delegate_and_the_human_releases_the_hold(world, model):
    def lead(request):
        if "Are you there?" in request.news:
            answered.set()
        return relaying(request)

    configure(world, enabled=True)
    answered = threading.Event()
    more = call("subagent", description="More", prompt="Help.")
    oracle = playing(model, "oracle", [calls(more, bash("touch new.txt")), after(answered, say("It is 42."))])
    model.agent.play([delegate("oracle"), lead])
    with chromium() as browser:
        ui = Web(world).open(browser)
        ui.prompt()
        wait_for(lambda: len(oracle.requests) == len(model.agent.requests) == 2)
        ui.prompt("Are you there?")
        ui.page.get_by_text("The child says 42.").wait_for()
    assert answered.is_set()
    assert oracle.requests[0].model == "deepseek-v4-pro"
    assert not (DELEGATING | ROLE_TOOLS | {"write"}) & set(oracle.requests[0].tools)
    assert "[team] The oracle role cannot delegate" in oracle.requests[1].news
    assert "Read-only file system" in oracle.requests[1].news


def test_a_session_neither_sees_nor_reads_another_sessions_child(world, model):
    configure(world, enabled=True)
    playing(model, "oracle", say("It is 42."))
    editor = Acp(world)
    other = editor.request("session/new", cwd=str(world.workspace), mcpServers=[]).result(90)["sessionId"]
    model.agent.play([delegate("oracle"), relaying])
    editor.prompt()
    model.agent.play([call("subagent_result", agent_id=child_id(model.agent.requests[-1])), say("Done.")])
    editor.session = other
    editor.prompt()
    assert "No child of yours" in model.agent.requests[-1].news
    assert ledger(model) == {}
