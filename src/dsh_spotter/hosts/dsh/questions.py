"""The bridge's questions about one session, put to its engine and answered in the bridge's terms."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import asdict
from typing import Any

from dsh_spotter.core.decisions import Decision, Deny
from dsh_spotter.core.engine import Engine
from dsh_spotter.core.events import Call, ChildrenSeen
from dsh_spotter.core.supervisor import Approval, Server, Setup
from dsh_spotter.hosts.dsh.calls import SANDBOX_MODES, build_call, build_result
from dsh_spotter.hosts.dsh.children import child_of
from dsh_spotter.hosts.dsh.translate import Translator, encode_message
from dsh_spotter.hosts.dsh.wire import Params

_SANDBOX_NAMES = {mode: name for name, mode in SANDBOX_MODES.items()}


class Questions:
    def __init__(self, engine: Engine, translator: Translator) -> None:
        self._engine = engine
        self._translator = translator
        self._setups: Mapping[str, Setup] = {}
        self.by_method: Mapping[str, Callable[[Params], Awaitable[Any]]] = {
            "setup": self._setup,
            "unreachable": self._unreachable,
            "children": self._children,
            "gate": self._gate,
            "approval": self._approval,
            "result": self._result,
            "step": self._step,
            "finish": self._finish,
            "tool": self._tool,
            "command": self._command,
            "status": self._status,
        }

    async def _setup(self, params: Params) -> dict[str, Any]:
        session = self._engine.session
        # The human may pick another preset until the first turn.
        session.preset = params.get("preset", session.preset)
        self._setups = await self._engine.set_up()
        return {name: _encode_setup(setup) for name, setup in self._setups.items()}

    async def _unreachable(self, params: Params) -> None:
        self._setups[params["supervisor"]].on_unreachable(params["server"], params["cause"])

    async def _children(self, params: Params) -> None:
        self._engine.feed(ChildrenSeen(tuple(map(child_of, params["children"]))), self._engine.session.seq)

    async def _gate(self, params: Params) -> dict[str, Any]:
        ruling = await self._engine.gate.before_call(
            self._call(params, params["arguments"]), lambda arguments: self._call(params, arguments)
        )
        return _encode(ruling.decision) | {
            "rewrites": [asdict(rewrite) for rewrite in ruling.rewrites],
            "atApproval": ruling.at_approval,
            "wantsResult": self._engine.voice.reads_results,
        }

    async def _approval(self, params: Params) -> dict[str, Any]:
        approval = Approval(self._call(params, params["arguments"]), params.get("reason") or "")
        return _encode(await self._engine.gate.on_approval(approval))

    async def _result(self, params: Params) -> str:
        call = self._call(params, params["arguments"])
        return self._engine.voice.after_call(call, build_result(call, params["text"], params["isError"]))

    async def _step(self, params: Params) -> dict[str, Any]:
        incoming = [event for message in params["messages"] for event in self._translator.message(message)]
        message = encode_message(self._engine.voice.before_step(incoming))
        return {"message": message, "passList": self._engine.gate.pass_list()}

    async def _finish(self, params: Params) -> dict[str, Any]:
        return {"message": encode_message(await self._engine.voice.before_finish())}

    async def _tool(self, params: Params) -> str:
        arguments = params["arguments"]
        return await self._engine.run_tool(params["name"], arguments if isinstance(arguments, dict) else {})

    async def _command(self, params: Params) -> str:
        return await self._engine.run_command(params["name"], params["arguments"])

    async def _status(self, params: Params) -> Any:
        return encode_status(self._engine)

    def _call(self, params: Params, arguments: Any) -> Call:
        id, tool, parent = params["callId"], params["name"], params.get("parent")
        return build_call(self._engine.session, id, tool, arguments, parent, params.get("escalates", False))


def encode_status(engine: Engine) -> Any:
    return engine.context.redactor.value({name: asdict(status) for name, status in engine.status().items()})


def _encode_setup(setup: Setup) -> dict[str, Any]:
    sampling = {"temperature": setup.temperature, "maxTokens": setup.max_tokens}
    return {
        "prompt": setup.prompt,
        "tools": [
            {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
            for tool in setup.tools
        ],
        "persona": setup.persona,
        "withheld": list(setup.withheld),
        "sandbox": setup.sandbox and _SANDBOX_NAMES[setup.sandbox],
        "sampling": {key: value for key, value in sampling.items() if value is not None},
        "servers": [{"serverName": server.name, **_encode_transport(server)} for server in setup.servers],
    }


def _encode_transport(server: Server) -> dict[str, Any]:
    if server.url:
        return {"transport": "streamable-http", "url": server.url, "headers": dict(server.headers)}
    return {
        "transport": "stdio",
        "command": server.command,
        "args": list(server.args),
        "env": dict(server.env),
    }


def _encode(decision: Decision | None) -> dict[str, Any]:
    if decision is None:
        return {"kind": "pass"}
    abort = isinstance(decision, Deny) and decision.abort_turn
    return {"kind": type(decision).__name__.lower(), "reason": decision.reason, "abortTurn": abort}
