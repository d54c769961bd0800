import pytest
from support.rig import Rig, todos

from dsh_spotter.config.document import ConfigError
from dsh_spotter.core import events as ev
from dsh_spotter.supervisors.loops import LoopGuard
from dsh_spotter.supervisors.todo import TodoGuard

FAILS = "make: *** No rule to make target 'all'\n[exit code: 2]"


async def fail(rig, times):
    """Repeat a failing command. Returns the attempts after which a note came."""
    noted = []
    for attempt in range(1, times + 1):
        before = len(rig.heard)
        assert (await rig.bash("make all", description=f"Attempt {attempt}", output=FAILS)).ran
        noted += [attempt] * (len(rig.heard) - before)
    return noted


async def test_one_note_names_the_evidence_and_is_journalled():
    rig = Rig(LoopGuard).prompt()
    assert await fail(rig, 12) == [3]
    assert rig.heard[0].startswith("[loop-guard] ")
    assert "`make all` gave the same error (`make: *** No rule to make target 'all'`) 3 times" in rig.heard[0]
    assert [(row.supervisor, row.data["about"]) for row in rig.rows("note")] == [("loop-guard", "repeat")]


async def test_it_backs_off_stops_at_its_cap_and_never_blocks_or_prolongs():
    rig = Rig(LoopGuard).prompt()
    assert await fail(rig, 200) == [3, 13, 33]
    assert await rig.finish() == ""
    assert "bash" in rig.engine.gate.pass_list()


async def test_a_human_prompt_starts_it_afresh():
    rig = Rig(LoopGuard, loopGuard={"maxNotesPerPrompt": 1}).prompt()
    assert await fail(rig, 20) == [3]
    rig.prompt("Try again.")
    assert await fail(rig, 20) == [3]


@pytest.mark.parametrize("speaker", [ev.HostWarnedOfRepeat(), ev.HumanSaid("Try the other target.")])
async def test_it_is_quiet_when_the_host_or_the_human_is_about_to_speak(speaker):
    rig = Rig(LoopGuard).prompt()
    await fail(rig, 2)
    await rig.call("bash", command="make all", output=FAILS)
    assert rig.step(speaker) == ""
    assert await fail(rig, 2) == []


async def test_it_speaks_once_the_hosts_reminder_has_gone_unheeded():
    rig = Rig(LoopGuard).prompt()
    await fail(rig, 2)
    rig.step(ev.HostWarnedOfRepeat())
    assert await fail(rig, 6) == [5]


@pytest.mark.parametrize("before", [2, 3, 12, 40])
async def test_a_restart_changes_nothing(before):
    rig = Rig(LoopGuard).prompt()
    noted = await fail(rig, before)
    await rig.restart()
    assert noted + [before + attempt for attempt in await fail(rig, 80)] == [3, 13, 33]


async def test_a_loop_found_among_parallel_calls_gets_one_note():
    rig = Rig(LoopGuard).prompt()
    for _ in range(5):
        await rig.call("bash", command="make all", output=FAILS)
    await rig.call("read", file_path="Makefile")
    assert rig.step().count("[loop-guard]") == 1


async def test_retrying_a_call_that_spotter_denied_draws_no_second_voice():
    rig = Rig(TodoGuard, LoopGuard).prompt()
    await rig.do("todo_write", todos=todos("pending"))
    for number in range(8):
        await rig.do("read", file_path=f"f{number}")
    for _ in range(6):
        assert not (await rig.bash("make all")).ran
    assert "[loop-guard]" not in "".join(rig.heard)


async def test_a_long_healthy_run_gets_no_note():
    rig = Rig(LoopGuard).prompt()
    for round in range(60):
        for number in range(4):
            await rig.do("read", file_path=f"m{number}.py", output="the same text")
        for _ in range(2):
            await rig.do("grep", pattern="def main", output="m0.py:1")
        for number in range(2):
            await rig.do(
                "edit", file_path=f"n{number}.py", old_string=f"v{round}", new_string=f"v{round + 1}"
            )
        for _ in range(2):
            await rig.bash("pytest -q", output="9 passed in 0.1s")
    assert rig.heard == []


async def test_a_child_is_watched_on_its_own():
    rig = Rig(LoopGuard).prompt()
    await fail(rig, 2)
    assert await fail(rig.child(), 4) == [3]
    assert rig.heard == []


async def test_a_secret_in_the_command_is_not_quoted():
    rig = Rig(LoopGuard).prompt()
    for _ in range(3):
        await rig.bash("deploy --token ghp_" + "Zq7" * 12, output=FAILS)
    assert "deploy --token" in rig.heard[0]
    assert "Zq7" not in rig.heard[0]


async def test_settings_apply_as_they_change():
    rig = Rig(LoopGuard, loopGuard={"enabled": False}).prompt()
    assert await fail(rig, 9) == []
    assert rig.status("loop-guard").state == "off"
    rig.ports.config.set({"loopGuard": {"repeats": 5}})
    assert await fail(rig, 9) == [5]


@pytest.mark.parametrize("repeats", [1, 11, True, "often"])
def test_a_threshold_that_cannot_work_is_refused(repeats):
    with pytest.raises(ConfigError, match=r"loopGuard\.repeats"):
        Rig(LoopGuard, loopGuard={"repeats": repeats})


async def test_status_shows_the_loop_until_the_agent_moves_on():
    rig = Rig(LoopGuard).prompt()
    assert rig.status("loop-guard").state == "watching"
    await fail(rig, 3)
    assert rig.status("loop-guard").state == "stuck"
    assert "`make all`" in rig.status("loop-guard").summary
    for number in range(5):
        await rig.do("read", file_path=f"f{number}")
    status = rig.status("loop-guard")
    assert (status.state, status.summary) == ("watching", "1 of 3 notes sent.")
