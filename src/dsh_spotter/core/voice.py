"""One voice: at most one message a step, and one gate on the finish."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import replace

from dsh_spotter.core.crew import Crew
from dsh_spotter.core.decisions import Message, Note
from dsh_spotter.core.events import Call, Event, Result, SpotterSaid
from dsh_spotter.core.ports import Host
from dsh_spotter.core.supervisor import Supervisor


class Voice:
    def __init__(self, crew: Crew, host: Host) -> None:
        self._crew = crew
        self._host = host
        self._session = crew.context.session
        self.reads_results = any(type(member).after_call is not Supervisor.after_call for member in crew)

    def after_call(self, call: Call, result: Result) -> str:
        crew = self._crew
        notes = _signed(
            (member.name, crew.attempt(member, member.after_call, call, result)) for member in crew
        )
        self.delivered(Message(notes), call.id)
        return Message(notes).text

    def before_step(self, incoming: Sequence[Event]) -> Message | None:
        # A continuation is this step's message, and has taken the waiting notes with it.
        if any(isinstance(event, SpotterSaid) for event in incoming):
            return None
        notes = self._waiting(incoming)
        return Message(notes) if notes else None

    async def before_finish(self) -> Message | None:
        """Wait for children, then hear every supervisor at once. The host cancels it to let go."""
        crew = self._crew
        if self._session.cancelled:
            return None
        for member in crew:
            await crew.attempt_async(member, member.hold_finish)
        answers = await asyncio.gather(*(crew.attempt_async(member, member.before_finish) for member in crew))
        return self._continuation(_signed(zip(crew.members, answers, strict=True)))

    async def wake(self, name: str, note: Note) -> bool:
        if self._session.running:
            return False
        message = self._continuation(_signed([(name, note)]))
        return message is not None and await self._host.wake(self._session.id, message)

    def delivered(self, message: Message, call: str | None = None) -> None:
        for note in message.notes:
            if member := self._crew.members.get(note.author):
                fields = {"tag": note.tag, "about": note.kind, "continues": message.continues}
                member.context.record("note", call, text=note.text, **fields)

    def _continuation(self, notes: tuple[Note, ...]) -> Message | None:
        if not notes or not self._session.may_continue:
            return None
        authors = {note.author for note in notes}
        return Message(notes + self._waiting((), besides=authors), continues=True)

    def _waiting(self, incoming: Sequence[Event], besides: Iterable[str] = ()) -> tuple[Note, ...]:
        crew = self._crew
        members = (member for member in crew if member.name not in besides)
        return _signed(
            (member.name, crew.attempt(member, member.before_step, incoming)) for member in members
        )


def _signed(notes: Iterable[tuple[str, Note | None]]) -> tuple[Note, ...]:
    return tuple(replace(note, tag=note.tag or name, author=name) for name, note in notes if note)
