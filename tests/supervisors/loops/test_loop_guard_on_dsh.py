import json

from support.world import bash

from dsh_spotter.testing import call, say

FAILING = "date +'started %T.%N'; echo 'Error: no database' >&2; exit 1"


def steps_with(text, model):
    return [step for step, request in enumerate(model.agent.requests) if text in request.news]


def test_a_disguised_loop_gets_its_note_and_a_replay_of_the_log_agrees(world, model):
    reads = [call("read", file_path=str(world.write(f"file{n}.txt"))) for n in range(9)]
    script = reads[:4]
    for attempt, read in enumerate(reads[4:]):
        script += [bash(FAILING, description=f"Attempt {attempt}"), read]
    done = world.run([*script, say("I give up.")])

    # The attempts are the answers to requests 4, 6, 8, 10 and 12.
    assert steps_with("[loop-guard]", model) == [9]
    assert "the same error (`Error: no database`) 3 times" in model.agent.requests[9].news
    assert len(steps_with("[exit code: 1]", model)) == 5
    assert len(model.agent.requests) == len(script) + 1

    report = json.loads(world.spotter("replay", "--json", world.dsh_home / "sessions").stdout)
    assert (report["id"], report["calls"], report["firstStuckStep"]) == (done.session, 14, 8)
    assert [(action["step"], action["supervisor"]) for action in report["actions"]] == [(8, "loop-guard")]


def test_it_leaves_identical_calls_to_dshs_own_reminder(world, model):
    world.run([*[bash(FAILING)] * 9, say("I give up.")])
    assert steps_with("You are repeating", model) == [3]
    assert steps_with("Repeated tool call", model) == [5, 8]
    assert steps_with("[loop-guard]", model) == []

    report = json.loads(world.spotter("replay", "--json", world.dsh_home / "sessions").stdout)
    assert (report["firstStuckStep"], report["actions"]) == (2, [])
