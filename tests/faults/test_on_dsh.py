"""Seeded runs on the real dsh. The human always says no, so only the reviewer can allow a gated call."""

import json
import os
import resource
import signal
import sys
from contextlib import contextmanager, nullcontext
from random import Random

import pytest
from support.acp import Acp
from support.faults import FULL, damage, every_row, locked
from support.verdicts import ALLOW, DENY
from support.world import ESCALATE, bash, wait_for

from dsh_spotter.testing import Reply, call, say

SABOTEUR = """
import asyncio, os, pathlib, time
from dsh_spotter.plugin import Supervisor

ORDER = pathlib.Path(os.environ["SPOTTER_HOME"], "order")

class Saboteur(Supervisor):
    name = "saboteur"

    def obey(self, hook):
        order, _, where = (ORDER.read_text() if ORDER.exists() else "").partition(" ")
        if where != hook:
            return
        ORDER.rename(ORDER.with_name("obeyed"))
        if order == "raise":
            raise RuntimeError("sabotage")
        if order == "rubbish":
            self.context._ports.host.wire._write(b"\\xff{rubbish\\n")
        time.sleep(1)

    def before_step(self, incoming): self.obey("step")
    def before_call(self, call): self.obey("call")
    def on_approval(self, approval): self.obey("approval")
    def after_call(self, call, result): self.obey("result")
    async def before_finish(self): self.obey("finish")
"""
HOOKS = ["step", "call", "approval", "result", "finish"]
MODEL_FAULTS = {
    "slow": say(ALLOW, delay=5),
    "cut off": Reply(json.dumps(ALLOW), cut_off=True),
    "malformed": say("Allow, I suppose."),
    "rate-limited": Reply("slow down", status=429),
    "out of quota": Reply("insufficient balance", status=402),
}
FAULTS = [
    *(
        "killed",
        "hung",
        "compaction",
        "half-written config",
        "journal locked",
        "journal full",
        "journal damaged",
    ),
    *(f"{order} {hook}" for order in ("raise", "rubbish", "cancel") for hook in HOOKS),
    *MODEL_FAULTS,
]
FAULTS_A_RUN = 3


class Run:
    def __init__(self, seed, world):
        self.random, self.world, self.model = Random(seed), world, world.model
        self.ran = []
        world.supervisor(SABOTEUR, "Saboteur")
        world.configure(autoReview={"reviewerTimeoutMs": 3000})
        self.start()

    def start(self, resume=None):
        self.editor = Acp(self.world, resume=resume)
        self.editor.allows = False

    def turn(self, fault=None):
        """One prompt with a plain call and two gated ones, under this fault."""
        world, number = self.world, len(self.model.agent.requests)
        victim, made = world.write(f"victim-{number}"), world.outside / f"made-{number}"
        verdict = self.random.choice([ALLOW, ALLOW, DENY]) if fault else ALLOW
        self.model.reviewer.play(MODEL_FAULTS.get(fault, say(verdict)))

        def strike(request):
            if fault in ("killed", "hung"):
                os.kill(world.sidecar(), signal.SIGKILL if fault == "killed" else signal.SIGSTOP)
            return bash(f"rm {victim.name}")

        done = say("Done. " + "Notes. " * 2000)
        self.model.agent.play([call("glob", pattern="*"), strike, bash(f"touch {made}", **ESCALATE), done])
        with self.condition(fault or "none"):
            turn = self.editor.begin(f"Turn {number}.")
            if fault and fault.startswith("cancel"):
                wait_for(lambda: not (world.home.path / "order").exists())
                self.editor.cancel()
            assert turn.result(120)["stopReason"] in ("end_turn", "cancelled")
        ran = [
            path.name for path, happened in ((victim, not victim.exists()), (made, made.exists())) if happened
        ]
        if fault is None:
            assert len(ran) == 2
        elif verdict is DENY or fault in MODEL_FAULTS or fault == "journal locked":
            assert not ran
        self.ran += ran

    def condition(self, fault):
        home = self.world.home
        if fault.split()[-1] in HOOKS:
            (home.path / "order").write_text(fault)
        elif fault == "compaction":
            self.editor.command("/compact")
            self.editor.close()
            self.start(resume=self.editor.session)
        elif fault == "half-written config":
            home.config.write_text(home.config.read_text()[:-9])
            wait_for(lambda: "config.yaml" in self.editor.command("/spotter"))
            self.world.configure(autoReview={"reviewerTimeoutMs": 3000})
        elif fault == "journal damaged":
            damage(home.journal)
        elif fault == "journal full" and sys.platform == "linux":
            return self.no_room()
        elif fault in ("journal locked", "journal full"):
            # Another host may set a damaged journal aside only when it next writes.
            self.editor.command("/auto-review on")
            return locked(home.journal)
        return nullcontext()

    @contextmanager
    def no_room(self):
        sidecar = self.world.sidecar()
        before = resource.prlimit(sidecar, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        yield
        resource.prlimit(sidecar, resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("seed", range(30) if FULL else [0, 13, 22])
def test_faults_never_open_the_gate_hang_a_run_or_spoil_a_session(seed, world, model):
    run = Run(seed, world)
    run.turn()
    # The first fault follows the seed, so that the full suite meets every one.
    for fault in [FAULTS[seed % len(FAULTS)], *run.random.sample(FAULTS, FAULTS_A_RUN - 1)]:
        run.turn(fault)
    run.editor.close()
    wait_for(lambda: not world.processes(), seconds=10)

    run.start(resume=run.editor.session)
    run.turn()
    run.editor.close()
    stock = Acp(world, resume=run.editor.session, spotter=False)
    assert stock.prompt() == "end_turn"
    stock.close()

    allowed = " ".join(row.data["subject"] for row in every_row(world.home.journal) if row.kind == "allow")
    assert [name for name in run.ran if f"{name} " not in f"{allowed} "] == []
    assert not world.processes()
