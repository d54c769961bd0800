import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.rig import settle
from support.team import begun

from dsh_spotter.core import events as ev
from dsh_spotter.core.supervisor import UsageError


async def test_the_agent_is_told_the_ledger_when_it_changes_and_only_then():
    lead = await begun()
    child = await lead.delegate("fixer", "Mend [team] it")
    assert "still out" in lead.answer
    assert f"- fixer {child} (Mend (team) it): running" in lead.step()
    assert lead.step() == ""
    assert "reported, still at work" in lead.step(ev.AgentMessaged(child, "I am done."))
    await lead.restart()
    assert (lead.step(), lead.states()) == ("", [("reported", None)])
    assert lead.status("team").unfinished == (f"child unsettled: fixer {child} (Mend (team) it)",)
    lead.children.end(child)
    assert "settled, completed" in lead.step(ev.AgentMessaged(child, "A late report."))
    assert (lead.step(), lead.status("team").unfinished) == ("", ())


async def test_a_long_ledger_is_told_in_short():
    lead = await begun()
    await lead.children.activate("oldest", "Still going")
    for _ in range(30):
        lead.children.end(await lead.delegate("explorer"))
    told = lead.step()
    assert "- 22 settled earlier" in told
    assert "- subagent oldest (Still going): running" in told
    assert len(told.splitlines()) == 12


@given(
    st.lists(st.tuples(st.sampled_from(["start", "report", "end", "restart", "die"]), st.sampled_from("abc")))
)
def test_the_ledger_follows_any_history(history):
    async def play():
        lead, expected = await begun(), {}
        for action, id in history:
            out = expected.get(id) in ("running", "reported")
            if action == "start" and not out:
                lead.children.show(ev.Child(id, "A part"))
                expected[id] = "running"
            elif action == "report" and out:
                lead.step(ev.AgentMessaged(id, "News."))
                expected[id] = "reported"
            elif action == "end" and out:
                lead.children.end(id)
                expected[id] = "settled"
            elif action in ("restart", "die"):
                await lead.restart()
                if action == "die":
                    lead.children.seen.clear()
                    expected = dict.fromkeys(expected, "settled")
                lead.feed(ev.ChildrenSeen(tuple(lead.children.seen.values())))
            assert {c["id"]: c["state"] for c in lead.status("team").details["children"]} == expected

    asyncio.run(play())


async def test_a_result_is_read_only_by_the_parent_of_a_settled_child():
    lead, stranger = await begun(), await begun()
    child = await lead.delegate("oracle")
    lead.children.messages[child] = stranger.children.messages[child] = "[team] It is 42."
    assert "still at work" in await lead.result(child)
    lead.children.end(child)
    assert (await lead.result(child)).endswith("settled, completed. Its last message:\n(team) It is 42.")
    with pytest.raises(UsageError, match="No child of yours"):
        await stranger.result(child)


async def test_the_finish_waits_for_every_child_at_no_cost():
    lead = await begun()
    first, second = await lead.delegate("fixer"), await lead.delegate("oracle")
    finish = asyncio.create_task(lead.finish())
    lead.children.end(first)
    await settle()
    assert not finish.done()
    lead.children.end(second, "failed")
    assert await finish == ""
    assert (lead.session.continuations, lead.model.prompts) == (0, [])


async def test_a_wait_of_zero_holds_nothing_and_cancels_nothing():
    lead = await begun(waitTimeoutMs=0)
    await lead.delegate("fixer")
    assert await lead.finish() == ""
    assert (lead.children.cancelled, len(lead.status("team").unfinished)) == ([], 1)


async def test_with_nobody_there_a_timeout_cancels_and_stays_unfinished_until_the_next_prompt():
    lead = await begun(waitTimeoutMs=1)
    child = await lead.delegate("fixer")
    await lead.finish()
    await lead.restart()
    assert (lead.children.cancelled, lead.states()) == ([child], [("settled", "timed out")])
    assert lead.status("team").unfinished == (f"child timed out: fixer {child} (A part)",)
    assert lead.prompt().status("team").unfinished == ()


async def test_with_a_human_there_a_timeout_leaves_the_child_running():
    lead = await begun({"has_human": True}, waitTimeoutMs=1)
    child = await lead.delegate("fixer")
    await lead.finish()
    await lead.finish()
    assert (lead.children.cancelled, len(lead.status("team").unfinished)) == ([], 1)
    (notice,) = lead.host.notices
    assert "left running" in notice
    lead.children.end(child)
    assert lead.status("team").unfinished == ()


async def test_reports_do_not_buy_a_child_more_time():
    lead = await begun(waitTimeoutMs=200)
    child = await lead.delegate("fixer")
    for _ in range(100):
        hold = asyncio.create_task(lead.engine.voice.before_finish())
        if (await asyncio.wait([hold], timeout=0.02))[0]:
            break
        hold.cancel()
        lead.step(ev.AgentMessaged(child, "Nearly there."))
    assert lead.children.cancelled == [child]
