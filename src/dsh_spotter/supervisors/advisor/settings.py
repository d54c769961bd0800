from typing import Annotated, Self

from pydantic import StringConstraints, model_validator
from pydantic_core import PydanticCustomError

from dsh_spotter.core.models import WorkspaceTool
from dsh_spotter.core.settings import Count, Positive, Settings

MAIN = "main"
"""The name of the advisor that `provider` and `model` describe."""

Text = Annotated[str, StringConstraints(strip_whitespace=True)]


class RosterEntry(Settings):
    """A further advisor, which reads the same transcript with its own eyes."""

    name: Annotated[str, StringConstraints(pattern=r"^[\w-]{1,32}$")]
    """What its notes are signed with: up to 32 letters, digits, hyphens and underscores."""
    provider: Text = ""
    """Its provider. Empty means the main advisor's."""
    model: Text = ""
    """Its model. Empty means the main advisor's."""
    focus: Text = ""
    """What it should look for, in plain words."""


class AdvisorSettings(Settings):
    """A second model that reads along and tells the agent when it is going wrong."""

    enabled: bool = False
    """Whether sessions start with the advisor on. It also needs `provider` and `model`."""
    provider: Text = ""
    """The provider of the advisor's model, as the host names it."""
    model: Text = ""
    """The advisor's model."""
    system_prompt: Text = ""
    """Replaces the built-in guidance on what to look for. The reply format is still stated."""
    immune_turns: Count = 3
    """Turns that must complete after a note has prolonged or started one, before another may."""
    max_delta_messages: Count = 60
    """The most new messages that one review reads; the newest are kept. 0 for no limit."""
    review_every_steps: Count = 10
    """Steps between reviews within a turn. 0 reviews only when the agent is stuck or finishing."""
    final_review_timeout_ms: Count = 30_000
    """How long the end of a turn is held for its review. 0 never holds it."""
    max_notes_per_turn: Positive = 4
    """The most notes that reach the agent in one turn, from all advisors, blockers included."""
    max_tokens_per_session: Positive = 2_000_000
    """Tokens, cached ones included, after which no advisor starts another review in the session."""
    tools: tuple[WorkspaceTool, ...] = ()
    """Read-only workspace tools with which an advisor may check a claim."""
    roster: tuple[RosterEntry, ...] = ()
    """Further advisors, each with its own name, model and focus."""

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        names = [MAIN, *(entry.name for entry in self.roster)]
        if taken := next((name for index, name in enumerate(names) if name in names[:index]), None):
            raise PydanticCustomError("taken", "the name {name} is taken", {"key": "roster", "name": taken})
        return self
