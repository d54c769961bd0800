from typing import Annotated

from pydantic import Field

from dsh_spotter.core.settings import Positive, Settings
from dsh_spotter.evidence.stuck import REPEATS


class LoopSettings(Settings):
    """Tells an agent that it is making no progress. It uses no model and never blocks a call."""

    enabled: bool = True
    """Whether the guard runs."""
    repeats: Annotated[int, Field(ge=2, le=10)] = REPEATS
    """How many times a call must give the same result, with nothing changed, to count as a loop."""
    max_notes_per_prompt: Positive = 3
    """The most notes that the agent gets between two prompts from the human."""
