"""The session view: one fold over events, the same live, on resume and in replay."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from dsh_spotter.core import events as ev

MAX_CONTINUATIONS = 2

# Latin, Greek, Armenian, Arabic, Ethiopic, Limbu, Coptic, Vai, Bamum, Chakma, Adlam, the
# full-width and small forms of East Asian text, and the combined marks and emoji.
_QUESTION_MARK = re.compile(
    "[?\u00bf\u037e\u055e\u061f\u1367\u1945\u2cfa\u2cfb\ua60f\ua6f7\U00011143\U0001e95f"
    "\uff1f\ufe56\ufe16\u2047-\u2049\u203d\u2e2e\u2753\u2754]"
    # Greek is nearly always typed with a plain semicolon for its question mark.
    "|[\u0386-\u03ce];"
)


@dataclass(slots=True)
class Session:
    """Supervisors read it; only the engine folds events into it."""

    id: str
    workspace: str
    parent: "Session | None" = None
    has_human: bool = False
    """Whether the harness has a way to put a question to someone."""
    sandbox_works: bool = True
    preset: str | None = None

    cwd: str = ""
    sandbox: ev.SandboxMode = "workspace-write"
    approvals: bool = True
    """False when the harness rejects every approval request unheard."""
    planning: bool = False
    route: ev.Route | None = None
    tools: Mapping[str, ev.ToolKind] = field(default_factory=dict)

    live: bool = True
    """False while history is being replayed."""
    seq: int = -1
    """The position of the latest event in the harness's log."""
    turn: int = 0
    step: int = 0
    calls: int = 0
    running: bool = False
    cancelled: bool = False
    continuations: int = 0
    words: list[ev.HumanSaid] = field(default_factory=list)
    """All that the human has said. Compaction does not touch it."""
    task: str = ""
    todos: tuple[ev.Todo, ...] = ()
    last_said: str = ""

    def __post_init__(self) -> None:
        self.cwd = self.cwd or self.workspace

    @property
    def root(self) -> "Session":
        return self.parent.root if self.parent else self

    @property
    def attended(self) -> bool:
        """Whether an approval can be handed to a human."""
        return self.has_human and self.approvals and self.parent is None

    @property
    def may_continue(self) -> bool:
        return not self.cancelled and self.continuations < MAX_CONTINUATIONS

    @property
    def open_todos(self) -> list[ev.Todo]:
        return [todo for todo in self.todos if todo.open]

    @property
    def question(self) -> str | None:
        """The agent's last paragraph, if it puts a question."""
        paragraph = re.split(r"\n[^\S\n]*\n", self.last_said.strip())[-1]
        return paragraph if _QUESTION_MARK.search(paragraph) else None

    def fold(self, event: ev.Event) -> None:
        match event:
            case ev.CallStarted():
                self.calls += 1
            case ev.StepStarted():
                self.step += 1
            case ev.AgentSaid(text):
                self.last_said = text
            case ev.TurnStarted():
                self.turn += 1
                self.running = True
            case ev.TurnEnded(reason):
                self.running = False
                self.cancelled = self.cancelled or reason == "cancelled"
            case ev.HumanSaid():
                self.words.append(replace(event, answering=event.answering or self.question))
                self.last_said = ""
                if event.is_prompt:
                    self._start_afresh()
            case ev.TaskGiven(text):
                self.task = text
                self._start_afresh()
            case ev.SpotterSaid(message):
                self.continuations += message.continues
            case ev.TodosWritten(todos):
                self.todos = todos
            case ev.Reconfigured():
                for name in event.__slots__:
                    if (value := getattr(event, name)) is not None:
                        setattr(self, name, value)

    def _start_afresh(self) -> None:
        self.todos = ()
        self.continuations = 0
        self.cancelled = False
