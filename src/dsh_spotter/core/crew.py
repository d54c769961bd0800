"""The supervisors of one session, each kept from harming the others when it fails."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import Any, TypeVar

from dsh_spotter.core.context import Context, Owner
from dsh_spotter.core.decisions import Status
from dsh_spotter.core.ports import Ports
from dsh_spotter.core.session import Session
from dsh_spotter.core.supervisor import Supervisor

T = TypeVar("T")
Member = Supervisor[Any]


class Crew:
    def __init__(self, session: Session, ports: Ports, owner: Owner) -> None:
        self.context = Context("spotter", session, ports, owner)
        """The engine's own."""
        self.members: dict[str, Member] = {}
        self.faults: dict[str, str] = {}
        self.missing_gate: str | None = None
        """Why a supervisor that gates calls is not here to do it."""
        self._ports = ports
        self._owner = owner

    def hire(self, kinds: Sequence[type[Member]], parent: "Crew | None") -> None:
        for kind in kinds:
            context = Context(kind.name, self.context.session, self._ports, self._owner)
            try:
                self.members[kind.name] = kind(context, parent.members.get(kind.name) if parent else None)
            except Exception as error:
                cause = self.fault(kind.name, error)
                if kind.before_call is not Supervisor.before_call:
                    self.missing_gate = cause

    def __iter__(self) -> Iterator[Member]:
        return iter(self.members.values())

    def fault(self, name: str, error: BaseException) -> str:
        """Show and journal a supervisor's failure, and return it in words."""
        detail = "it took too long" if isinstance(error, TimeoutError) else f"{type(error).__name__}: {error}"
        cause = self.context.redactor.text(f"{name} failed ({detail})")[:500]
        # One notice a supervisor: a hook that fails on every event must not flood the user.
        if name not in self.faults:
            self.context.tell_user(cause, "error")
        self.faults[name] = cause
        return cause

    def attempt(self, member: Member, hook: Callable[..., T], *arguments: Any) -> T | None:
        """Call a hook that fails open."""
        try:
            return hook(*arguments)
        except Exception as error:
            self.fault(member.name, error)
            return None

    async def attempt_async(self, member: Member, hook: Callable[[], Awaitable[T]]) -> T | None:
        try:
            async with asyncio.timeout(member.patience):
                return await hook()
        except Exception as error:
            self.fault(member.name, error)
            return None

    def statuses(self) -> dict[str, Status]:
        found = {member.name: self.attempt(member, member.status) for member in self}
        return {name: status for name, status in found.items() if status}
