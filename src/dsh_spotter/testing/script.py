"""What a scripted model is asked, and what it answers."""

import json
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any


@dataclass(frozen=True)
class Reply:
    """One model response. A `status` other than 200 sends `text` as an HTTP error."""

    text: str = ""
    calls: tuple[tuple[str, Mapping[str, Any]], ...] = ()
    reasoning: str = ""
    delay: float = 0
    status: int = 200
    out_of_tokens: bool = False
    cut_off: bool = False


def say(text: str | Mapping[str, Any], *, delay: float = 0) -> Reply:
    """A final answer. A mapping is sent as JSON, as a reviewer or advisor would."""
    return Reply(text if isinstance(text, str) else json.dumps(text), delay=delay)


def call(tool: str, /, **arguments: Any) -> Reply:
    """A step with one tool call."""
    return Reply(calls=((tool, arguments),))


def calls(*steps: Reply) -> Reply:
    """One step that makes all of these calls in parallel."""
    return Reply(calls=tuple(one for step in steps for one in step.calls))


@dataclass(frozen=True)
class Request:
    """One request, in the Anthropic Messages or the OpenAI chat format."""

    body: Mapping[str, Any]
    at: float = field(default_factory=time.monotonic)

    @property
    def model(self) -> str:
        return str(self.body["model"])

    @cached_property
    def messages(self) -> list[Mapping[str, Any]]:
        return [m for m in self.body["messages"] if m["role"] not in ("system", "developer")]

    @cached_property
    def system(self) -> str:
        leading = [m for m in self.body["messages"][:1] if m["role"] in ("system", "developer")]
        return _text(self.body.get("system") or leading)

    @cached_property
    def tools(self) -> list[str]:
        return [tool.get("function", tool)["name"] for tool in self.body.get("tools") or ()]

    @cached_property
    def text(self) -> str:
        """Everything in the conversation, as plain text."""
        return _text(self.messages)

    @cached_property
    def news(self) -> str:
        """What has been added since the model last spoke."""
        spoke = [i for i, message in enumerate(self.messages) if message["role"] == "assistant"]
        return _text(self.messages[spoke[-1] + 1 if spoke else 0 :])


Step = Reply | Callable[[Request], Reply]
Script = Step | Iterable[Step]
"""One step answers every request. Several answer one request each, and the last one repeats."""


def _text(node: Any) -> str:
    if isinstance(node, list):
        return "\n".join(filter(None, map(_text, node)))
    if isinstance(node, dict):
        if "input" in node:
            return f"{node['name']} {json.dumps(node['input'])}"
        return _text(node.get("text") or node.get("content"))
    return node or ""
