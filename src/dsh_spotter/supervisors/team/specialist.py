"""A child's side of the team: the set-up and the limits of its role."""

from dsh_spotter.core.context import Context
from dsh_spotter.core.decisions import Deny, Note
from dsh_spotter.core.events import Call
from dsh_spotter.core.prompts import prompt
from dsh_spotter.core.session import Session
from dsh_spotter.core.supervisor import Server, Setup
from dsh_spotter.evidence.text import defang, excerpt, one_line
from dsh_spotter.supervisors.team import limits
from dsh_spotter.supervisors.team.roles import Role
from dsh_spotter.supervisors.team.settings import TeamSettings

_CAUSE_CHARS = 200


class Specialist:
    def __init__(self, context: Context, role: Role, parent: Session) -> None:
        self.role = role
        self._context = context
        self._session = context.session
        self._parent = parent
        self._news: list[str] = []

    def set_up(self, settings: TeamSettings) -> Setup:
        role, session = self.role, self._session
        for tool in role.deny:
            if tool not in self._parent.tools and not tool.startswith("mcp__"):
                self._context.tell_user(
                    f"The {role.name} role denies {tool}, which this session lacks anyway."
                )
        servers = []
        for name in dict.fromkeys(role.mcps):
            if server := settings.mcp_servers.get(name):
                servers.append(Server(name, **dict(server)))
            else:
                self._do_without(name, "it is no longer in team.mcpServers")
        sandbox = limits.sandbox_for(role, session, self._parent)
        files = "You cannot change any file." if sandbox == "read-only" else ""
        return Setup(
            persona=prompt(__package__, "specialist", persona=role.prompt, files=files).strip(),
            withheld=limits.withheld(role, session, self._parent),
            sandbox=None if sandbox == session.sandbox and not role.read_only else sandbox,
            temperature=role.temperature,
            max_tokens=role.max_tokens,
            servers=servers,
            on_unreachable=self._do_without,
        )

    def before_call(self, call: Call) -> Deny | None:
        if why := limits.bar(self.role, self._session, call.tool, call.kind):
            return Deny(f"The {self.role.name} role {why}. Do what you can without it, and report the rest.")
        return None

    def before_step(self) -> Note | None:
        news, self._news = self._news, []
        return Note(" ".join(news), "unreachable") if news else None

    def _do_without(self, server: str, cause: str) -> None:
        cause = defang(one_line(excerpt(cause, _CAUSE_CHARS, self._context.redactor)))
        text = f"The MCP server {server} is unavailable ({cause}), so the {self.role.name} works without it."
        self._news.append(text)
        self._context.record("unreachable", text=text)
        self._context.tell_user(text)
