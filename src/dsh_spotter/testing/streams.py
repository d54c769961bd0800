"""A reply as server-sent events, in the two formats that dsh's providers speak."""

import json
import uuid
from collections.abc import Iterator
from typing import Any

from dsh_spotter.testing.script import Reply


def anthropic(reply: Reply, model: str, tokens_in: int) -> Iterator[str]:
    def event(kind: str, **data: Any) -> str:
        return f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n"

    blocks: list[tuple[dict[str, Any], dict[str, Any]]] = []
    if reply.reasoning:
        delta = {"type": "thinking_delta", "thinking": reply.reasoning}
        blocks.append(({"type": "thinking", "thinking": ""}, delta))
    if reply.text:
        blocks.append(({"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text}))
    for name, arguments in reply.calls:
        start = {"type": "tool_use", "id": _call_id(), "name": name, "input": {}}
        blocks.append((start, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}))

    usage = {"input_tokens": tokens_in, "output_tokens": 0}
    message = {"id": _call_id(), "role": "assistant", "model": model, "content": [], "usage": usage}
    yield event("message_start", message=message)
    for index, (start, delta) in enumerate(blocks):
        yield event("content_block_start", index=index, content_block=start)
        yield event("content_block_delta", index=index, delta=delta)
        if reply.cut_off:
            return
        yield event("content_block_stop", index=index)
    stop = "max_tokens" if reply.out_of_tokens else "tool_use" if reply.calls else "end_turn"
    yield event("message_delta", delta={"stop_reason": stop}, usage={"output_tokens": _tokens(reply)})
    yield event("message_stop")


def openai(reply: Reply, model: str, tokens_in: int) -> Iterator[str]:
    def chunk(delta: dict[str, Any], finish: str | None = None, **extra: Any) -> str:
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        data = {"id": "scripted", "object": "chat.completion.chunk", "model": model, "choices": [choice]}
        return f"data: {json.dumps(data | extra)}\n\n"

    if reply.reasoning:
        yield chunk({"role": "assistant", "reasoning_content": reply.reasoning})
    yield chunk({"role": "assistant", "content": reply.text})
    for index, (name, arguments) in enumerate(reply.calls):
        function = {"name": name, "arguments": json.dumps(arguments)}
        tool_call = {"index": index, "id": _call_id(), "type": "function", "function": function}
        yield chunk({"tool_calls": [tool_call]})
    if reply.cut_off:
        return
    finish = "length" if reply.out_of_tokens else "tool_calls" if reply.calls else "stop"
    yield chunk({}, finish, usage={"prompt_tokens": tokens_in, "completion_tokens": _tokens(reply)})
    yield "data: [DONE]\n\n"


def _call_id() -> str:
    return f"call_{uuid.uuid4().hex[:12]}"


def _tokens(reply: Reply) -> int:
    return len(f"{reply.text}{reply.reasoning}{reply.calls}") // 4 + 1
