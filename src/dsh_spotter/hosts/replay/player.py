"""Playing one session's events to an engine, and noting what it would have done."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from dsh_spotter.core import events as ev
from dsh_spotter.core.decisions import Ask, Deny, Message
from dsh_spotter.core.engine import Engine
from dsh_spotter.core.supervisor import Approval
from dsh_spotter.evidence.text import excerpt, one_line
from dsh_spotter.hosts.dsh.calls import escalation_request

_MESSAGES = (ev.HumanSaid, ev.TaskGiven, ev.HostWarnedOfRepeat, ev.AgentMessaged, ev.ChildSettled)
_SUBJECT_CHARS = 120


@dataclass(frozen=True, slots=True)
class Action:
    step: int
    """From zero. For a note, the step after which the agent would have read it."""
    supervisor: str
    kind: Literal["note", "deny", "ask", "review"]
    text: str = ""


@dataclass(frozen=True, slots=True)
class Report:
    id: str
    calls: int
    first_stuck_step: int | None
    actions: tuple[Action, ...]

    @property
    def reviews(self) -> int:
        return sum(action.kind == "review" for action in self.actions)


class Player:
    """The recorded agent hears nothing of what the engine says, and carries on as it did."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._session = engine.session
        self._actions: list[Action] = []
        self._steps: dict[str, int] = {}
        self._incoming: list[ev.Event] | None = None
        """A step's messages are logged after its start, which waits here until they are known."""

    def play(self, events: Iterable[ev.Event]) -> None:
        for event in events:
            # What Spotter said at the time would pass for what these settings say.
            if isinstance(event, ev.SpotterSaid):
                continue
            if self._incoming is not None and isinstance(event, _MESSAGES):
                self._incoming.append(event)
                continue
            self._start_step()
            if isinstance(event, ev.StepStarted):
                self._incoming = []
                continue
            if isinstance(event, ev.TurnEnded) and event.reason == "completed":
                self._say(asyncio.run(self._engine.voice.before_finish()))
            self._engine.feed(event)
            if isinstance(event, ev.CallStarted):
                self._gate(event.call)

    def finish(self) -> Report:
        self._start_step()
        stuck = self._engine.status()["loop-guard"].details["firstStuckCall"]
        self._engine.close()
        return Report(self._session.id, self._session.calls, self._steps.get(stuck), tuple(self._actions))

    @property
    def _step(self) -> int:
        return max(0, self._session.step - 1)

    def _start_step(self) -> None:
        incoming, self._incoming = self._incoming, None
        if incoming is not None:
            self._say(self._engine.voice.before_step(incoming))
            for event in (ev.StepStarted(), *incoming):
                self._engine.feed(event)

    def _say(self, message: Message | None) -> None:
        if message:
            redact = self._engine.context.redactor.text
            self._actions += [Action(self._step, n.author, "note", redact(n.text)) for n in message.notes]
            self._engine.feed(ev.SpotterSaid(message))

    def _gate(self, call: ev.Call) -> None:
        self._steps[call.id] = self._step
        request = escalation_request(call)
        approval = Approval(call, request) if request and self._session.approvals else None
        for name, answer in self._engine.gate.rehearse(call, approval).items():
            if callable(answer):
                self._actions.append(Action(self._step, name, "review"))
            elif isinstance(answer, Deny | Ask):
                redactor = self._engine.context.redactor
                subject = one_line(excerpt(call.subject, _SUBJECT_CHARS, redactor))
                text = f"{call.tool} {subject}".strip() + f": {redactor.text(answer.reason)}"
                self._actions.append(
                    Action(self._step, name, "deny" if isinstance(answer, Deny) else "ask", text)
                )
