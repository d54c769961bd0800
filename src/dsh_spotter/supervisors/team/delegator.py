"""The orchestrator's tools: one for each role, and `subagent_result`."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any
from uuid import uuid4

from dsh_spotter.core.children import ChildError, Children, Delegation
from dsh_spotter.core.context import Context
from dsh_spotter.core.ports import JournalError, Row
from dsh_spotter.core.prompts import prompt
from dsh_spotter.core.supervisor import Tool, UsageError
from dsh_spotter.evidence.text import defang
from dsh_spotter.supervisors.team.ledger import Ledger
from dsh_spotter.supervisors.team.lineup import Lineup, Written, role_from, summary
from dsh_spotter.supervisors.team.roles import Role
from dsh_spotter.supervisors.team.routing import effort_for, route_for
from dsh_spotter.supervisors.team.settings import TeamSettings

ID_MARK = "7ea07ea0"
"""Ends the id of a child in a role. Should the journal be lost, the child cannot pass for an ordinary one."""

_TASK = {
    "description": "The task in three to five words, for display.",
    "prompt": "The whole task. The specialist sees nothing of this conversation.",
}
_CHILD = {"agent_id": "The id of a child of yours."}


class Delegator:
    def __init__(
        self, context: Context, children: Children, ledger: Ledger, settings: Callable[[], TeamSettings]
    ) -> None:
        self._context = context
        self._children = children
        self._ledger = ledger
        self._settings = settings
        self._assigned: dict[str, tuple[str, Written]] = {}
        self._starting: dict[str, list[str]] = {}
        """What each child that is being set up has had to do without."""

    def on_record(self, row: Row) -> None:
        if row.kind == "delegation":
            self._assigned[row.data["child"]] = row.data["role"], row.data["settings"]
        elif row.kind == "unreachable" and row.session in self._starting:
            self._starting[row.session].append(row.data["text"])

    def role_name(self, child: str) -> str:
        return self._assigned[child][0] if child in self._assigned else "subagent"

    def role_of(self, child: str, lineup: Lineup) -> Role | None:
        """The role as it was when the child was given it."""
        if child not in self._assigned:
            return None
        name, written = self._assigned[child]
        current = lineup.current(name, self._settings())
        # The journal's copy is redacted, so prefer the file's while the two are the same.
        if current is not None and self._context.redactor.value(current) == written:
            written = current
        return role_from(name, written, self._settings())

    def tools(self, lineup: Lineup) -> list[Tool]:
        tools = [
            Tool(
                role.tool,
                f"Start the {role.name} in the background. {summary(role)}",
                _schema(_TASK),
                partial(self._delegate, lineup, role.name),
            )
            for role in lineup.offered(self._settings())
        ]
        description = "Read a settled child's last message, without waking it."
        return [*tools, Tool("subagent_result", description, _schema(_CHILD), self._result)]

    async def _delegate(self, lineup: Lineup, name: str, arguments: Mapping[str, Any]) -> str:
        description, task = _texts(arguments, _TASK)
        child = str(uuid4())[: -len(ID_MARK)] + ID_MARK
        missing = self._starting[child] = []
        try:
            await self._start(lineup, name, child, description, task)
        except (UsageError, ChildError, JournalError) as error:
            cause = self._context.redactor.text(f"The {name} was not started. {error}")
            self._context.tell_user(cause, once=True)
            raise UsageError(f"[team] {cause}") from None
        finally:
            del self._starting[child]
        return " ".join([prompt(__package__, "started", child=child, role=name), *missing])

    async def _start(self, lineup: Lineup, name: str, child: str, description: str, task: str) -> None:
        context, session = self._context, self._context.session
        if (written := lineup.current(name, self._settings())) is None:
            raise UsageError("The user has disabled or removed this role since the session began.")
        if session.route is None:
            raise UsageError("This session has no model to pass on.")
        role = role_from(name, written, self._settings())
        route = route_for(role, session.route, await context.catalogue())
        effort = effort_for(role, route, await self._children.efforts(route))
        # The child's set-up, now and at every revival, is made from this row.
        await context.commit(
            "delegation", child=child, role=name, model=str(route), effort=effort, settings=written
        )
        await self._children.start(session.id, Delegation(child, description, task, route, effort))

    async def _result(self, arguments: Mapping[str, Any]) -> str:
        (child,) = _texts(arguments, _CHILD)
        if (entry := self._ledger.entries.get(child)) is None:
            raise UsageError("[team] No child of yours has that id.")
        if entry.state != "settled":
            return f"[team] {entry.title} is still at work. Do not poll: you are told when it settles."
        try:
            message = await self._children.last_message(child)
        except ChildError as error:
            raise UsageError(f"[team] The child's log could not be read: {error}") from None
        ending = f"Its last message:\n{defang(message)}" if message else "It left no message."
        return f"[team] {entry.title}: settled, {entry.reason}. {ending}"


def _schema(fields: Mapping[str, str]) -> dict[str, Any]:
    properties = {name: {"type": "string", "description": text} for name, text in fields.items()}
    return {"type": "object", "properties": properties, "required": list(fields)}


def _texts(arguments: Mapping[str, Any], fields: Mapping[str, str]) -> list[str]:
    for name in fields:
        if not isinstance(value := arguments.get(name), str) or not value.strip():
            raise UsageError(f"[team] `{name}` must be a string that is not empty.")
    return [arguments[name] for name in fields]
