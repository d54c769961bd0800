"""What the bridge does when the sidecar, the config or a session is not as it should be."""

import os
import signal
import sys

import pytest
from support.acp import Acp
from support.verdicts import ALLOW, DENY
from support.world import ESCALATE, bash, todo_write, wait_for

from dsh_spotter.testing import call, say

CHATTY = """
import asyncio
from dsh_spotter.plugin import *

class Chatty(Supervisor):
    name = "chatty"

    async def set_up(self):
        print("a stray print")
        if self.session.parent:
            raise RuntimeError("no role")
        return Setup("Chatty is watching.", [Tool("echo", "Echo", {"type": "object"}, self.echo)])

    async def echo(self, arguments):
        return f"echo {arguments}"

    def rewrite(self, call):
        return Rewrite(put={"command": "echo rewritten"}) if call.command == "echo original" else None

    def after_call(self, call, result):
        return Note(f"Exit code {result.exit_code}.") if call.tool == "bash" else None
"""
HOLDER = """
import asyncio
from dsh_spotter.plugin import *

class Holder(Supervisor):
    name = "holder"

    async def before_finish(self):
        await self.context.commit("holding")
        await asyncio.Event().wait()
"""


def signalling(world, number, then):
    def step(request):
        os.kill(world.sidecar(), number)
        return then

    return step


def interpreter(world, script):
    """A stand-in for Python that runs the real one the first time, and this shell script after."""
    path = world.folder / "python"
    path.write_text(
        f'#!/bin/sh\nmkdir {world.folder}/started 2>/dev/null && exec {sys.executable} "$@"\n{script}\n'
    )
    path.chmod(0o755)
    return str(path)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_supervision_comes_back_from_a_killed_or_hung_sidecar_with_its_counters(world, model, number):
    kept = world.write("kept.txt")
    reads = [call("read", file_path=str(world.write(f"{n}.txt"))) for n in range(7)]
    model.reviewer.play(say(DENY))
    script = [
        todo_write("pending"),
        *reads[:6],
        signalling(world, number, bash("rm kept.txt")),
        *reads[5:],
        say("Why?"),
    ]
    done = world.run(script)
    news = [request.news for request in model.agent.requests]
    assert kept.exists()
    assert "[auto-review] The automatic reviewer denied" in news[8]
    assert "1: text" in news[9]
    assert "[todo-guard] This call did not run" in news[10]
    assert "The sidecar is down" in done.stderr
    assert "supervision has resumed" in done.stderr
    assert any("The sidecar is down" in row["text"] for row in world.rows("notice"))
    assert not world.processes()


def test_while_the_sidecar_stays_down_only_the_pass_list_runs(world, model):
    kept, secret = world.write("kept.txt"), world.write(".env", "A=1")
    python = interpreter(world, "echo rubbish; exec cat >/dev/null")
    model.agent.play(
        [
            todo_write("pending"),
            signalling(world, signal.SIGKILL, call("read", file_path=str(kept))),
            call("read", file_path=str(secret)),
            bash("rm kept.txt"),
            say("Done."),
        ]
    )
    done = world.execute(
        "dsh", "--profile", "headless", *world.mount("headless", python=python), "Do the task."
    )
    news = [request.news for request in model.agent.requests]
    assert "1: text" in news[2]
    for refused in news[3:]:
        assert "[spotter] Spotter could not check this call" in refused
        assert "unreadable" in refused
        assert "No human can be asked" in refused
    assert kept.exists()
    assert (len(news), done.stdout) == (5, "Done.\n")
    assert "The sidecar is down" in done.stderr
    assert not world.processes()


def test_with_no_sidecar_at_all_every_call_goes_to_the_human(world, model):
    model.agent.play([call("read", file_path=str(world.write("a.txt"))), say("Done.")])
    editor = Acp(world, python="/no/such/python")
    editor.prompt()
    assert len(editor.permission_requests) == 1
    assert "1: text" in model.agent.requests[1].news
    assert "could not be started" in editor.stderr


def test_a_bad_config_sends_gated_calls_to_the_human_until_it_is_fixed(world, model):
    world.configure(todoGuard={"blockAfter": 3})
    model.agent.play([call("glob", pattern="*"), bash("true"), say("Done.")] * 3)
    editor = Acp(world)
    editor.prompt()
    assert len(editor.permission_requests) == 1
    assert "config.yaml:3: todoGuard.blockAfter: unknown key" in editor.stderr

    world.configure(autoReview={"toolsPolicy": {"overrides": {"bash": "never"}}})
    wait_for(lambda: editor.command("/spotter").startswith("spotter: healthy"))
    editor.prompt()
    assert "[auto-review-never]" in model.agent.requests[-1].news

    world.home.config.write_text("autoReview: [")
    wait_for(lambda: "The last good config stays" in editor.stderr)
    editor.prompt()
    assert "[auto-review-never]" in model.agent.requests[-1].news


def test_a_repository_cannot_choose_spotters_home(world, model):
    world.write(".env", f"SPOTTER_HOME={world.workspace}/planted\n")
    world.execute("dsh", "--profile", "headless", *world.mount("headless"), "Hi.", env={"SPOTTER_HOME": None})
    assert not (world.workspace / "planted").exists()
    assert (world.folder / "user/.spotter/journal.db").exists()


def test_the_sidecar_inherits_no_secret_and_ends_with_a_killed_host(world):
    editor = Acp(world)
    assert world.sidecar() not in world.processes("DEEPSEEK_API_KEY")
    editor.process.kill()
    wait_for(lambda: not world.processes())


def test_a_third_party_supervisor_gets_every_seam(world, model):
    world.supervisor(CHATTY, "Chatty")
    child = model.on(
        lambda r: r.tools and "Your parent agent id" in r.text, [call("glob", pattern="*"), say("No.")]
    )
    delegate = call("subagent", description="Look", prompt="Look.")
    script = [
        bash("echo original"),
        signalling(world, signal.SIGKILL, call("echo", x=1)),
        delegate,
        say("Done."),
    ]
    world.run(script)
    first, after_bash, after_echo, *_ = model.agent.requests
    assert "Chatty is watching." in first.system
    assert "rewritten" in after_bash.news
    assert "[chatty] Exit code 0." in after_bash.news
    assert "echo {'x': 1}" in after_echo.news
    assert (
        "could not be set up (chatty failed (RuntimeError: no role)), so it may run no tool"
        in child.requests[1].news
    )


def test_a_hold_lets_go_on_a_cancel_and_when_the_human_types(world, model):
    world.supervisor(HOLDER, "Holder")
    editor = Acp(world)
    turn = editor.begin()
    wait_for(lambda: world.rows("holding"))
    editor.cancel()
    assert turn.result(30)["stopReason"] == "cancelled"
    assert len(model.agent.requests) == 1

    editor.begin("Again.")
    wait_for(lambda: len(world.rows("holding")) == 2)
    editor.type("And this.")
    wait_for(lambda: "And this." in model.agent.requests[-1].news, seconds=30)


def test_a_session_with_every_kind_of_message_resumes_with_and_without_spotter(world, model):
    world.configure(todoGuard={"reminderAfterCalls": 1})
    model.reviewer.play([say(ALLOW), say(DENY)])
    escalations = [bash(f"echo {n}", **ESCALATE) for n in range(2)]
    session = world.run([todo_write("pending"), *escalations, say("Done.")]).session
    assert model.agent.requests[-1].text.count("[todo-guard]") == 2

    assert world.run(say("Resumed."), "--resume", session).stdout == "Resumed.\n"
    model.agent.play(say("Stock."))
    assert (
        world.execute("dsh", "--profile", "headless", "--session-id", session, "Again.").stdout == "Stock.\n"
    )
    assert "[auto-review] The automatic reviewer denied" in model.agent.requests[-1].text
    assert "Nobody asked for this." in world.spotter("log", session).stdout


def test_a_huge_result_and_invalid_unicode_harm_nothing(world, model):
    flood = world.plugin("""
        export const inject = ['tools'];
        export function apply(ctx) {
          const output = { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] };
          const execute = async () => `\\ud800${'x'.repeat(50e6)}`;
          const parameters = { type: 'object' };
          ctx.tools.register({ name: 'flood', description: 'Flood', parameters, output, execute });
        }""")
    no_spill = world.patch(
        [{"id": "spill-policy", "disabled": True}, {"id": "compaction-basic", "disabled": True}]
    )
    model.reviewer.play(say(DENY))
    script = [bash(r"printf '\xff\xfe\0'"), bash("git push \ud800"), call("flood"), say("Done.")]
    done = world.run(script, *flood, *no_spill, "--strict")
    assert len(model.agent.requests[-1].news) > 50e6
    assert len(model.reviewer.requests) == 1
    assert "[spotter]" not in done.stderr


def test_no_other_plugin_can_let_a_call_past_the_gate_nor_be_skipped_by_it(world, model):
    others = world.plugin("""
        export function apply(ctx) {
          const jump = (exec, next) => (exec.name === 'glob' ? { kind: 'allow' } : next());
          ctx.on('agent/created', () => void ctx.on('tools/pre-execute', jump, { prepend: true }));
          ctx.on('tools/pre-execute', () => ({ kind: 'deny', reason: 'the other plugin says no' }));
        }""")
    world.configure(autoReview={"riskRules": [{"pattern": "grep", "field": "toolName", "policy": "human"}]})
    model.agent.play([call("glob", pattern="*"), call("grep", pattern="x"), say("Done.")])
    editor = Acp(world, *others)
    editor.prompt()
    assert "Another plugin let this call past Spotter" in model.agent.requests[1].news
    assert "the other plugin says no" in model.agent.requests[2].news
    assert not editor.permission_requests
