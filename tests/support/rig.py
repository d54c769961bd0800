"""The real engine and supervisors in memory, driven the way a harness drives them."""

import asyncio
import itertools
import json
import posixpath
from dataclasses import dataclass, field, replace
from pathlib import Path

from dsh_spotter.app.registry import BUILT_IN
from dsh_spotter.config.document import Document
from dsh_spotter.config.schema import Schema, Section
from dsh_spotter.consult.consultant import Consultant
from dsh_spotter.consult.provider import Completion
from dsh_spotter.core import events as ev
from dsh_spotter.core.decisions import Allow, Ask, Deny
from dsh_spotter.core.engine import Engine
from dsh_spotter.core.models import ModelInfo, ProviderInfo, Usage, Utterance
from dsh_spotter.core.ports import JournalError, Ports
from dsh_spotter.core.session import Session
from dsh_spotter.core.supervisor import Approval
from dsh_spotter.evidence.secrets import KeyedRedactor
from dsh_spotter.hosts.dsh.calls import build_call, build_result
from dsh_spotter.hosts.dsh.translate import tools_event

TOOLS = ["bash", "read", "glob", "grep", "edit", "write", "todo_write", "subagent", "send_message"]
ESCALATE = {"sandbox_permissions": "danger-full-access", "justification": "It needs more access."}
EFFORTS = ("off", "low", "high", "max")


class MemoryJournal:
    def __init__(self):
        self.rows = []
        self.problem = None
        """Set it to make commits fail."""

    def record(self, row):
        self.rows.append(replace(row, data=json.loads(json.dumps(row.data))))

    async def commit(self, row):
        if self.problem:
            raise JournalError(self.problem)
        self.record(row)

    async def history(self, session):
        return [row for row in self.rows if session in (row.session, row.root)]


class MemoryConfig:
    path = "/home/user/.spotter/config.yaml"

    def __init__(self, kinds, values):
        keys = {kind: (key,) for key, kind in BUILT_IN.items()}
        sections = [Section(k.name, keys.get(k, ("plugins", k.name)), k.settings_model) for k in kinds]
        self.schema = Schema(sections)
        self.error, self.usable = None, True
        self.set(values)

    def set(self, values):
        self.loaded = self.schema.load(Document.parse(Path(self.path), json.dumps(values)))

    def section(self, name):
        return self.loaded.settings[name]


class MemoryFiles:
    user_home = "/home/user"
    spotter_home = "/home/user/.spotter"
    protected = ("/home/user/.spotter", "/home/user/.dsh")
    temp = ("/tmp",)

    def __init__(self):
        self.texts = {}
        self.links = {}

    def exists(self, path):
        return any(known == path or known.startswith(f"{path}/") for known in (*self.texts, *self.links))

    def resolve(self, path):
        for link, target in self.links.items():
            if path == link or path.startswith(f"{link}/"):
                return posixpath.normpath(target + path[len(link) :])
        return path

    def read(self, path, limit):
        return self.texts[path][:limit] if path in self.texts else None


class MemoryProvider:
    """Each reply is text, a dict, a `ConsultError`, a `Completion`, or an async function of the prompt."""

    def __init__(self):
        self.prompts = []
        self.replies = ["nothing is scripted"]

    def play(self, *replies):
        """One reply a request; the last one repeats."""
        self.replies = list(replies)

    def text(self, index=-1):
        return "\n".join(m.text for m in self.prompts[index].messages if isinstance(m, Utterance))

    async def complete(self, prompt):
        self.prompts.append(prompt)
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        if callable(reply):
            reply = await reply(prompt)
        if isinstance(reply, Completion):
            return reply
        if isinstance(reply, Exception):
            return Completion("", Usage(1), failure=reply)
        return Completion(reply if isinstance(reply, str) else json.dumps(reply), Usage(1, 100, 0, 10))

    async def efforts(self, route):
        return EFFORTS

    async def catalogue(self):
        models = tuple(ModelInfo(id, id, EFFORTS) for id in ("deepseek-flash", "deepseek-v4-pro"))
        return [ProviderInfo("deepseek-official", "DeepSeek", models)]


class MemoryHost:
    def __init__(self):
        self.notices = []
        self.wakes = []

    def tell_user(self, session, level, text):
        self.notices.append(text)

    async def wake(self, session, message):
        self.wakes.append(message)
        return True


@dataclass
class Outcome:
    call: ev.Call
    ran: bool = True
    text: str = ""
    asked: list = field(default_factory=list)
    """The reasons with which the human was prompted."""
    aborted: bool = False


class Rig:
    """One session. `Rig(TodoGuard, todoGuard={...})` runs those supervisors with that config."""

    def __init__(self, *kinds, facts=None, parent=None, children=None, ports=None, **config):
        self.kinds = kinds or tuple(BUILT_IN.values())
        self.parent = parent
        if parent:
            self.ports, self.model, self.ids = parent.ports, parent.model, parent.ids
        else:
            self.model, self.ids = MemoryProvider(), itertools.count(1)
            redactor = KeyedRedactor(b"key")
            self.ports = Ports(
                config=MemoryConfig(self.kinds, config),
                journal=MemoryJournal(),
                redactor=redactor,
                models=Consultant(self.model, redactor),
                files=MemoryFiles(),
                host=MemoryHost(),
                children=children,
            )
            self.ports = replace(self.ports, **ports or {})
        self.journal, self.host, self.files = self.ports.journal, self.ports.host, self.ports.files
        self.facts = {"id": f"s{next(self.ids)}", "workspace": "/work", **(facts or {})}
        self.human_allows = True
        self.events = []
        self.heard = []
        """The text of each message that reached the agent."""
        self._start()
        self.feed(ev.Reconfigured(route=ev.Route("deepseek-official", "deepseek-flash")), tools_event(TOOLS))

    def _start(self):
        above = self.parent.engine if self.parent else None
        self.session = Session(**self.facts, parent=above.session if above else None)
        self.engine = Engine(self.session, self.kinds, self.ports, above)

    def child(self, task="Do the part.", **facts):
        child = Rig(*self.kinds, parent=self, facts={"approvals": False, **facts})
        child.feed(ev.TurnStarted(), ev.TaskGiven(task))
        return child

    async def restart(self):
        """Forget everything but the history and the journal, as a new sidecar or a resume does."""
        self.engine.close()
        self._start()
        with self.engine.replaying(await self.journal.history(self.session.id)):
            for seq, event in enumerate(self.events):
                self.engine.feed(event, seq)

    def feed(self, *events):
        for event in events:
            self.events.append(event)
            self.engine.feed(event, len(self.events) - 1)

    def prompt(self, text="Do the task."):
        if self.session.running:
            self.feed(ev.TurnEnded("completed"))
        self.feed(ev.TurnStarted())
        self.step(ev.HumanSaid(text))
        return self

    def step(self, *incoming):
        """Begin a step. Returns what Spotter said in it, or ""."""
        if message := self.engine.voice.before_step(incoming):
            incoming = (*incoming, ev.SpotterSaid(message))
        self.feed(ev.StepStarted(), *incoming)
        said = [event.message.text for event in incoming if isinstance(event, ev.SpotterSaid)]
        self.heard += said
        return "\n".join(said)

    async def call(self, tool, /, output="ok", is_error=False, outer=None, **arguments):
        """One call within the current step, through gate, approval and result."""
        id = f"c{next(self.ids)}"

        def build(arguments):
            return build_call(self.session, id, tool, arguments, outer, tool in ("bash", "write", "edit"))

        logged = call = build(arguments)
        self.feed(ev.CallStarted(logged))
        ruling = await self.engine.gate.before_call(call, build)
        for rewrite in ruling.rewrites:
            call = build(rewrite.apply(call.arguments))
        outcome, decision = Outcome(call), ruling.decision
        requested = call.escalation is not None and not isinstance(decision, Deny)
        if requested and decision is None:
            reason = f"escalate sandbox to danger-full-access: {call.escalation.justification}"
            decision = await self.engine.gate.on_approval(Approval(call, reason))
        if isinstance(decision, Deny):
            outcome.ran, outcome.text, outcome.aborted = False, decision.reason, decision.abort_turn
        elif isinstance(decision, Ask) or (requested and not isinstance(decision, Allow)):
            outcome.asked.append(decision.reason if decision else "the host's own request")
            outcome.ran = self.session.attended and self.human_allows
        if requested or outcome.asked:
            unheard = outcome.asked and not self.session.attended
            self.feed(
                ev.ApprovalSettled(id, "allowed" if outcome.ran else "unavailable" if unheard else "rejected")
            )
        if outcome.ran:
            outcome.text = output
            if tool == "todo_write" and not is_error:
                self.feed(ev.TodosWritten(tuple(ev.Todo(**todo) for todo in arguments["todos"])))
        result = build_result(call, outcome.text, is_error or not outcome.ran)
        notes = [*(rewrite.note for rewrite in ruling.rewrites), self.engine.voice.after_call(call, result)]
        outcome.text = "\n".join(filter(None, [outcome.text, *notes]))
        self.feed(ev.CallFinished(logged, result))
        return outcome

    async def do(self, tool, /, **arguments):
        """A call, and then the next step."""
        outcome = await self.call(tool, **arguments)
        await settle()
        self.step()
        return outcome

    async def bash(self, command, **arguments):
        return await self.do("bash", command=command, **{"description": "Run it", **arguments})

    async def finish(self, text="Done."):
        """The agent answers. Returns the message that keeps the turn going, or "" if it ends."""
        self.feed(ev.AgentSaid(text))
        if message := await self.engine.voice.before_finish():
            return self.step(ev.SpotterSaid(message))
        self.feed(ev.TurnEnded("completed"))
        return ""

    async def command(self, line):
        name, _, arguments = line.removeprefix("/").partition(" ")
        return await self.engine.run_command(name, arguments)

    def status(self, name="spotter"):
        return self.engine.status()[name]

    def rows(self, *kinds):
        return [row for row in self.journal.rows if not kinds or row.kind in kinds]


async def settle():
    """Let background work run that waits for nothing real."""
    for _ in range(20):
        await asyncio.sleep(0)


def todos(*statuses):
    return [{"content": f"Item {number}", "status": status} for number, status in enumerate(statuses, 1)]
