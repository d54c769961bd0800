"""The engine of one session: events in, decisions out."""

import asyncio
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from dsh_spotter.core import events as ev
from dsh_spotter.core.crew import Crew, Member
from dsh_spotter.core.decisions import Note, Status
from dsh_spotter.core.gate import Gate
from dsh_spotter.core.ports import Ports, Row
from dsh_spotter.core.session import Session
from dsh_spotter.core.supervisor import Setup, Tool, UsageError
from dsh_spotter.core.voice import Voice

_PROMPT_CHARS = 200


class Engine:
    """A host adapter feeds it events, and puts its questions to `gate` and `voice`."""

    def __init__(
        self, session: Session, kinds: Sequence[type[Member]], ports: Ports, parent: "Engine | None" = None
    ) -> None:
        self.session = session
        self._ports = ports
        self._root: Engine = parent._root if parent else self
        self._backlog: deque[tuple[int, Row]] = deque()
        self._tools: dict[str, Tool] = {}
        self._spent = {"consultations": 0, "tokens": 0}
        self._crew = Crew(session, ports, self)
        self.context = self._crew.context
        self.gate = Gate(self._crew, ports.config)
        self._crew.hire(kinds, parent._crew if parent else None)
        self.voice = Voice(self._crew, ports.host)

    @contextmanager
    def replaying(self, rows: Sequence[Row]) -> Iterator[None]:
        """Events fed in here are history. The journal's rows are folded in where they happened."""
        own = self.session.id
        self._backlog.extend((row.seq if row.session == own else row.root_seq, row) for row in rows)
        self.session.live = False
        try:
            yield
        finally:
            while self._backlog:
                self._fold(self._backlog.popleft()[1])
            self.session.live = True
        self.gate.catch_up()

    def feed(self, event: ev.Event, seq: int | None = None) -> None:
        session = self.session
        seq = session.seq + 1 if seq is None else seq
        while self._backlog and self._backlog[0][0] < seq:
            self._fold(self._backlog.popleft()[1])
        session.seq = seq
        session.fold(event)
        match event:
            case ev.CallFinished():
                self.gate.on_finished(event)
            case ev.ApprovalSettled():
                self.gate.on_answer(event)
            case ev.SpotterSaid(message):
                self.voice.delivered(message)
            case ev.HumanSaid(text, is_prompt=True) | ev.TaskGiven(text):
                self.gate.refusals.clear()
                excerpt = self.context.redactor.text(text[: 20 * _PROMPT_CHARS])[:_PROMPT_CHARS]
                self.context.record("prompt", text=excerpt, workspace=session.workspace)
        for member in self._crew:
            self._crew.attempt(member, member.on_event, event)

    async def set_up(self) -> dict[str, Setup]:
        """Raises if a supervisor fails to set a child up, for the child would run without its limits."""
        setups = {}
        for member in self._crew:
            try:
                async with asyncio.timeout(member.patience):
                    setup = await member.set_up()
            except Exception as error:
                cause = self.fault(member.name, error)
                if self.session.parent:
                    raise UsageError(cause) from error
            else:
                if setup:
                    setups[member.name] = setup
                    self._tools |= {tool.name: tool for tool in setup.tools}
        return setups

    async def run_tool(self, name: str, arguments: Mapping[str, Any]) -> str:
        if name not in self._tools:
            raise UsageError(f"{name} is no longer available.")
        return await self._tools[name].run(arguments)

    async def run_command(self, name: str, arguments: str) -> str:
        if name in self._crew.members:
            return await self._crew.members[name].on_command(arguments.strip())
        if name != self.context.name:
            raise UsageError(f"/{name} is not available.")
        return "\n".join(f"{who}: {s.state}. {s.summary}".strip() for who, s in self.status().items())

    def status(self) -> dict[str, Status]:
        statuses = self._crew.statuses()
        causes = (self._ports.config.error, self._ports.journal.problem, *self._crew.faults.values())
        problems = [cause for cause in causes if cause]
        healthy = not problems and all(status.healthy for status in statuses.values())
        own = Status(
            "healthy" if healthy else "unhealthy",
            "; ".join(problems),
            healthy,
            tuple(f"refused for want of a human: {call}" for call in self.gate.refusals),
            {"calls": self.session.calls, **self._spent},
        )
        return {self.context.name: own} | statuses

    def close(self) -> None:
        for member in self._crew:
            self._crew.attempt(member, member.close)
            member.context.cancel_tasks()

    def recorded(self, row: Row) -> None:
        self._fold(row)
        if self._root is not self:
            self._root._fold(row)

    def fault(self, name: str, error: BaseException) -> str:
        cause = self._crew.fault(name, error)
        self._root._crew.faults[name] = cause
        return cause

    async def wake(self, name: str, note: Note) -> bool:
        return await self.voice.wake(name, note)

    def _fold(self, row: Row) -> None:
        self.gate.on_record(row)
        if row.kind == "usage":
            self._spent["consultations"] += 1
            self._spent["tokens"] += row.data.get("tokens", 0)
        if member := self._crew.members.get(row.supervisor):
            self._crew.attempt(member, member.on_record, row)
