"""One request to a model and its response. A host adapter implements `Provider`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from dsh_spotter.core.events import Route
from dsh_spotter.core.models import ConsultError, ProviderInfo, Usage, Utterance


@dataclass(frozen=True, slots=True)
class ToolUse:
    id: str
    name: str
    arguments: str
    """JSON, as the model wrote it."""


@dataclass(frozen=True, slots=True)
class ToolOutput:
    use_id: str
    text: str


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    usage: Usage
    tool_uses: Sequence[ToolUse] = ()
    failure: ConsultError | None = None
    raw: Any = None
    """The provider's own form of it, to send back unchanged in a tool loop."""


@dataclass(frozen=True, slots=True)
class Prompt:
    route: Route
    system: str
    messages: Sequence[Utterance | Completion | ToolOutput]
    tools: Sequence[Mapping[str, Any]]
    effort: str | None


class Provider(Protocol):
    async def complete(self, prompt: Prompt) -> Completion: ...

    async def efforts(self, route: Route) -> Sequence[str]:
        """The reasoning efforts that the model declares. Raises `ConsultError`."""

    async def catalogue(self) -> Sequence[ProviderInfo]: ...
