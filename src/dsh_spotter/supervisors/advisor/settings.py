from functools import cached_property
from typing import Annotated, Self, cast

from pydantic import StringConstraints, model_validator
from pydantic_core import PydanticCustomError

from dsh_spotter.core.context import Context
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

    @property
    def missing(self) -> str | None:
        """Why no model can be asked, if so."""
        if self.provider and self.model:
            return None
        keys = " and ".join(f"advisor.{key}" for key in ("provider", "model") if not getattr(self, key))
        return f"The advisor cannot run until the config sets {keys}."

    @cached_property
    def advisors(self) -> tuple[RosterEntry, ...]:
        """The main advisor and then the roster, each with its provider and model filled in."""
        route = {"provider": self.provider, "model": self.model}
        entries = () if self.missing else (RosterEntry(name=MAIN), *self.roster)
        return tuple(
            entry.model_copy(update={key: getattr(entry, key) or value for key, value in route.items()})
            for entry in entries
        )

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        names = [MAIN, *(entry.name for entry in self.roster)]
        if taken := next((name for index, name in enumerate(names) if name in names[:index]), None):
            raise PydanticCustomError("taken", "the name {name} is taken", {"key": "roster", "name": taken})
        return self


def settings_of(context: Context) -> AdvisorSettings:
    """The current values. They change when the file does."""
    return cast(AdvisorSettings, context.settings)
