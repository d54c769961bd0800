"""Ports that lead nowhere: a replay keeps no journal, asks no model and wakes no agent."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from dsh_spotter.config.schema import Loaded
from dsh_spotter.core.decisions import Message
from dsh_spotter.core.models import Consultation, ConsultError, ProviderInfo, Usage
from dsh_spotter.core.ports import Level, Row
from dsh_spotter.core.settings import Settings


@dataclass(frozen=True, slots=True)
class FixedConfig:
    loaded: Loaded
    path: str = ""
    error: None = None
    usable: bool = True

    def section(self, name: str) -> Settings:
        return self.loaded.settings[name]


class NoJournal:
    problem = None

    def record(self, row: Row) -> None:
        pass

    async def commit(self, row: Row) -> None:
        pass

    async def history(self, session: str) -> Sequence[Row]:
        return ()


class NoModels:
    async def ask(self, consultation: Consultation, workspace: str, usage: Usage) -> str:
        raise ConsultError("permanent", "a replay asks no model")

    async def catalogue(self) -> Sequence[ProviderInfo]:
        return ()


@dataclass(frozen=True, slots=True)
class NoHost:
    warn: Callable[[str], None]

    def tell_user(self, session: str, level: Level, text: str) -> None:
        # A check that failed leaves a gap in the report. Other notices are about a live session.
        if level == "error":
            self.warn(f"{session}: {text}")

    async def wake(self, session: str, message: Message) -> bool:
        return False
