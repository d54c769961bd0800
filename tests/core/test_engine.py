import asyncio

import pytest
from support.rig import ESCALATE, Rig

from dsh_spotter.core import events as ev
from dsh_spotter.plugin import Allow, Ask, Deny, Note, Rewrite, Supervisor, UsageError

HUMAN = {"has_human": True}


def supervisor(name, **hooks):
    return type(name, (Supervisor,), {"name": name, **hooks})


def answering(name, answer, hook="before_call"):
    return supervisor(name, **{hook: lambda self, *_: answer})


def finishing(name, note):
    async def before_finish(self):
        return note

    return supervisor(name, before_finish=before_finish)


def crash(self, *_):
    raise RuntimeError("it broke")


async def test_rewrites_run_first_then_free_gates_then_costly_ones():
    order = []

    def costly(self, call):
        async def deliberate():
            order.append("costly")

        return deliberate

    rig = Rig(
        supervisor("costly", before_call=costly),
        supervisor("free", before_call=lambda self, call: order.append(f"free {call.command}")),
        answering(
            "rewriter", Rewrite(drop=("x",), put={"command": "new"}, note="[rewriter] changed"), "rewrite"
        ),
    )
    outcome = await rig.call("bash", command="old", x=1)
    assert order == ["free new", "costly"]
    assert (outcome.call.arguments, outcome.text) == ({"command": "new"}, "ok\n[rewriter] changed")


@pytest.mark.parametrize("answer", [Deny("No."), Ask("Unsure.")])
async def test_a_free_denial_or_hand_over_spares_the_model_call(answer):
    rig = Rig(
        answering("costly", lambda: pytest.fail("it was asked")), answering("free", answer), facts=HUMAN
    )
    outcome = await rig.call("bash")
    assert [*outcome.asked, outcome.text][0] == f"[free] {answer.reason}"


async def test_a_denial_beats_a_hand_over_which_beats_an_allow():
    allow, ask = answering("a", Allow("Fine.")), answering("b", Ask("Unsure."))
    assert (await Rig(allow, ask, facts=HUMAN).call("bash")).asked == ["[b] Unsure."]
    assert (await Rig(allow, ask, answering("c", Deny("No.")), facts=HUMAN).call("bash")).text == "[c] No."


async def test_an_allow_before_a_call_does_not_grant_its_escalation():
    outcome = await Rig(answering("a", Allow("Fine.")), facts=HUMAN).call("bash", **ESCALATE)
    assert outcome.asked == ["the host's own request"]


@pytest.mark.parametrize("facts", [{}, HUMAN | {"approvals": False}])
async def test_with_no_human_a_hand_over_is_a_refusal_that_gives_the_cause(facts):
    rig = Rig(answering("gate", Ask("It looks odd.")), facts=facts)
    outcome = await rig.call("bash", command="x")
    assert outcome.text.startswith("[gate] It looks odd. No human can be asked here")
    assert [row.kind for row in rig.rows()] == ["refuse", "outcome"]
    assert rig.status().unfinished == ("refused for want of a human: bash: x",)


async def hang():
    await asyncio.Event().wait()


@pytest.mark.parametrize(
    ("hooks", "cause"),
    [
        ({"before_call": crash}, "RuntimeError: it broke"),
        ({"before_call": lambda self, call: True}, "True is not a decision"),
        ({"before_call": lambda self, call: hang, "patience": 0.01}, "it took too long"),
        ({"before_call": lambda self, call: None, "__init__": crash}, "RuntimeError: it broke"),
    ],
)
async def test_a_gate_that_fails_sends_the_call_to_the_human(hooks, cause):
    rig = Rig(supervisor("gate", **hooks), facts=HUMAN)
    for _ in range(2):
        assert cause in (await rig.call("bash")).asked[0]
    assert len(rig.host.notices) == len(rig.rows("notice")) == 1
    assert not rig.status().healthy
    assert cause in rig.status().summary


@pytest.mark.parametrize(
    "hook", ["on_event", "rewrite", "after_call", "before_step", "before_finish", "status"]
)
async def test_advice_that_fails_is_reported_and_harms_nobody(hook):
    rig = Rig(supervisor("broken", **{hook: crash}), finishing("sound", Note("Wait."))).prompt()
    assert (await rig.bash("ls")).ran
    assert await rig.finish() == "[sound] Wait."
    assert not rig.status().healthy
    assert rig.host.notices == ["[spotter] broken failed (RuntimeError: it broke)"]


async def test_a_child_that_cannot_be_set_up_is_reported_to_the_host():
    rig = Rig(supervisor("broken", set_up=crash))
    assert await rig.engine.set_up() == {}
    with pytest.raises(UsageError, match="it broke"):
        await rig.child().engine.set_up()


@pytest.mark.parametrize("answer", [Allow("Fine."), Deny("No.")])
async def test_a_decision_that_cannot_be_journalled_goes_to_the_human(answer):
    rig = Rig(answering("gate", answer, "on_approval"), facts=HUMAN)
    rig.journal.problem = "disk full"
    assert "The journal cannot be written (disk full)" in (await rig.call("bash", **ESCALATE)).asked[0]
    assert not rig.rows("allow", "deny")
    assert (await rig.call("bash")).ran


async def test_with_no_usable_config_only_harmless_calls_pass():
    rig = Rig(answering("gate", None), facts=HUMAN)
    rig.ports.config.usable, rig.ports.config.error = False, "config.yaml:3: oops"
    assert "config.yaml:3: oops" in (await rig.call("bash")).asked[0]
    assert not (await rig.call("read")).asked
    assert rig.engine.gate.pass_list() == []


async def test_a_third_partys_gate_keeps_every_tool_off_the_pass_list_unless_it_says_otherwise():
    assert Rig(answering("gate", None)).engine.gate.pass_list() == []
    assert "bash" in Rig(answering("adviser", None, "before_step")).engine.gate.pass_list()


async def test_notes_of_one_step_are_one_message():
    rig = Rig(
        answering("a", Note("One."), "before_step"), answering("b", Note("Two.", tag="b:x"), "before_step")
    )
    assert rig.step() == "[a] One.\n\n[b:x] Two."
    assert [(row.supervisor, row.data["text"]) for row in rig.rows("note")] == [("a", "One."), ("b", "Two.")]


async def test_a_continuation_is_the_only_message_of_its_step():
    rig = Rig(answering("a", Note("By the way."), "before_step"), finishing("b", Note("Wait.")))
    assert await rig.finish() == "[b] Wait.\n\n[a] By the way."
    assert len(rig.heard) == 1


async def test_a_note_for_a_step_never_causes_one():
    assert await Rig(answering("a", Note("By the way."), "before_step")).finish() == ""


async def test_the_finish_waits_for_children_before_it_hears_anyone():
    order = []

    async def hold_finish(self):
        await asyncio.sleep(0)
        order.append("held")

    async def before_finish(self):
        order.append("heard")

    await Rig(supervisor("a", before_finish=before_finish), supervisor("b", hold_finish=hold_finish)).finish()
    assert order == ["held", "heard"]


async def test_a_turn_is_continued_at_most_twice_a_prompt_across_restarts():
    rig = Rig(finishing("nag", Note("More."))).prompt()
    assert await rig.finish()
    await rig.restart()
    assert [bool(await rig.finish()) for _ in range(2)] == [True, False]
    assert not await rig.engine.wake("nag", Note("More."))
    assert await rig.prompt().finish()


async def test_nothing_wakes_a_busy_or_cancelled_agent():
    rig = Rig(finishing("nag", Note("More."))).prompt()
    assert not await rig.engine.wake("nag", Note("Busy."))
    rig.feed(ev.TurnEnded("completed"))
    assert await rig.engine.wake("nag", Note("Idle."))
    rig.feed(ev.TurnStarted(), ev.TurnEnded("cancelled"))
    assert not await rig.engine.wake("nag", Note("Cancelled."))
    assert [message.text for message in rig.host.wakes] == ["[nag] Idle."]


async def test_a_replay_puts_rows_back_between_the_same_events():
    class Keeper(Supervisor):
        name = "keeper"

        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.seen = []

        def on_event(self, event):
            self.seen.append(type(event).__name__)
            if isinstance(event, ev.CallStarted):
                self.context.record("saw", tool=event.call.tool)

        def on_record(self, row):
            self.seen.append(row.data["tool"])

        async def on_command(self, arguments):
            return " ".join(self.seen)

    rig = Rig(Keeper).prompt()
    await rig.do("read")
    await rig.child().do("grep")
    await rig.do("bash")
    live = await rig.command("/keeper")
    await rig.restart()
    assert await rig.command("/keeper") == live
    assert "CallFinished StepStarted grep CallStarted bash" in live
    assert len(rig.rows("saw")) == 3


async def test_an_outcome_missed_while_down_is_journalled_on_restart():
    rig = Rig(answering("gate", Deny("No.")))
    await rig.call("bash")
    await rig.call("bash")
    rig.journal.rows.pop()
    await rig.restart()
    assert [row.kind for row in rig.rows()] == ["deny", "outcome"] * 2
