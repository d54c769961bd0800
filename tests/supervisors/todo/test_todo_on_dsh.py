import json

from support.world import todo_write

from dsh_spotter.testing import call, calls, say


def reads(world, count):
    return [call("read", file_path=str(world.write(f"file{n}.txt"))) for n in range(count)]


def test_reminds_at_five_blocks_from_nine_and_recovers(world, model):
    script = [
        todo_write("in_progress"),
        *reads(world, 9),
        todo_write("completed"),
        *reads(world, 1),
        say("Done."),
    ]
    done = world.run(script, "--strict")
    news = [request.news for request in model.agent.requests]
    assert [step for step, text in enumerate(news) if "[todo-guard]" in text] == [6, 10]
    assert "Reconcile the whole list" in news[6]
    assert "did not run" in news[10]
    assert "1: text" in news[12]
    assert done.stdout == "Done.\n"
    assert "interventions  2 (todo-guard 2)" in done.stderr


def test_twelve_parallel_reads_after_a_fresh_list_all_run(world, model):
    world.run([todo_write("pending"), calls(*reads(world, 12)), todo_write("completed"), say("Done.")])
    assert model.agent.requests[2].news.count("1: text") == 12
    assert model.agent.requests[2].news.count("[todo-guard]") == 1


def test_code_mode_sub_calls_count_and_a_swallowed_denial_still_reaches_the_agent(world, model):
    def program(code):
        return call("run_code", code=code, description="Run it")

    read = f"await tools.read({{file_path: {json.dumps(str(world.write('a.txt')))}}});"
    script = [
        program("await tools.todo_write({todos: [{content: 'One', status: 'pending'}]});"),
        program(read * 8),
        program(f"try {{ {read} }} catch {{}} return 'swallowed';"),
        say("Shall I go on?"),
    ]
    world.run(script, env={"DSH_TOOLS_MODE": "ptc"})
    assert model.agent.requests[0].tools == ["run_code"]
    assert "[todo-guard] You have made 8 tool calls" in model.agent.requests[2].news
    assert "swallowed" in model.agent.requests[3].news
    assert "[todo-guard] This call did not run" in model.agent.requests[3].news


def test_an_agent_waiting_for_the_user_is_left_alone(world, model):
    script = [
        todo_write("completed", "pending", "pending", "pending"),
        say("Step 1 is done.\n\nShall I go on?"),
    ]
    done = world.run(script, task="Stop after step 1 so that I can review it.")
    assert len(model.agent.requests) == 2
    assert done.stderr.count("open todo") == 3


def test_an_agent_that_cannot_update_its_list_gets_one_nudge_and_no_block(world, model):
    withdraw = world.plugin("""
        export function apply(ctx) {
          ctx.on('tools/result', ({ name, agent }) => {
            if (name === 'todo_write') agent.ctx.tools.restrict({ deny: ['todo_write'] });
          });
        }""")
    done = world.run([todo_write("pending"), *reads(world, 10), say("done")], *withdraw, "--strict", code=3)
    last = model.agent.requests[-1]
    assert "todo_write" not in last.tools
    assert last.text.count("1: text") == 10
    assert last.text.count("[todo-guard]") == 1
    assert len(model.agent.requests) == 13
    assert "open todo: Item 1" in done.stderr


def test_a_child_has_its_own_counter(world, model):
    script = [
        *reads(world, 9),
        todo_write("pending"),
        *reads(world, 5),
        todo_write("completed"),
        say("Found."),
    ]
    child = model.on(lambda request: request.tools and "Your parent agent id" in request.text, script)
    world.run(
        [todo_write("pending"), call("subagent", description="Look", prompt="Look."), say("Shall I wait?")]
    )
    assert [step for step, request in enumerate(child.requests) if "[todo-guard]" in request.news] == [15]
    assert "[todo-guard]" not in model.agent.requests[-1].text
