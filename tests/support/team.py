"""A team session in memory, with a harness that starts and ends its children."""

import asyncio
from dataclasses import replace

from dsh_spotter.core import events as ev
from dsh_spotter.supervisors.team import Team
from support.rig import EFFORTS, Rig

LOCAL = ev.Route("local", "small")
"""A model that declares no effort."""


class Host:
    """The harness's side of a session's children."""

    def __init__(self):
        self.started, self.cancelled, self.messages = [], [], {}
        self.seen, self.rigs, self.setups = {}, {}, {}
        self.idle = asyncio.Event()
        self.idle.set()

    async def efforts(self, route):
        return () if route == LOCAL else EFFORTS

    async def start(self, parent, delegation):
        self.started.append(delegation)
        await self.activate(delegation.child, delegation.description)

    async def activate(self, id, description="", **facts):
        facts = {"sandbox_works": self.rig.session.sandbox_works, **facts}
        child = self.rigs[id] = self.rig.child(id=id, **facts)
        self.setups[id] = (await child.engine.set_up()).get("team")
        self.show(ev.Child(id, description))

    def show(self, child):
        self.seen[child.id] = child
        self.rig.feed(ev.ChildrenSeen(tuple(self.seen.values())))
        (self.idle.set if all(child.ending for child in self.seen.values()) else self.idle.clear)()

    def end(self, id, ending="completed"):
        self.show(replace(self.seen[id], ending=ending))

    async def wait(self, parent):
        await self.idle.wait()

    async def cancel(self, parent, children):
        self.cancelled += children
        for id in children:
            self.end(id, "cancelled")

    async def last_message(self, child):
        return self.messages.get(child, "")


class Lead(Rig):
    def __init__(self, facts=None, **team):
        self.children = Host()
        super().__init__(Team, facts=facts, children=self.children, team={"enabled": True, **team})
        self.children.rig = self

    def configure(self, **team):
        self.ports.config.set({"team": team})

    async def set_up(self):
        """The prompt and the tools, or None."""
        setup = (await self.engine.set_up()).get("team")
        return setup and (setup.prompt, [(t.name, t.description, t.parameters) for t in setup.tools])

    async def roles(self):
        setup = await self.set_up()
        return setup and [name.removeprefix("subagent_") for name, _, _ in setup[1][:-1]]

    async def delegate(self, role, description="A part"):
        self.answer = await self.engine.run_tool(
            f"subagent_{role}", {"description": description, "prompt": "Go."}
        )
        return self.children.started[-1].child

    async def result(self, child):
        return await self.engine.run_tool("subagent_result", {"agent_id": child})

    def states(self):
        return [(child["state"], child["reason"]) for child in self.status("team").details["children"]]


async def begun(facts=None, **team):
    lead = Lead(facts, **team)
    await lead.set_up()
    return lead.prompt()
