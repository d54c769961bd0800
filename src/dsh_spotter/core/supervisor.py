"""The extension point. Built-in and third-party supervisors are written the same way."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Self, TypeVar, cast

from dsh_spotter.core.context import Context
from dsh_spotter.core.decisions import Decision, Deliberation, Note, Rewrite, Status
from dsh_spotter.core.events import Call, Event, Result, SandboxMode, ToolKind
from dsh_spotter.core.ports import Row
from dsh_spotter.core.settings import Settings

S = TypeVar("S", bound=Settings)


class UsageError(Exception):
    """A command or tool was called wrongly. Its caller sees the message."""


@dataclass(frozen=True, slots=True)
class Approval:
    """The harness is about to ask the human whether a call may go ahead."""

    call: Call
    reason: str


@dataclass(frozen=True, slots=True)
class Command:
    """A slash command named after its supervisor."""

    description: str
    hint: str = ""


@dataclass(frozen=True, slots=True)
class Tool:
    """A tool offered to the agent. `run` must check its own arguments."""

    name: str
    description: str
    parameters: Mapping[str, Any]
    run: Callable[[Mapping[str, Any]], Awaitable[str]]


@dataclass(frozen=True, slots=True)
class Server:
    """An MCP server: streamable HTTP at a `url`, or else a `command` on standard input and output."""

    name: str
    url: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    command: str | None = None
    args: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Setup:
    """What an agent is given when it starts or resumes. Constant from then on, so that caches hit."""

    prompt: str = ""
    tools: Sequence[Tool] = ()
    persona: str = ""
    """Takes the place of the harness's account of who the agent is."""
    withheld: Sequence[str] = ()
    """Tools that the agent neither sees nor can call."""
    sandbox: SandboxMode | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    servers: Sequence[Server] = ()
    on_unreachable: Callable[[str, str], None] = lambda server, cause: None
    """Called, before the agent's first request, for each server that it has to do without."""


class Supervisor(Generic[S]):
    """One instance watches one session. Override the hooks you need.

    Keep state as a fold over `on_event` and `on_record`. On a resume or a restart both are called
    again with the whole history, `session.live` being false, and the state is back.
    """

    name: ClassVar[str]
    """Its tag, its command and its name in the journal."""
    settings_model: ClassVar[type[Settings]] = Settings
    command: ClassVar[Command | None] = None

    def __init__(self, context: Context, parent: Self | None) -> None:
        self.context = context
        self.session = context.session
        self.parent = parent
        """The same supervisor in the session that started this one."""

    @property
    def settings(self) -> S:
        """The current values. They can change between two hooks."""
        return cast(S, self.context.settings)

    @property
    def patience(self) -> float:
        """Seconds that the engine gives any one async hook before it counts as failed."""
        return 120

    def on_event(self, event: Event) -> None:
        """Called after the event is folded into `session`. Take constant time."""

    def on_record(self, row: Row) -> None:
        """Called with each of this supervisor's rows; in a top-level session, its children's too."""

    async def set_up(self) -> Setup | None:
        """Called before the agent's first request, a child's included, and again after a restart."""
        return None

    def rewrite(self, call: Call) -> Rewrite | None:
        return None

    def before_call(self, call: Call) -> Decision | Deliberation | None:
        return None

    def guards(self, tool: str, kind: ToolKind) -> bool:
        """Whether `before_call` might stop this tool. While Spotter is down, only the others run."""
        return type(self).before_call is not Supervisor.before_call

    def on_approval(self, approval: Approval) -> Decision | Deliberation | None:
        return None

    def after_call(self, call: Call, result: Result) -> Note | None:
        """A note to append to the call's result."""
        return None

    def before_step(self, incoming: Sequence[Event]) -> Note | None:
        """A note to go with a step that is happening anyway.

        `incoming` is what the agent is about to read; those events have not been folded yet.
        """
        return None

    async def hold_finish(self) -> None:
        """Keep the turn open, at no cost. Cancelled when any message arrives for the agent."""

    async def before_finish(self) -> Note | None:
        """A note that makes the agent take another step, if `session.may_continue`."""
        return None

    async def on_command(self, arguments: str) -> str:
        raise UsageError(f"/{self.name} is not a command.")

    def status(self) -> Status | None:
        return None

    def close(self) -> None:
        """The session is going away. Tasks from `context.spawn` are cancelled next."""
