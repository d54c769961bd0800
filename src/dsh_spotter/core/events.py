"""What happens in a session, in words that belong to no particular harness."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal

from dsh_spotter.core.decisions import Message

SandboxMode = Literal["read-only", "workspace-write", "off"]


class ToolKind(StrEnum):
    READ = "read"
    SEARCH = "search"
    EDIT = "edit"
    SHELL = "shell"
    TODO = "todo"
    DELEGATE = "delegate"
    PROGRAM = "program"
    """Code that makes tool calls of its own. Each of those is a call with a `parent`."""
    COORDINATE = "coordinate"
    """Talking to, or waiting for, the human, another agent or a job."""
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class Escalation:
    """A valid request to run one call with more than the session's sandbox allows."""

    mode: SandboxMode
    justification: str


@dataclass(frozen=True, slots=True)
class Call:
    id: str
    tool: str
    kind: ToolKind
    arguments: Mapping[str, Any]
    cwd: str
    """The absolute folder that the call runs in."""
    command: str | None = None
    """The text of a shell command or a program."""
    dialect: str = "bash"
    path: str | None = None
    """The absolute path that is read, searched or edited."""
    old: str | None = None
    """The text that an edit replaces. None when the whole file is written."""
    new: str | None = None
    escalation: Escalation | None = None
    parent: str | None = None
    escalation_fields: tuple[str, ...] = ()
    """The arguments with which the call asks for another sandbox, validly or not."""
    malformed_escalation: bool = False
    """The harness would fail the call over those arguments, without asking anyone."""

    @property
    def subject(self) -> str:
        """What the call is about, for a one-line account of it."""
        if self.kind is ToolKind.SEARCH:
            return str(self.arguments.get("pattern", ""))
        texts = (value for value in self.arguments.values() if isinstance(value, str))
        return self.command or self.path or next(texts, "")


@dataclass(frozen=True, slots=True)
class Result:
    text: str
    """Only the head and tail of a long output."""
    is_error: bool = False
    """The tool itself failed or was refused. A command's non-zero exit is not that."""
    exit_code: int | None = None

    @property
    def failed(self) -> bool:
        return self.is_error or bool(self.exit_code)


@dataclass(frozen=True, slots=True)
class Todo:
    content: str
    status: str

    @property
    def open(self) -> bool:
        return self.status != "completed"


@dataclass(frozen=True, slots=True)
class Child:
    id: str
    description: str = ""
    ending: Literal["completed", "failed", "cancelled", "out of tokens"] | None = None
    """None while it is at work."""


@dataclass(frozen=True, slots=True)
class Route:
    provider: str
    model: str

    def __str__(self) -> str:
        return f"{self.provider}/{self.model}"


@dataclass(frozen=True, slots=True)
class TurnStarted:
    pass


@dataclass(frozen=True, slots=True)
class TurnEnded:
    reason: Literal["completed", "cancelled", "failed"]


@dataclass(frozen=True, slots=True)
class StepStarted:
    """The agent's model is about to be asked once."""


@dataclass(frozen=True, slots=True)
class HumanSaid:
    """The only event that can authorise anything. It never occurs in a child session."""

    text: str
    answering: str | None = None
    """The agent's question or plan that this responds to."""
    is_prompt: bool = True
    """False for an answer given inside a turn."""


@dataclass(frozen=True, slots=True)
class TaskGiven:
    """A child's instructions. A model wrote them."""

    text: str


@dataclass(frozen=True, slots=True)
class AgentSaid:
    text: str


@dataclass(frozen=True, slots=True)
class SpotterSaid:
    """A message of ours reached the agent."""

    message: Message


@dataclass(frozen=True, slots=True)
class HostWarnedOfRepeat:
    """The harness itself told the agent that it is repeating a call."""


@dataclass(frozen=True, slots=True)
class AgentMessaged:
    """Another agent, such as a child with a report, wrote to this one."""

    sender: str
    text: str


@dataclass(frozen=True, slots=True)
class ChildSettled:
    child: str
    text: str


@dataclass(frozen=True, slots=True)
class ChildrenSeen:
    """Every child that has run since the harness loaded this session. A history does not hold these."""

    children: tuple[Child, ...]


@dataclass(frozen=True, slots=True)
class CallStarted:
    call: Call


@dataclass(frozen=True, slots=True)
class CallFinished:
    """Also follows a call that was denied."""

    call: Call
    result: Result


@dataclass(frozen=True, slots=True)
class ApprovalSettled:
    """How an approval request ended, whoever answered it."""

    call_id: str
    outcome: Literal["allowed", "rejected", "cancelled", "unavailable"]


@dataclass(frozen=True, slots=True)
class TodosWritten:
    """A successful write of the whole list."""

    todos: tuple[Todo, ...]


@dataclass(frozen=True, slots=True)
class Reconfigured:
    """Some of the session's circumstances changed. None means unchanged."""

    cwd: str | None = None
    sandbox: SandboxMode | None = None
    approvals: bool | None = None
    planning: bool | None = None
    route: Route | None = None
    tools: Mapping[str, ToolKind] | None = None


Event = (
    TurnStarted
    | TurnEnded
    | StepStarted
    | HumanSaid
    | TaskGiven
    | AgentSaid
    | SpotterSaid
    | HostWarnedOfRepeat
    | AgentMessaged
    | ChildSettled
    | ChildrenSeen
    | CallStarted
    | CallFinished
    | ApprovalSettled
    | TodosWritten
    | Reconfigured
)
