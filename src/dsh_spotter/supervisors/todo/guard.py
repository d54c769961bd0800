"""The todo guard: remind once when the list goes stale, then block until it is rewritten."""

from collections.abc import Sequence
from typing import Self

from dsh_spotter.core import events as ev
from dsh_spotter.core.context import Context
from dsh_spotter.core.decisions import Deny, Note, Status
from dsh_spotter.core.prompts import prompt
from dsh_spotter.core.supervisor import Supervisor
from dsh_spotter.evidence.text import clip, defang, one_line
from dsh_spotter.supervisors.todo.settings import TodoSettings

_EXEMPT = (ev.ToolKind.TODO, ev.ToolKind.PROGRAM, ev.ToolKind.COORDINATE)
_ITEMS_SHOWN = 10


class TodoGuard(Supervisor[TodoSettings]):
    name = "todo-guard"
    settings_model = TodoSettings

    def __init__(self, context: Context, parent: Self | None) -> None:
        super().__init__(context, parent)
        self._calls = 0
        """Ordinary calls since the list was written."""
        self._ordinals: dict[str, int] = {}
        """Each running call's place in that count; parallel calls can start before any is gated."""
        self._reminded = False
        self._asked_at_finish = False

    def on_event(self, event: ev.Event) -> None:
        match event:
            case ev.CallStarted(call) if call.kind not in _EXEMPT and self.session.open_todos:
                self._calls += 1
                self._ordinals[call.id] = self._calls
            case ev.CallFinished(call):
                self._ordinals.pop(call.id, None)
            case ev.TodosWritten():
                self._start_count()
            case ev.HumanSaid(is_prompt=True) | ev.TaskGiven():
                self._start_count()
                self._asked_at_finish = False
            case ev.SpotterSaid(message):
                kinds = {note.kind for note in message.by(self.name)}
                self._reminded |= "reminder" in kinds
                self._asked_at_finish |= "finish" in kinds

    def before_step(self, incoming: Sequence[ev.Event]) -> Note | None:
        settings = self.settings
        if self._reminded or self._calls < settings.reminder_after_calls or not (tool := self._enforcing):
            return None
        if any(isinstance(event, ev.HumanSaid) and event.is_prompt for event in incoming):
            return None
        text = prompt(__package__, "reminder", calls=self._calls, limit=settings.block_after_calls, tool=tool)
        return Note(text, "reminder")

    def before_call(self, call: ev.Call) -> Deny | None:
        ordinal = self._ordinals.get(call.id, 0)
        if self._reminded and ordinal > self.settings.block_after_calls and (tool := self._enforcing):
            return Deny(prompt(__package__, "denial", calls=ordinal - 1, tool=tool))
        return None

    def guards(self, tool: str, kind: ev.ToolKind) -> bool:
        return self._reminded and kind not in _EXEMPT

    async def before_finish(self) -> Note | None:
        session = self.session
        waiting_for_user = session.question or session.planning
        if not self.settings.enabled or not session.open_todos or self._asked_at_finish or waiting_for_user:
            return None
        items = [f"- {defang(clip(one_line(todo.content), 120))}" for todo in session.open_todos]
        if len(items) > _ITEMS_SHOWN:
            items[_ITEMS_SHOWN:] = [f"- and {len(items) - _ITEMS_SHOWN} more"]
        return Note(prompt(__package__, "finish", items="\n".join(items)), "finish")

    def status(self) -> Status:
        settings, todos = self.settings, self.session.open_todos
        details = {
            "open": len(todos),
            "total": len(self.session.todos),
            "calls": self._calls,
            "reminderAfterCalls": settings.reminder_after_calls,
            "blockAfterCalls": settings.block_after_calls,
        }
        unfinished = tuple(f"open todo: {clip(one_line(todo.content), 200)}" for todo in todos)
        if not settings.enabled:
            return Status("off", unfinished=unfinished, details=details)
        if not todos:
            return Status("idle", "No open todos.", details=details)
        blocking = self._reminded and self._calls >= settings.block_after_calls
        state = "blocking" if blocking else "stale" if self._reminded else "fresh"
        summary = f"{len(todos)} open, {self._calls} calls since the list was written."
        return Status(state, summary, unfinished=unfinished, details=details)

    @property
    def _enforcing(self) -> str | None:
        """The tool with which the agent can comply, if the guard applies."""
        # A planning agent is told by its harness not to touch the list.
        if not self.settings.enabled or not self.session.open_todos or self.session.planning:
            return None
        return next((tool for tool, kind in self.session.tools.items() if kind is ev.ToolKind.TODO), None)

    def _start_count(self) -> None:
        self._calls = 0
        self._ordinals.clear()
        self._reminded = False
