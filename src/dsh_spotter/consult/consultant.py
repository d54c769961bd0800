"""A whole consultation. All text passes the redactor here, on its way out."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from dsh_spotter.consult.provider import Completion, Prompt, Provider, ToolOutput
from dsh_spotter.consult.tools import WorkspaceTools
from dsh_spotter.core.models import Consultation, ConsultError, ProviderInfo, Usage, Utterance
from dsh_spotter.core.ports import Redactor

MAX_TOOL_ROUNDS = 6
MAX_USES_A_ROUND = 8
RETRY_SECONDS = 0.5
_LOW_EFFORTS = ("low", "minimal")


class Consultant:
    def __init__(self, provider: Provider, redactor: Redactor) -> None:
        self._provider = provider
        self._redactor = redactor

    async def catalogue(self) -> Sequence[ProviderInfo]:
        return await self._provider.catalogue()

    async def ask(self, consultation: Consultation, workspace: str, usage: Usage) -> str:
        try:
            async with asyncio.timeout(consultation.timeout):
                return await self._converse(consultation, workspace, usage)
        except TimeoutError:
            raise ConsultError("timeout", f"no answer within {consultation.timeout:g} s") from None

    async def _converse(self, consultation: Consultation, workspace: str, usage: Usage) -> str:
        redact = self._redactor.text
        tools = WorkspaceTools(workspace, consultation.tools, self._redactor)
        effort = consultation.effort
        if effort is None:
            # A model that declares no efforts rejects every value, so the field is left out.
            declared = await self._provider.efforts(consultation.route)
            effort = next((level for level in _LOW_EFFORTS if level in declared), None)
        messages = [Utterance(message.role, redact(message.text)) for message in consultation.messages]
        prompt = Prompt(consultation.route, redact(consultation.system), messages, tools.schemas, effort)

        retries = iter(range(consultation.retries))
        rounds = 0
        while True:
            usage.requests += 1
            completion = await self._provider.complete(prompt)
            usage.input += completion.usage.input
            usage.cached += completion.usage.cached
            usage.output += completion.usage.output
            if failure := completion.failure:
                if failure.kind != "transient" or (attempt := next(retries, None)) is None:
                    raise ConsultError(failure.kind, redact(str(failure))[:500])
                await asyncio.sleep(RETRY_SECONDS * 2**attempt)
            elif not completion.tool_uses:
                return completion.text
            elif (rounds := rounds + 1) > MAX_TOOL_ROUNDS:
                raise ConsultError("unusable", f"still calling tools after {MAX_TOOL_ROUNDS} rounds")
            else:
                outputs = await _run_tools(tools, completion, last=rounds == MAX_TOOL_ROUNDS)
                prompt = replace(prompt, messages=[*prompt.messages, completion, *outputs])


async def _run_tools(tools: WorkspaceTools, completion: Completion, *, last: bool) -> list[ToolOutput]:
    outputs = []
    for index, use in enumerate(completion.tool_uses):
        if index < MAX_USES_A_ROUND:
            text = await asyncio.to_thread(tools.run, use.name, use.arguments)
        else:
            text = f"Not run: at most {MAX_USES_A_ROUND} calls a round."
        outputs.append(ToolOutput(use.id, text + ("\nNo further tool calls. Answer now." if last else "")))
    return outputs
