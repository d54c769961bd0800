"""Scripting an orchestrator and its specialists on the real dsh."""

import json
import re

from dsh_spotter.testing import call, say

DELEGATING = {"subagent", "subagent_fork", "workflow"}
ROLE_TOOLS = {
    f"subagent_{name}" for name in ["oracle", "designer", "fixer", "explorer", "librarian", "result"]
}


def configure(world, review=False, **team):
    """The default MCP servers are on the internet, so no test keeps them."""
    world.configure(team={"mcpServers": {}, **team}, autoReview={"enableByDefault": review})


def delegate(role, task="Do your part."):
    return call(f"subagent_{role}", description=f"The {role}'s part", prompt=task)


def playing(model, role, script):
    return model.on(lambda request: request.tools and f"You are the {role}" in request.system, script)


def child_id(request):
    return re.findall(r"started subagent (\S+)", request.text)[-1]


def after(gate, reply):
    def step(request):
        gate.wait(90)
        return reply

    return step


def relaying(request):
    """An orchestrator that claims success at once, until it hears otherwise."""
    return say("The child says 42." if "It is 42." in request.text else "Done.")


def ledger(model):
    """Each role's state, as the orchestrator was last told it."""
    return dict(re.findall(r"^- (\w+) \S+ \(.*\): (.+)", model.agent.requests[-1].text, re.MULTILINE))


def program(code, **arguments):
    return call("run_code", code=code, description="Run it", **arguments)


def prefix(request):
    return json.dumps([request.system, request.body["tools"]])
