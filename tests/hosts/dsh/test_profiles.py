"""The bridge in each of dsh's profiles but web, which has tests of its own."""

import json

import pytest
from deepseek_harness import DeepSeekHarness
from support.acp import Acp
from support.world import BIN, todo_write

from dsh_spotter.testing import call, say

FORGETFUL = [todo_write("pending"), say("Done."), todo_write("completed"), say("Reconciled.")]


def test_plain_headless_is_supervised(world, model):
    model.agent.play(FORGETFUL)
    done = world.execute("dsh", "--profile", "headless", *world.mount("headless"), "Do the task.")
    assert (done.stdout, done.stderr) == ("Reconciled.\n", "")
    assert not world.processes()


def test_acp_is_supervised_and_offers_commands(world, model):
    model.agent.play(FORGETFUL)
    editor = Acp(world)
    assert editor.prompt() == "end_turn"
    assert "[todo-guard]" in model.agent.requests[2].news
    assert editor.command("/spotter").startswith("spotter: healthy.\ntodo-guard: idle.")
    editor.close()
    assert not world.processes()


@pytest.mark.parametrize("mode", ["native", "ptc"])
def test_the_python_sdk_is_supervised(world, model, mode):
    def in_code(reply):
        programs = [f"await tools.{tool}({json.dumps(arguments)});" for tool, arguments in reply.calls]
        return call("run_code", code=programs[0], description="Run it") if programs else reply

    model.agent.play(map(in_code, FORGETFUL) if mode == "ptc" else FORGETFUL)
    patches = (world.mount("sdk")[1], world.patch([{"id": "tools", "config": {"mode": mode}}])[1])
    where = {"cwd": str(world.workspace), "dsh_home": str(world.dsh_home), "dsh_bin": str(BIN / "dsh")}
    with DeepSeekHarness(**where, model="deepseek-flash", env=world.env, patches=patches) as harness:
        assert harness.run("Do the task.").final_response == "Reconciled."
    assert ("run_code" in model.agent.requests[0].tools) == (mode == "ptc")
