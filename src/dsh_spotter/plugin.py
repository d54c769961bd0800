"""All that a third-party supervisor needs. Other modules of this package, bar `testing`, are private."""

from dsh_spotter.core import events
from dsh_spotter.core.context import Context
from dsh_spotter.core.decisions import Allow, Ask, Decision, Deliberation, Deny, Note, Rewrite, Status
from dsh_spotter.core.events import Call, Event, Result, Route, ToolKind
from dsh_spotter.core.models import Consultation, ConsultError, Utterance
from dsh_spotter.core.ports import Row
from dsh_spotter.core.settings import Settings
from dsh_spotter.core.supervisor import Approval, Command, Setup, Supervisor, Tool, UsageError

__all__ = [
    "Allow",
    "Approval",
    "Ask",
    "Call",
    "Command",
    "ConsultError",
    "Consultation",
    "Context",
    "Decision",
    "Deliberation",
    "Deny",
    "Event",
    "Note",
    "Result",
    "Rewrite",
    "Route",
    "Row",
    "Settings",
    "Setup",
    "Status",
    "Supervisor",
    "Tool",
    "ToolKind",
    "UsageError",
    "Utterance",
    "events",
]
