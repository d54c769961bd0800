import json

import pytest

from dsh_spotter.core import events as ev
from dsh_spotter.core.session import Session
from dsh_spotter.hosts.dsh.calls import build_call, build_result
from dsh_spotter.hosts.dsh.translate import Translator

QUESTION = {"questions": [{"id": "q", "question": "Delete build/?"}]}
ANSWER = json.dumps({"answers": [{"id": "q", "selected": ["Yes"], "custom": "all of it"}]})


def content(text):
    return [{"type": "text", "text": text}]


def words(*events, child=False):
    session = Session("s", "/work", Session("parent", "/work") if child else None)
    translator = Translator(session)
    found = [event for kind, data in events for event in translator.events(kind, data)]
    return [event for event in found if isinstance(event, ev.HumanSaid)]


def tool(name, arguments, text, is_error=False):
    result = {"message": {"toolCallId": "c", "content": content(text), "isError": is_error}}
    return ("tool/call", {"callId": "c", "name": name, "arguments": json.dumps(arguments)}), (
        "tool/result",
        result,
    )


def message(kind, text="Go."):
    return "user/message", {"content": content(text), "source": {"kind": kind, "senderSessionId": "x"}}


def test_only_a_top_level_user_message_is_the_humans():
    assert words(message("user")) == [ev.HumanSaid("Go.")]
    assert not words(message("user"), child=True)
    for kind in (
        "agent-instructions",
        "agent-message",
        "compact-checkpoint",
        "runtime-context",
        "spotter",
        "goal",
    ):
        assert not words(message(kind))


def test_an_answer_to_a_question_is_the_humans_and_the_question_is_not():
    late = message("user-question-reply", json.dumps(QUESTION | json.loads(ANSWER)))
    for events in (tool("ask_user_question", QUESTION, ANSWER), [late]):
        (said,) = words(*events)
        assert (said.text, said.is_prompt) == ("Yes; all of it", False)
        assert "Delete build/?" in said.answering
        assert not words(*events, child=True)


def test_a_plan_counts_only_as_the_human_answered_it():
    (said,) = words(*tool("exit_plan_mode", {"plan": "# Drop it"}, "Plan approved — carry on."))
    assert (said.text, said.answering) == ("I approve this plan.", "# Drop it")
    feedback = "Error: The user chose to keep planning; their feedback: keep the table"
    assert "do not approve" in words(*tool("exit_plan_mode", {"plan": "x"}, feedback, True))[0].text


@pytest.mark.parametrize(
    "events",
    [
        tool("bash", QUESTION, ANSWER),
        tool("ask_user_question", QUESTION, ANSWER, is_error=True),
        tool("ask_user_question", QUESTION, '{"pending": true}'),
        tool("exit_plan_mode", {"plan": "x"}, "The user dismissed the plan review"),
    ],
)
def test_no_other_result_is_the_humans(events):
    assert not words(*events)


@pytest.mark.parametrize(
    ("mode", "justification", "escalates"),
    [
        ("danger-full-access", "why", True),
        ("danger-full-access", " ", False),
        ("workspace-write", "why", False),
        ("read-only", "why", False),
        (["danger-full-access"], "why", False),
    ],
)
def test_only_a_wider_mode_with_a_reason_is_an_escalation(mode, justification, escalates):
    arguments = {"sandbox_permissions": mode, "justification": justification}
    call = build_call(Session("s", "/work"), "c", "bash", arguments, escalates=True)
    assert (call.escalation is not None) == escalates


def test_calls_follow_the_working_directory():
    session = Session("s", "/work", cwd="/work/sub")
    assert build_call(session, "c", "bash", {"workdir": "../lib"}).cwd == "/work/lib"
    assert build_call(session, "c", "read", {"file_path": "a"}).path == "/work/sub/a"
    assert build_call(session, "c", "bash", "not an object").command is None


@pytest.mark.parametrize(
    ("ending", "code"),
    [
        ("", 0),
        ("[timed out after 5ms]\nand more", 0),
        ("[exit code: 3]", 3),
        ("[timed out after 5ms]", 128),
        ("[stopped: the user stopped it]", 128),
        ("[timed out after 5ms]\n[killed by signal: SIGTERM]", 128),
        ("[still running after 5ms; moved to background job bash-1]\n" + "More to come. " * 12, None),
    ],
)
def test_only_a_command_that_ran_to_a_good_end_exits_0(ending, code):
    call = build_call(Session("s", "/work"), "c", "bash", {"command": "make"})
    assert build_result(call, f"building\n{ending}", False).exit_code == code
