"""dsh's session events as neutral ones. Reads the stored form and the bridge's slimmer form alike."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any, Literal

from dsh_spotter.core import events as ev
from dsh_spotter.core.decisions import Message, Note
from dsh_spotter.core.session import Session
from dsh_spotter.hosts.dsh.calls import SANDBOX_MODES, build_call, build_result, kind_of

SOURCE_KIND = "spotter"
_TURN_ENDS: dict[str, Literal["completed", "cancelled"]] = {"completed": "completed", "aborted": "cancelled"}
_PLAN_FEEDBACK = "Error: The user chose to keep planning; their feedback: "


def encode_message(message: Message | None) -> dict[str, Any] | None:
    """The notes ride in the message's source, which dsh stores and stock dsh ignores."""
    if message is None:
        return None
    notes = [asdict(note) for note in message.notes]
    source = {"kind": SOURCE_KIND, "form": "notice", "summary": " ".join(f"[{n['tag']}]" for n in notes)}
    return {"text": message.text, "source": source | {"notes": notes, "continues": message.continues}}


def tools_event(names: Sequence[str]) -> ev.Reconfigured:
    return ev.Reconfigured(tools={name: kind_of(name) for name in names})


def text_of(content: Sequence[Mapping[str, Any]] | None) -> str:
    return "\n".join(block["text"] for block in content or () if block.get("type") == "text")


class Translator:
    """For one session, whose view must have folded each event before the next is translated."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._running: dict[str, ev.Call] = {}
        self._questions: dict[str, str] = {}

    def events(self, kind: str, data: Mapping[str, Any]) -> Iterator[ev.Event]:
        match kind:
            case "step/start":
                yield ev.StepStarted()
            case "tool/call":
                yield self._started(data["callId"], data["name"], _parsed(data["arguments"]), None)
            case "tool/ptc-dispatch-start":
                yield self._started(data["subCallId"], data["name"], data["arguments"], data["rootCallId"])
            case "tool/result":
                yield from self._finished(data["message"]["toolCallId"], data["message"])
            case "tool/ptc-dispatch":
                yield from self._finished(data["subCallId"], data)
            case "assistant/message":
                yield ev.AgentSaid(text_of(data["message"]["content"]))
            case "user/message":
                yield from self.message(data)
            case "turn/start":
                yield ev.TurnStarted()
            case "turn/end":
                self._running.clear()
                yield ev.TurnEnded(_TURN_ENDS.get(data["reason"]["kind"], "failed"))
            case "todo/write":
                yield ev.TodosWritten(tuple(ev.Todo(t["content"], t["status"]) for t in data["todos"]))
            case "approval/asked" if "callId" in data:
                self._questions[data["id"]] = data["callId"]
            case "approval/decided" if data["id"] in self._questions:
                yield ev.ApprovalSettled(
                    self._questions.pop(data["id"]), data["outcome"].removesuffix("-once")
                )
            case "request/header":
                config = data["header"]["config"]
                yield ev.Reconfigured(route=ev.Route(config["provider"], config["model"]))
            case "sandbox/mode":
                yield ev.Reconfigured(sandbox=SANDBOX_MODES.get(data["mode"], "off"))
            case "approval/policy":
                yield ev.Reconfigured(approvals=data["policy"] != "never")
            case "plan/mode":
                yield ev.Reconfigured(planning=data["active"])
            case "working-directory/change":
                yield ev.Reconfigured(cwd=data["cwd"])

    def message(self, data: Mapping[str, Any]) -> Iterator[ev.Event]:
        """A user-role message, logged or about to be."""
        source, text = data["source"], text_of(data["content"])
        match source["kind"]:
            case "user":
                # A child's task has this kind too, and a model wrote it.
                yield ev.TaskGiven(text) if self._session.parent else ev.HumanSaid(text)
            case "user-question-reply":
                yield from self._answers(_parsed(text).get("questions"), text)
            case "spotter":
                notes = (Note(n["text"], n["kind"], n["tag"], n["author"]) for n in source.get("notes", ()))
                yield ev.SpotterSaid(Message(tuple(notes), source.get("continues", False)))
            case "repeat-tool-reminder":
                yield ev.HostWarnedOfRepeat()
            case "agent-message":
                yield ev.AgentMessaged(source["senderSessionId"], text)
            case "subagent-settled":
                yield ev.ChildSettled(source["senderSessionId"], text)

    def _started(self, id: str, tool: str, arguments: Any, parent: str | None) -> ev.CallStarted:
        call = self._running[id] = build_call(self._session, id, tool, arguments, parent)
        return ev.CallStarted(call)

    def _finished(self, id: str, result: Mapping[str, Any]) -> Iterator[ev.Event]:
        # dsh logs a result a second time when it prunes it, long after the call has ended.
        if (call := self._running.pop(id, None)) is None:
            return
        text, is_error = text_of(result["content"]), bool(result.get("isError"))
        yield ev.CallFinished(call, build_result(call, text, is_error))
        if call.tool == "ask_user_question" and not is_error:
            yield from self._answers(call.arguments.get("questions"), text)
        elif call.tool == "exit_plan_mode" and not self._session.parent:
            plan = str(call.arguments.get("plan"))
            if not is_error and text.startswith("Plan approved"):
                yield ev.HumanSaid("I approve this plan.", plan, is_prompt=False)
            elif is_error and text.startswith(_PLAN_FEEDBACK):
                feedback = text.removeprefix(_PLAN_FEEDBACK)
                yield ev.HumanSaid(f"I do not approve this plan yet. {feedback}", plan, is_prompt=False)

    def _answers(self, questions: Any, reply: str) -> Iterator[ev.HumanSaid]:
        if self._session.parent or not isinstance(questions, list):
            return
        asked = {question.get("id"): question for question in questions}
        for answer in _parsed(reply).get("answers") or ():
            if text := "; ".join(filter(None, [*answer.get("selected", ()), answer.get("custom")])):
                question = json.dumps(asked.get(answer.get("id")), ensure_ascii=False)
                yield ev.HumanSaid(text, question, is_prompt=False)


def _parsed(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
