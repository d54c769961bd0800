"""An advised session in memory, and replies for a scripted advisor."""

import asyncio
import json

from dsh_spotter.core import events as ev
from dsh_spotter.supervisors.advisor import Advisor
from support.rig import Rig, settle

ON = {"enabled": True, "provider": "deepseek-official", "model": "deepseek-v4-pro"}
SILENCE = {"note": None}
POINTS = [
    "The last test run failed, yet you say that all tests pass.",
    "The migration has no way back.",
    "You were asked for a summary and are rewriting the parser.",
    "An assertion was loosened to hide a rounding bug.",
    "The public signature of load() differs from the documented one.",
    "Timestamps are compared as strings.",
]


def note(severity, point=0):
    return {"note": POINTS[point] if isinstance(point, int) else point, "severity": severity}


def held(reply):
    """A reply that comes once its `release` is called."""
    gate = asyncio.Event()

    async def answer(prompt):
        await gate.wait()
        return reply

    answer.release = gate.set
    return answer


class Advised(Rig):
    def __init__(self, *replies, kinds=(Advisor,), facts=None, **settings):
        super().__init__(*kinds, facts=facts, advisor=ON | settings)
        self.model.play(*replies or [SILENCE])

    @property
    def advisor(self):
        return self.status("advisor")

    async def work(self, steps=1):
        for _ in range(steps):
            number = next(self.ids)
            await self.do("read", file_path=f"file{number}.py", output=f"text of file{number}")
        await settle()

    async def turn(self, steps=1, text="Do the task."):
        """A prompt, some work and an answer. Returns what kept the turn going."""
        self.prompt(text)
        await self.work(steps)
        said = await self.finish()
        await settle()
        return said

    async def woken(self):
        await settle()
        self.feed(ev.TurnStarted())
        return self.step(ev.SpotterSaid(self.host.wakes[-1]))

    def read(self, source, index=-1):
        """The records from one source in a request to the advisor."""
        texts = (m.text for m in self.model.prompts[index].messages if m.role == "user")
        records = (json.loads(line) for text in texts for line in text.splitlines())
        return [record for record in records if record["source"] == source]

    def facts_read(self):
        return " ".join(self.read("spotter")[-1]["facts"])
