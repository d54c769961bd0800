import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.rig import TOOLS, Rig, todos

from dsh_spotter.core import events as ev
from dsh_spotter.hosts.dsh.translate import tools_event
from dsh_spotter.supervisors.todo import TodoGuard


async def listed(*statuses, **settings):
    rig = Rig(TodoGuard, todoGuard=settings).prompt()
    await rig.do("todo_write", todos=todos(*statuses or ["in_progress"]))
    return rig


async def work(rig, count):
    """Whether each of that many calls ran."""
    return [(await rig.do("read", file_path="a")).ran for _ in range(count)]


async def test_one_reminder_at_the_fifth_call_and_denials_from_the_ninth():
    rig = await listed()
    await work(rig, 4)
    assert not rig.heard
    await work(rig, 1)
    assert rig.heard[0].startswith("[todo-guard] You have made 5 tool calls")
    assert await work(rig, 5) == [True, True, True, False, False]
    assert "Call todo_write with the whole list" in (await rig.bash("ls")).text
    assert len(rig.heard) == 1
    assert rig.status("todo-guard").state == "blocking"


async def test_the_thresholds_are_settings():
    assert await work(await listed(reminderAfterCalls=1, blockAfterCalls=2), 3) == [True, True, False]


async def test_a_successful_write_resets_the_count_and_a_failed_one_does_not():
    rig = await listed()
    await work(rig, 8)
    await rig.do("todo_write", todos=todos("pending"), is_error=True)
    assert await work(rig, 1) == [False]
    await rig.do("todo_write", todos=todos("pending"))
    assert await work(rig, 9) == [True] * 8 + [False]


@pytest.mark.parametrize("statuses", [(), ("completed", "completed")])
async def test_an_empty_or_completed_list_ends_enforcement(statuses):
    rig = await listed()
    await work(rig, 9)
    await rig.do("todo_write", todos=todos(*statuses))
    assert all(await work(rig, 12))
    assert await rig.finish() == ""


async def test_a_new_prompt_ends_enforcement_and_brings_no_stale_reminder():
    rig = await listed()
    for _ in range(9):
        await rig.call("read", file_path="a")
    rig.prompt("Something else.")
    assert all(await work(rig, 12))
    assert not rig.heard


async def test_a_turn_that_the_human_did_not_start_keeps_the_list():
    rig = await listed()
    await work(rig, 8)
    rig.feed(ev.TurnEnded("completed"), ev.TurnStarted(), ev.HumanSaid("Blue.", "Which?", is_prompt=False))
    assert await work(rig, 1) == [False]


@pytest.mark.parametrize(
    "tool",
    ["run_code", "ask_user_question", "exit_plan_mode", "send_message", "job_output", "subagent_result"],
)
async def test_exempt_tools_are_neither_counted_nor_blocked(tool):
    rig = await listed()
    for _ in range(10):
        await rig.do(tool)
    assert await work(rig, 9) == [True] * 8 + [False]
    assert (await rig.do(tool)).ran


async def test_native_calls_and_sub_calls_share_one_counter():
    rig = await listed()
    await work(rig, 5)
    assert [(await rig.call("read", outer="program")).ran for _ in range(4)] == [True, True, True, False]


async def test_the_count_survives_a_restart():
    rig = await listed()
    await work(rig, 6)
    await rig.restart()
    assert await work(rig, 3) == [True, True, False]
    assert len(rig.heard) == len(rig.rows("note")) == 1


async def test_an_agent_without_the_tool_is_never_blocked():
    rig = await listed()
    await work(rig, 8)
    rig.feed(tools_event([tool for tool in TOOLS if tool != "todo_write"]))
    assert all(await work(rig, 5))


async def test_switched_off_it_does_nothing():
    rig = await listed(enabled=False)
    assert all(await work(rig, 12))
    assert await rig.finish() == ""
    assert not rig.heard


async def test_a_finish_with_open_items_is_questioned_once():
    rig = await listed("completed", "pending")
    asked = await rig.finish()
    assert "- Item 2" in asked
    assert "Item 1" not in asked
    assert "not a request for more work" in asked
    await rig.do("todo_write", todos=todos("completed", "in_progress"))
    assert await rig.finish() == ""
    assert rig.status("todo-guard").unfinished == ("open todo: Item 2",)


@pytest.mark.parametrize(
    "text",
    [
        "Go on?",
        "Done.\n\nShall I? Tell me.\n",
        "要继续吗？",
        "هل أتابع؟",
        "Να συνεχίσω;",
        "Շարունակե՞մ",
        "a\r\n\r\nb?",
    ],
)
async def test_an_agent_that_asks_the_user_is_not_questioned(text):
    assert await (await listed()).finish(text) == ""


@pytest.mark.parametrize("text", ["Why did it fail? A typo.\n\nDone.", "Why?\r\n \r\nDone; all good."])
async def test_a_question_in_an_earlier_paragraph_does_not_count(text):
    assert await (await listed()).finish(text)


@pytest.mark.parametrize("event", [ev.Reconfigured(planning=True), ev.TurnEnded("cancelled")])
async def test_a_planning_or_cancelled_agent_is_not_questioned(event):
    rig = await listed()
    rig.feed(event)
    assert await rig.finish() == ""


@given(st.lists(st.sampled_from(["call", "call", "call", "batch", "step", "write", "restart"]), max_size=60))
def test_no_call_is_denied_before_a_reminder_has_been_read(moves):
    async def play():
        rig = await listed()
        calls, heard = 0, 0
        for move in moves:
            if move == "step":
                rig.step()
            elif move == "restart":
                await rig.restart()
            elif move == "write":
                await rig.call("todo_write", todos=todos("pending"))
                calls, heard = 0, len(rig.heard)
            for _ in range({"call": 1, "batch": 6}.get(move, 0)):
                calls += 1
                reminded = len(rig.heard) > heard
                assert (await rig.call("read")).ran == (calls <= 8 or not reminded)
            assert len(rig.heard) <= heard + 1

    asyncio.run(play())
