"""What a child in a role may use. It never has more than its parent."""

from dsh_spotter.core.events import SandboxMode, ToolKind
from dsh_spotter.core.session import Session
from dsh_spotter.supervisors.team.roles import Role

_NARROWEST_FIRST: tuple[SandboxMode, ...] = ("read-only", "workspace-write", "off")
# By name too: some are not known by their kind, and on the web `subagent` arrives after the set-up.
_DELEGATING = ("subagent", "subagent_fork", "workflow", "ralph", "spawn_teammate")
_SHELLS = ("terminal_open",)
_WRITERS = ("create_worktree",)


def sandbox_for(role: Role, child: Session, parent: Session) -> SandboxMode:
    # Plan mode is only a promise of the parent's, which a child knows nothing of.
    if role.read_only or parent.planning:
        return "read-only"
    return min(child.sandbox, parent.sandbox, key=_NARROWEST_FIRST.index)


def bar(role: Role, child: Session, tool: str, kind: ToolKind) -> str | None:
    """Why the role may not use this tool, if it may not."""
    if kind is ToolKind.DELEGATE or tool in _DELEGATING:
        return "cannot delegate"
    if tool in role.deny:
        return f"may not use {tool}"
    if role.read_only and (kind is ToolKind.EDIT or tool in _WRITERS):
        return "is read-only"
    if role.read_only and not child.sandbox_works and (kind is ToolKind.SHELL or tool in _SHELLS):
        return "is read-only, and this host has no sandbox that could keep a shell so"
    return None


def withheld(role: Role, child: Session, parent: Session) -> list[str]:
    barred = (
        tool for tool, kind in child.tools.items() if tool not in parent.tools or bar(role, child, tool, kind)
    )
    return sorted({*barred, *_DELEGATING, *role.deny})
