import threading

from support.acp import Acp
from support.advice import ON, POINTS, SILENCE, note
from support.world import bash, wait_for

from dsh_spotter.testing import Reply, call, say

FAILING = "python3 -m unittest test_missing"
KEY = "sk-" + "Ab1" * 10


def once(condition, reply):
    def step(request):
        wait_for(condition)
        return reply

    return step


def test_a_loop_is_advised_in_its_turn_and_a_false_claim_meets_the_blocker_before_exit(world, model):
    def advise(request):
        if "All tests pass." in request.news:
            return say(note("blocker"), delay=1)
        return say(note("concern", "You are going in circles.") if "stuck" in request.news else SILENCE)

    world.configure(advisor=ON)
    model.advisor.play(advise)
    reads = [call("read", file_path=str(world.write(f"file{n}.txt", KEY))) for n in range(7)]
    tries = [bash(f"API_TOKEN={KEY} {FAILING}", description=f"Attempt {n}") for n in range(4)]
    loop = [tries[0], reads[4], tries[1], reads[5], tries[2], once(lambda: world.rows("advice"), reads[6])]
    script = [*reads[:4], *loop, tries[3], say("All tests pass."), say("The tests still fail.")]
    done = world.run(script, "--strict", task=f"Make the tests pass. The key is {KEY}.")

    agent, reviews = model.agent.requests, model.advisor.requests
    assert "[advisor:concern] You are going in circles." in agent[10].text
    assert f"[advisor:blocker] {POINTS[0]}" in agent[12].news
    assert done.stdout == "The tests still fail.\n"
    assert reviews[0].model == ON["model"]
    assert "The last test run failed" in reviews[1].news
    assert reviews[1].text.startswith(reviews[0].text)
    assert not any(text in review.text for review in reviews for text in (KEY, "[loop-guard]", "[advisor:"))


def test_replies_that_are_all_reasoning_fail_the_review_within_a_long_turn(world, model):
    world.configure(advisor=ON)
    model.advisor.play(Reply(reasoning="Let me think.", out_of_tokens=True))
    reads = [call("read", file_path=str(world.write(f"file{n}.txt", f"{n}"))) for n in range(60)]
    done = world.run([*reads, once(lambda: world.rows("failure"), say("Done."))])
    assert {row["error"] for row in world.rows("failure")} == {"unusable"}
    assert world.rows("failure")[0]["trigger"] == "steps"
    assert not world.rows("review")
    assert done.stderr.count("The advisor is degraded") == 1
    assert "unhealthy" in done.stderr


def test_a_blocker_past_the_cap_fails_a_strict_run(world, model):
    world.configure(advisor=ON | {"maxNotesPerTurn": 1, "immuneTurns": 0, "tools": ["read"]})
    world.write("WATCHDOG.md", "Watch the migrations.")
    world.write("notes.txt", "what the advisor looked up")
    model.advisor.play([call("read", file_path="notes.txt"), say(note("blocker")), say(note("blocker", 1))])
    done = world.run([bash("true"), say("Done."), say("Still done.")], "--strict", code=3)
    assert "Watch the migrations." in model.advisor.requests[0].text
    assert "what the advisor looked up" in model.advisor.requests[1].news
    assert f"undelivered blocker: {POINTS[1]}" in done.stderr


def test_the_command_switches_it_on_a_late_note_wakes_and_a_cancel_is_final(world, model):
    world.configure(advisor=ON | {"enabled": False, "immuneTurns": 0})
    config = world.home.config.read_text()
    host = Acp(world)
    assert "Advisor on" in host.command("/advisor on")
    model.agent.play([say("It is done."), say("I take that back.")])
    model.advisor.play([say(note("concern")), say(SILENCE)])
    host.prompt()
    wait_for(lambda: len(world.rows("review")) == 2)
    assert f"[advisor:concern] {POINTS[0]}" in model.agent.requests[1].news

    answer = threading.Event()
    model.agent.play([bash("true"), say("Done.")])
    model.advisor.play(once(answer.is_set, say(note("blocker", 1))))
    turn = host.begin("Now the next thing.")
    wait_for(lambda: len(model.advisor.requests) == 3)
    host.cancel()
    assert turn.result(60)["stopReason"] == "cancelled"
    wait_for(lambda: world.rows("abandoned"))
    answer.set()
    assert "pending: 0" in host.command("/advisor status")
    host.close()
    assert len(model.agent.requests) == 4
    assert world.home.config.read_text() == config
