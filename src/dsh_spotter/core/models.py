"""Asking a second model, as supervisors see it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from dsh_spotter.core.events import Route

WorkspaceTool = Literal["read", "glob", "grep"]


@dataclass(frozen=True, slots=True)
class Utterance:
    role: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True, slots=True)
class Consultation:
    route: Route
    system: str
    messages: Sequence[Utterance]
    timeout: float
    """Seconds for the whole of it: retries and tool rounds included."""
    effort: str | None = None
    """None picks a low effort if the model declares one."""
    tools: Sequence[WorkspaceTool] = ()
    retries: int = 1


@dataclass(slots=True)
class Usage:
    """Added to as requests finish, so that a failed or cancelled consultation is counted too."""

    requests: int = 0
    input: int = 0
    cached: int = 0
    output: int = 0

    @property
    def tokens(self) -> int:
        return self.input + self.cached + self.output


@dataclass(frozen=True, slots=True)
class ModelInfo:
    id: str
    name: str = ""
    efforts: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class ProviderInfo:
    id: str
    name: str = ""
    models: tuple[ModelInfo, ...] = field(default=())


Failure = Literal["transient", "timeout", "unusable", "overflow", "quota", "permanent"]
"""`overflow`: the request is too long for the model."""


class ConsultError(Exception):
    """No usable answer came. `kind` says whether asking again later could help."""

    def __init__(self, kind: Failure, cause: str) -> None:
        super().__init__(cause)
        self.kind = kind


class Models(Protocol):
    async def ask(self, consultation: Consultation, workspace: str, usage: Usage) -> str:
        """The model's final text. Raises `ConsultError`."""

    async def catalogue(self) -> Sequence[ProviderInfo]: ...
