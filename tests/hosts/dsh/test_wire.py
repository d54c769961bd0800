import asyncio
import gc
import json
import weakref

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.rig import settle

from dsh_spotter.hosts.dsh.service import Service
from dsh_spotter.hosts.dsh.wire import RemoteError, Wire

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["s", "bash", "user", "", "\ud800"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["kind", "command"]), inner),
    max_leaves=4,
)
FIELDS = "session id type seq data events names callId name arguments messages kind text isError"
METHODS = (
    "event history live tools incident cancel ping gate approval result step finish tool command status x"
)
OPEN = {
    "session": "s",
    "fresh": True,
    "workspace": "/work",
    "cwd": "/work",
    "sandbox": "workspace-write",
    "sandboxWorks": True,
    "approvals": True,
    "hasHuman": False,
}


class Bridge:
    """The JavaScript side's part, in memory."""

    def __init__(self, home):
        self.heard = []
        self.service = Service(lambda line: self.heard.append(json.loads(line)))
        self.hello = {"protocol": 1, "feed": True, "hostHome": str(home.embedded_host), "environment": {}}

    def send(self, method, params, id=None):
        message = {"method": method, "params": params} | ({"id": id} if id else {})
        self.service.wire.receive(json.dumps(message).encode(), self.service.handle)

    async def ask(self, method, params, id):
        self.send(method, params, id)
        while not (found := [m for m in self.heard if m.get("id") == id and "method" not in m]):
            await asyncio.sleep(0.001)
        return found[0]

    async def open(self):
        await self.ask("hello", self.hello, "hello")
        self.send("open", OPEN)
        self.send("live", {"session": "s"})


def call(command):
    return {"session": "s", "callId": "c", "name": "bash", "arguments": {"command": command}}


@given(
    st.lists(
        st.tuples(st.sampled_from(METHODS.split()), st.dictionaries(st.sampled_from(FIELDS.split()), JSON)),
        max_size=8,
    ),
    st.lists(st.binary(max_size=20) | JSON.map(lambda value: json.dumps(value).encode()), max_size=3),
)
def test_every_request_is_answered_and_no_rubbish_opens_the_gate(home, messages, lines):
    async def play():
        bridge = Bridge(home)
        await bridge.open()
        for line in lines:
            bridge.service.wire.receive(line, bridge.service.handle)
        for number, (method, params) in enumerate(messages, 1):
            if method == "cancel":
                bridge.send(method, params)
            else:
                await bridge.ask(method, {"session": "s"} | params, number)
        answer = await bridge.ask("gate", call("git push --force"), "last")
        assert answer.get("result", {}).get("kind", "deny") == "deny"
        await bridge.service.shut_down()

    asyncio.run(play())


async def test_a_question_is_answered_after_the_events_before_it(home):
    bridge = Bridge(home)
    await bridge.open()
    todos = {"todos": [{"content": "One", "status": "pending"}]}
    bridge.send("event", {"session": "s", "type": "todo/write", "seq": 1, "data": todos})
    answer = await bridge.ask("finish", {"session": "s"}, 1)
    assert answer["result"]["message"]["text"].startswith("[todo-guard]")
    await bridge.service.shut_down()


async def test_one_sessions_model_wait_holds_up_no_other_and_can_be_withdrawn(home):
    bridge = Bridge(home)
    await bridge.open()
    bridge.send("open", OPEN | {"session": "slow", "provider": "p", "model": "m"})
    bridge.send("live", {"session": "slow"})
    bridge.send("gate", call("git push") | {"session": "slow"}, "waiting")
    while not any(message.get("method") == "efforts" for message in bridge.heard):
        await asyncio.sleep(0.001)
    assert (await bridge.ask("gate", call("ls"), 1))["result"]["kind"] == "pass"
    bridge.send("cancel", {"id": "waiting"})
    await settle()
    assert any(message.get("method") == "cancel" for message in bridge.heard)
    await bridge.service.shut_down()


async def test_a_closed_sessions_state_is_freed(home):
    bridge = Bridge(home)
    await bridge.open()
    await bridge.ask("gate", call("make"), 1)
    engine = weakref.ref(bridge.service.watches["s"].engine)
    bridge.send("close", {"session": "s"})
    await settle()
    gc.collect()
    assert engine() is None
    await bridge.service.shut_down()


async def test_a_bridge_of_another_version_is_told_the_fix(home):
    bridge = Bridge(home)
    answer = await bridge.ask("hello", bridge.hello | {"protocol": 0}, 1)
    assert "spotter install" in answer["error"]["message"]


async def test_a_remote_error_is_raised():
    wire = Wire(lambda line: None, str)
    asked = asyncio.create_task(wire.request("x", {}))
    await settle()
    wire.receive(b'{"id": 1, "error": {"message": "no"}}', None)
    with pytest.raises(RemoteError, match="no"):
        await asked
