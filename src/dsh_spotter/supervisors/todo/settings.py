from typing import Self

from pydantic import model_validator
from pydantic_core import PydanticCustomError

from dsh_spotter.core.settings import Positive, Settings


class TodoSettings(Settings):
    """Keeps the agent's todo list true to its work."""

    enabled: bool = True
    """Whether the guard runs."""
    reminder_after_calls: Positive = 5
    """Tool calls since the list was written after which the agent is reminded, once."""
    block_after_calls: Positive = 8
    """Tool calls after which further ones are denied until the list is written again."""

    @model_validator(mode="after")
    def _remind_first(self) -> Self:
        if self.block_after_calls <= self.reminder_after_calls:
            blamed = (
                "blockAfterCalls" if "block_after_calls" in self.model_fields_set else "reminderAfterCalls"
            )
            raise PydanticCustomError(
                "order",
                "blockAfterCalls ({block}) must be greater than reminderAfterCalls ({remind})",
                {"key": blamed, "block": self.block_after_calls, "remind": self.reminder_after_calls},
            )
        return self
