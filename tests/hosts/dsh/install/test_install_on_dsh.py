"""An installed Spotter under plain dsh, and what stock dsh makes of its sessions afterwards."""

import json

import pytest
from support.profiles import USERS_PATCH, snapshot
from support.world import BIN, ESCALATE, bash, todo_write

from dsh_spotter.testing import say

HOST = ("--dsh", BIN / "dsh")
FORGETFUL = [todo_write("pending"), say("Done."), todo_write("completed"), say("Reconciled.")]


@pytest.fixture(autouse=True)
def quiet(monkeypatch):
    monkeypatch.setenv("DSH_TELEMETRY_DISABLED", "1")


def own_profile(world, name):
    world.execute("dsh", "--profile", name, "--dump-config")
    (folder := world.dsh_home / "profiles" / name).joinpath("cordis.patch.yml").write_text(USERS_PATCH)
    return folder


def test_plain_dsh_is_supervised_and_its_session_resumes_on_stock_dsh(world, model, cli):
    before = snapshot(folder := own_profile(world, "headless"))
    cli("install", "--profile", "headless", *HOST)
    assert "name: dsh-spotter" in world.execute("dsh", "--profile", "headless", "--dump-config").stdout

    allowed, denied = world.outside / "allowed", world.outside / "denied"
    model.agent.play([bash(f"touch {allowed}", **ESCALATE), bash(f"touch {denied}", **ESCALATE), *FORGETFUL])
    verdicts = [("allow", "It was asked for."), ("deny", "Nobody asked for that.")]
    model.reviewer.play(say({"decision": d, "reason": why, "riskLevel": "low"}) for d, why in verdicts)
    assert world.execute("dsh", "--profile", "headless", "Do the task.").stdout == "Reconciled.\n"
    assert (allowed.exists(), denied.exists()) == (True, False)
    session = world.rows()[0]["session"]

    cli("uninstall", "--profile", "headless")
    assert snapshot(folder) == before
    journal = world.rows()
    model.agent.play(FORGETFUL)
    resumed = world.execute("dsh", "--profile", "headless", f"--session-id={session}", "Go on.")
    assert (resumed.stdout, resumed.stderr) == ("Done.\n", "")
    assert all(text in model.agent.requests[-1].text for text in ("Nobody asked for that.", "[todo-guard]"))
    assert world.rows() == journal
    log = cli("log", session, "--json").stdout
    assert {"deny", "note"} <= {json.loads(line)["kind"] for line in log.splitlines()}
    assert "It was asked for." in log


def test_spotter_mounts_once_when_it_is_both_installed_and_launched(world, model, cli):
    cli("install", "--profile", "headless", *HOST)
    sidecars = []

    def count(request):
        sidecars.extend(world.processes("dsh_spotter.hosts.dsh.sidecar"))
        return FORGETFUL[0]

    assert world.run([count, *FORGETFUL[1:]]).stdout == "Reconciled.\n"
    assert len(sidecars) == len(world.rows("prompt")) == 1
    assert model.agent.requests[-1].text.count("[todo-guard]") == 1
