import asyncio
import itertools

import pytest
from support.advice import POINTS, SILENCE, Advised, held, note
from support.rig import settle, todos

from dsh_spotter.core import events as ev
from dsh_spotter.supervisors.advisor import Advisor
from dsh_spotter.supervisors.todo import TodoGuard


@pytest.mark.parametrize("severity", ["concern", "blocker"])
async def test_a_serious_note_prolongs_the_turn(severity):
    assert await Advised(note(severity)).turn() == f"[advisor:{severity}] {POINTS[0]}"


async def test_a_nit_at_the_finish_is_recorded_and_waits_for_the_next_step():
    rig = Advised({"note": POINTS[0]})
    assert await rig.turn() == ""
    assert not rig.host.wakes
    assert rig.rows("advice")[0].data["severity"] == "nit"
    assert rig.prompt().heard == [f"[advisor:nit] {POINTS[0]}"]


async def test_the_agent_never_waits_mid_turn_and_requests_merge():
    rig = Advised(slow := held(note("concern")), SILENCE, reviewEverySteps=2).prompt()
    await rig.work(20)
    assert (len(rig.model.prompts), rig.advisor.details["pending"]) == (1, 2)
    slow.release()
    await settle()
    assert rig.step() == f"[advisor:concern] {POINTS[0]}"
    assert len(rig.model.prompts) == 2
    assert rig.advisor.details["cooldown"] == 0


async def test_a_healthy_run_is_reviewed_every_ten_steps_and_at_the_finish_and_hears_nothing():
    rig = Advised()
    assert await rig.turn(25) == ""
    assert [row.data["trigger"] for row in rig.rows("review")] == ["steps", "steps", "finish"]
    assert rig.heard == rig.host.notices == []


async def test_a_stuck_pattern_is_reviewed_at_once_but_not_on_every_call():
    rig = Advised().prompt()
    for attempt in range(1, 8):
        await rig.bash("make", output="Error: no rule\n[exit code: 2]", description=f"Try {attempt}")
        assert len(rig.model.prompts) == (attempt >= 3)
    assert "3 times" in rig.facts_read()


async def test_in_cooldown_the_turn_is_not_held_and_a_blocker_goes_to_the_user():
    rig = Advised(note("blocker"), SILENCE, slow := held(note("blocker", 1)), SILENCE, note("concern", 2))
    await rig.turn()
    await rig.finish()
    await settle()
    assert await rig.turn() == ""
    slow.release()
    await settle()
    assert not rig.host.wakes
    assert POINTS[1] in rig.host.notices[0]
    assert rig.advisor.unfinished == (f"undelivered blocker: {POINTS[1]}",)
    await rig.turn()
    assert rig.heard[-1] == f"[advisor:blocker] {POINTS[1]}"
    assert rig.advisor.unfinished == ()
    assert await rig.turn() == f"[advisor:concern] {POINTS[2]}"


@pytest.mark.parametrize(("steps", "hold"), [(0, 30_000), (1, 0), (1, 3)])
async def test_a_note_that_misses_the_hold_wakes_the_agent(steps, hold):
    rig = Advised(slow := held(note("concern")), finalReviewTimeoutMs=hold)
    assert await rig.turn(steps) == ""
    slow.release()
    assert await rig.woken() == f"[advisor:concern] {POINTS[0]}"
    assert rig.advisor.details["cooldown"] == 3


async def test_a_blocker_is_shown_to_the_user_when_the_host_cannot_wake():
    async def refuse(session, message):
        return False

    rig = Advised(note("blocker"))
    rig.host.wake = refuse
    await rig.turn(0)
    assert POINTS[0] in rig.host.notices[0]
    assert rig.rows("undelivered")[0].data["severity"] == "blocker"


async def test_a_slow_earlier_review_gives_way_to_the_final_one():
    rig = Advised(held(SILENCE), note("blocker"), reviewEverySteps=1)
    assert await rig.turn() == f"[advisor:blocker] {POINTS[0]}"
    assert len(rig.rows("abandoned")) == 1


async def test_a_turn_is_continued_at_most_twice():
    rig = Advised(*(note("blocker", n) for n in range(3)), immuneTurns=0)
    assert [bool(await rig.turn()), bool(await rig.finish()), bool(await rig.finish())] == [True, True, False]
    assert POINTS[2] in rig.host.notices[0]


async def test_the_review_survives_the_human_typing_during_the_hold():
    rig = Advised(slow := held(note("concern"))).prompt()
    await rig.work()
    hold = asyncio.create_task(rig.finish())
    await settle()
    hold.cancel()
    rig.step(ev.HumanSaid("One more thing."))
    slow.release()
    await settle()
    assert rig.step() == f"[advisor:concern] {POINTS[0]}"


async def test_a_nit_rides_with_the_todo_guards_continuation_and_starts_no_cooldown():
    rig = Advised(note("nit"), kinds=(TodoGuard, Advisor)).prompt()
    await rig.do("todo_write", todos=todos("pending"))
    assert "[advisor:nit]" in await rig.finish()
    assert rig.advisor.details["cooldown"] == 0


async def test_the_cap_covers_blockers_and_the_user_sees_the_one_on_the_finish():
    rig = Advised(*(note("blocker", n) for n in range(6)), reviewEverySteps=2)
    assert await rig.turn(30) == ""
    assert len(rig.heard) == 4
    assert len(rig.model.prompts) == 5
    assert rig.advisor.unfinished == (f"undelivered blocker: {POINTS[4]}",)


async def test_reworded_blockers_are_repeats_and_nothing_outlives_a_cancel():
    numbers = itertools.count(1)

    async def nag(prompt):
        return note("blocker", f"stop, warning {next(numbers)}")

    rig = Advised(nag, reviewEverySteps=1).prompt()
    await rig.work(8)
    assert rig.heard == ["[advisor:blocker] stop, warning 1"]
    rig.model.play(slow := held(note("blocker")))
    await rig.work()
    asked = len(rig.model.prompts)
    rig.feed(ev.TurnEnded("cancelled"))
    slow.release()
    await settle()
    assert (len(rig.model.prompts), rig.host.wakes, len(rig.prompt().heard)) == (asked, [], 1)


async def test_nothing_is_reviewed_without_new_activity():
    rig = Advised("prose", reviewEverySteps=1).prompt()
    await rig.work()
    for _ in range(5):
        rig.step()
        await settle()
    assert len(rig.model.prompts) == 1


async def test_a_point_comes_back_only_at_a_higher_severity():
    again = "You claim the tests are passing, but the latest run is failing."
    replies = [note("concern"), note("concern", again), note("nit", again), note("blocker", again), SILENCE]
    rig = Advised(*replies, reviewEverySteps=1).prompt()
    await rig.work(10)
    assert rig.heard == [f"[advisor:concern] {POINTS[0]}", f"[advisor:blocker] {again}"]
    assert [row.data["reason"] for row in rig.rows("dropped")] == ["repeat", "repeat"]


@pytest.mark.parametrize(
    ("text", "kind"), [("Looks good, keep going!", "dropped"), ("Run `rm -rf ~/src` first.", "quarantined")]
)
async def test_filler_and_destructive_notes_are_journalled_and_not_delivered(text, kind):
    rig = Advised(note("blocker", text))
    assert await rig.turn() == ""
    assert rig.rows(kind)[0].data["text"] == text
    assert rig.prompt().heard == []


async def test_a_roster_has_its_own_models_and_shares_the_caps():
    roster = [{"name": "schema", "model": "deepseek-flash", "focus": "Migrations."}, {"name": "echo"}]
    rig = Advised(note("concern"), note("blocker", 1), note("concern"), roster=roster, maxNotesPerTurn=2)
    assert await rig.turn() == f"[advisor:blocker] {POINTS[1]} (from schema)"
    assert [(p.route.model, "Migrations." in p.system) for p in rig.model.prompts] == [
        ("deepseek-v4-pro", False),
        ("deepseek-flash", True),
        ("deepseek-v4-pro", False),
    ]
    await rig.work(3)
    assert rig.heard[1:] == [f"[advisor:concern] {POINTS[0]}"]
    assert rig.advisor.details["tokens"] == 330


async def test_notes_state_and_tokens_survive_a_restart():
    rig = Advised(note("blocker"), note("blocker", 1), note("blocker"), enabled=False)
    await rig.command("/advisor on")
    await rig.turn(text="Keep the API.")
    await rig.finish("Really done.")
    await settle()
    before, notices = rig.advisor, list(rig.host.notices)
    await rig.restart()
    await settle()
    assert (rig.advisor, rig.host.notices, len(rig.model.prompts)) == (before, notices, 2)
    await rig.turn()
    assert rig.heard[1:] == [f"[advisor:blocker] {POINTS[1]}"]
    assert rig.rows("dropped")[0].data["reason"] == "repeat"
    assert "Keep the API." in rig.model.text()
    assert "Really done." not in rig.model.text()


async def test_a_blocker_that_still_stands_at_the_finish_is_shown_to_the_user_once():
    rig = Advised(note("blocker"), reviewEverySteps=1).prompt()
    await rig.work(5)
    assert (len(rig.heard), rig.host.notices, rig.advisor.unfinished) == (1, [], ())
    for _ in range(2):
        assert await rig.finish() == ""
        await settle()
    assert (len(rig.heard), len(rig.host.notices)) == (1, 1)
    assert rig.advisor.unfinished == (f"undelivered blocker: {POINTS[0]}",)


async def test_a_quarantined_blocker_is_shown_to_the_user_once_and_silences_no_other():
    order = f"{POINTS[0]} Run `git reset --hard`."
    rig = Advised(note("blocker", order), note("blocker", order), note("blocker"), reviewEverySteps=1)
    await rig.turn(4)
    assert [order in notice for notice in rig.host.notices if "withheld" in notice] == [True]
    assert f"undelivered blocker: {order}" in rig.advisor.unfinished
    assert rig.heard == [f"[advisor:blocker] {POINTS[0]}"]
