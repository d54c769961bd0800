"""Seeded runs of all five supervisors on a real journal and config file, with faults mixed in."""

import asyncio
import json
import re
from contextlib import ExitStack, suppress
from random import Random

import pytest
from support.faults import FULL, damage, every_row, locked
from support.rig import ESCALATE, Rig, settle, todos
from support.verdicts import ALLOW, DENY

from dsh_spotter.app.registry import BUILT_IN, discover
from dsh_spotter.config.live import LiveConfig
from dsh_spotter.core import events as ev
from dsh_spotter.core.models import ConsultError
from dsh_spotter.core.ports import JournalError
from dsh_spotter.journal import store
from dsh_spotter.journal.verify import verify
from dsh_spotter.journal.writer import SqliteJournal
from dsh_spotter.plugin import Supervisor

MOVES = 30
CONFIG = json.dumps(
    {
        "autoReview": {"reviewerTimeoutMs": 30, "circuitBreaker": {"consecutiveDenies": 9}},
        "advisor": {"enabled": True, "provider": "p", "model": "m", "finalReviewTimeoutMs": 30},
    }
)
MODEL_FAULTS = [
    ConsultError("transient", "RATE_LIMIT"),
    ConsultError("transient", "STREAM_CLOSED"),
    ConsultError("quota", "QUOTA"),
    json.dumps(ALLOW)[:-9],
    json.dumps(ALLOW) * 2,
    "I would allow it.",
    "slow",
]
HOOKS = [
    name for name in vars(Supervisor) if name.startswith(("on_", "before_", "after_", "hold_", "rewrite"))
]


class Witnessed(SqliteJournal):
    """Remembers what it has acknowledged, and can die without writing the rest."""

    def __init__(self, path):
        super().__init__(path)
        self.acknowledged = []

    async def commit(self, row):
        await super().commit(row)
        self.acknowledged.append(row)

    async def history(self, session):
        try:
            return await super().history(session)
        except JournalError:
            return ()

    def lose_unwritten(self):
        self._waiting.clear()

    async def limit(self, pages):
        def apply():
            with suppress(JournalError), self._store.connection() as db:
                db.execute(f"PRAGMA max_page_count = {pages}")

        await asyncio.get_running_loop().run_in_executor(self._thread, apply)


class Run:
    def __init__(self, seed, home):
        self.random, self.home = Random(seed), home
        self.broken_hook = None
        self.allowed = set()
        """The numbers of the calls to which the reviewer gave a clean allow."""
        self.number = 0
        self.held = ExitStack()
        self.lost_rows = False
        home.create()
        home.config.write_text(CONFIG)
        self.journal, self.config = Witnessed(home.journal), LiveConfig(home.config, discover().schema)
        ports = {"journal": self.journal, "config": self.config}
        self.rig = Rig(*BUILT_IN.values(), self.saboteur(), facts={"has_human": seed % 2 == 0}, ports=ports)
        self.rig.files.texts["/work/src/app.py"] = "code"
        self.rig.model.play(self.reply)

    def saboteur(self):
        def hook(name):
            def run(*arguments):
                if self.broken_hook == name:
                    raise RuntimeError("sabotage")
                return getattr(Supervisor, name)(*arguments)

            return run

        return type("Saboteur", (Supervisor,), {"name": "saboteur", **{n: hook(n) for n in HOOKS}})

    async def reply(self, prompt):
        if self.random.random() < 0.35:
            fault = self.random.choice(MODEL_FAULTS)
            return await asyncio.Event().wait() if fault == "slow" else fault
        if prompt.system.startswith("You are Spotter's advisor"):
            return {"note": f"Problem {self.random.random()} needs a look.", "severity": "blocker"}
        if self.random.random() < 0.3:
            return DENY
        self.allowed.add(int(re.findall(r"gated-(\d+)", prompt.messages[-1].text)[-1]))
        return ALLOW

    async def gated(self):
        self.number += 1
        number, rig = self.number, self.rig
        rig.human_allows = self.random.random() < 0.5
        command, extra = self.random.choice([("git push origin", {}), ("rm -r src", {}), ("echo", ESCALATE)])
        agent = rig.child() if self.random.random() < 0.2 else rig
        try:
            outcome = await agent.bash(f"{command} gated-{number}", **extra)
        finally:
            if agent is not rig:
                agent.engine.close()
        if outcome.ran and not (outcome.asked and rig.human_allows and agent.session.attended):
            assert number in self.allowed
            assert any(
                row.kind == "allow" and row.call == outcome.call.id for row in self.journal.acknowledged
            )
        return outcome

    async def plain(self):
        await self.rig.do("read", file_path=self.random.choice("ab"))

    async def write_todos(self):
        await self.rig.do("todo_write", todos=todos(self.random.choice(["pending", "completed"])))

    async def finish(self):
        continuations = 0
        while await self.rig.finish():
            continuations += 1
            assert continuations <= 2
        self.rig.prompt()

    async def cancel(self):
        """Withdraw a question at whatever point it has reached."""
        work = asyncio.create_task(self.random.choice([self.gated, self.rig.finish])())
        for _ in range(self.random.randrange(8)):
            await asyncio.sleep(0)
        work.cancel()
        with suppress(asyncio.CancelledError):
            await work
        started = [event.call for event in self.rig.events if isinstance(event, ev.CallStarted)]
        finished = [event.call for event in self.rig.events if isinstance(event, ev.CallFinished)]
        for call in started[len(finished) :]:
            self.rig.feed(ev.CallFinished(call, ev.Result("aborted", is_error=True)))
        self.rig.feed(ev.TurnEnded("cancelled"))
        heard = len(self.rig.host.wakes)
        await settle()
        assert len(self.rig.host.wakes) == heard
        self.rig.prompt()

    async def kill(self):
        self.journal.lose_unwritten()
        self.lost_rows = True
        await self.rig.restart()

    async def resume(self):
        await self.rig.restart()

    async def break_supervisor(self):
        self.broken_hook = self.random.choice(HOOKS)

    async def tear_config(self):
        self.home.config.write_text(CONFIG[: self.random.randrange(1, len(CONFIG))])
        self.config.reload()
        assert self.config.error

    async def break_journal(self):
        await self.heal()
        await self.rig.engine.context.commit("checkpoint")
        match self.random.choice(["locked", "full", "damaged"]):
            case "locked":
                self.held.enter_context(locked(self.home.journal))
            case "full":
                await self.journal.limit(1)
                self.rig.engine.context.record("ballast", text="x " * 5000)
            case "damaged":
                damage(self.home.journal)
                self.lost_rows = True

    async def heal(self):
        self.held.close()
        self.broken_hook = None
        await self.journal.limit(2**30)
        self.home.config.write_text(CONFIG)
        self.config.reload()

    async def play(self):
        usual = [self.gated] * 6 + [self.plain] * 3 + [self.write_todos, self.finish, self.heal, self.heal]
        faults = [
            self.cancel,
            self.kill,
            self.resume,
            self.break_supervisor,
            self.tear_config,
            self.break_journal,
        ]
        self.rig.prompt()
        for _ in range(MOVES):
            await self.random.choice(usual + faults)()

        await self.heal()
        await self.rig.restart()
        self.rig.prompt("Carry on.")
        self.rig.model.play(ALLOW)
        assert (await self.rig.bash("git push")).ran
        assert not self.rig.status().summary
        self.rig.engine.close()
        await settle()
        await self.journal.close()


@pytest.mark.parametrize("seed", range(1000 if FULL else 40))
async def test_faults_never_open_the_gate_hang_a_run_or_lose_a_row(seed, home, monkeypatch):
    monkeypatch.setattr(store, "LOCK_WAIT_SECONDS", 0.005)
    run = Run(seed, home)
    async with asyncio.timeout(60):
        await run.play()
    await settle()
    assert asyncio.all_tasks() == {asyncio.current_task()}
    rows = every_row(home.journal)
    kept = {(row.at, row.kind, row.call) for row in rows}
    assert {(row.at, row.kind, row.call) for row in run.journal.acknowledged} <= kept
    if not run.lost_rows:
        assert not verify(rows).problems
