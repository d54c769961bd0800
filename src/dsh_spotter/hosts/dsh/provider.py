"""Models through the host's own `ctx.llm`, so that every provider and credential the user has works."""

from collections.abc import Sequence
from typing import Any

from dsh_spotter.consult.provider import Completion, Prompt, ToolOutput, ToolUse
from dsh_spotter.core.events import Route
from dsh_spotter.core.models import ConsultError, Failure, ModelInfo, ProviderInfo, Usage, Utterance
from dsh_spotter.hosts.dsh.translate import text_of
from dsh_spotter.hosts.dsh.wire import RemoteError, Wire

_FAILURES: dict[str, Failure] = {
    "QUOTA": "quota",
    "ACCOUNT_QUOTA": "quota",
    "CONTEXT_WINDOW_EXCEEDED": "overflow",
    "RATE_LIMIT": "transient",
    "SERVER": "transient",
    "TIMEOUT": "transient",
    "TRANSPORT": "transient",
    "STREAM_CLOSED": "transient",
    "ABORTED": "transient",
    "EMPTY_RESPONSE": "unusable",
    "MALFORMED_RESPONSE": "unusable",
}


class HostModels:
    def __init__(self, wire: Wire) -> None:
        self._wire = wire

    async def complete(self, prompt: Prompt) -> Completion:
        route = {"provider": prompt.route.provider, "model": prompt.route.model}
        messages = [_encode(message, route, index) for index, message in enumerate(prompt.messages)]
        options: dict[str, Any] = {**route, "system": prompt.system, "messages": messages}
        if prompt.tools:
            options["tools"] = list(prompt.tools)
        if prompt.effort not in (None, "none"):
            options["reasoningEffort"] = prompt.effort
        answer = await self._request("complete", options)
        blocks, used = answer["blocks"], answer.get("usage") or {}
        return Completion(
            text_of(blocks),
            Usage(1, used.get("inputTokens", 0), used.get("cacheReadTokens", 0), used.get("outputTokens", 0)),
            [ToolUse(b["id"], b["name"], b["arguments"]) for b in blocks if b["type"] == "tool-call"],
            _failure(answer.get("finish") or {}),
            blocks,
        )

    async def efforts(self, route: Route) -> Sequence[str]:
        return list(await self._request("efforts", {"provider": route.provider, "model": route.model}))

    async def catalogue(self) -> Sequence[ProviderInfo]:
        return [
            ProviderInfo(
                provider["id"],
                provider["name"],
                tuple(ModelInfo(m["id"], m["name"], tuple(m["efforts"])) for m in provider["models"]),
            )
            for provider in await self._request("catalogue", {})
        ]

    async def _request(self, method: str, params: dict[str, Any]) -> Any:
        try:
            return await self._wire.request(method, params)
        except RemoteError as error:
            raise ConsultError("permanent", f"the host's model call failed: {error}") from None


def _encode(
    message: Utterance | Completion | ToolOutput, route: dict[str, str], index: int
) -> dict[str, Any]:
    # dsh fails the call if an assistant or tool message lacks its source.
    by_model = {"id": f"spotter-{index}", "role": "assistant", "source": {"kind": "model", **route}}
    if isinstance(message, Completion):
        return by_model | {"content": message.raw}
    content = [{"type": "text", "text": message.text}]
    if isinstance(message, ToolOutput):
        source = {"kind": "tool", "callId": message.use_id}
        return by_model | {"role": "tool", "toolCallId": message.use_id, "content": content, "source": source}
    return (by_model if message.role == "assistant" else {"role": "user"}) | {"content": content}


def _failure(finish: dict[str, Any]) -> ConsultError | None:
    if finish.get("kind") in ("stop", "tool-calls"):
        return None
    if finish.get("kind") == "max-tokens":
        return ConsultError("unusable", "the model ran out of output tokens before it answered")
    failure = finish.get("failure") or {"code": "STREAM_CLOSED", "message": "the reply was cut off"}
    # With a colon, the word after `MISSING_CREDENTIAL` would be redacted as a secret.
    return ConsultError(
        _FAILURES.get(failure["code"], "permanent"), f"{failure['code']}, {failure['message']}"
    )
