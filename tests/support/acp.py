"""An editor's side of dsh's acp profile: a long-lived host with a human who can be asked."""

import http.client
import itertools
import json
import threading
from concurrent.futures import Future
from pathlib import Path

from support.world import wait_for

_hosts = itertools.count()


class Acp:
    def __init__(self, world, *flags, resume=None, spotter=True, env=None, **options):
        self.allows = True
        """How the human answers."""
        self.permission_requests = []
        self._ids = itertools.count(1)
        self._waiting = {}
        number = next(_hosts)
        self._port = world.folder / f"driver{number}.port"
        self._errors = world.folder / f"acp{number}.stderr"
        driver = {"id": "driver", "name": str(Path(__file__).with_name("driver.mjs"))}
        flags = [*flags, *world.patch([{"insert": [driver | {"config": {"portFile": str(self._port)}}]}])]
        mount = world.mount("acp", **options) if spotter else []
        with self._errors.open("w") as errors:
            self.process = world.start("dsh", "--profile", "acp", *flags, *mount, env=env, stderr=errors)
        threading.Thread(target=self._read, daemon=True).start()
        self.request("initialize", protocolVersion=1, clientCapabilities={}).result(90)
        where = {"cwd": str(world.workspace), "mcpServers": []}
        if resume:
            self.request("session/resume", sessionId=resume, **where).result(90)
        self.session = resume or self.request("session/new", **where).result(90)["sessionId"]

    @property
    def stderr(self):
        return self._errors.read_text()

    def request(self, method, **params):
        self._waiting[id := next(self._ids)] = answer = Future()
        self._send(id=id, method=method, params=params)
        return answer

    def begin(self, text="Do the task."):
        """Send a prompt, and return the future of its end."""
        return self.request("session/prompt", sessionId=self.session, prompt=[{"type": "text", "text": text}])

    def prompt(self, text="Do the task."):
        return self.begin(text).result(120)["stopReason"]

    def cancel(self):
        self._send(method="session/cancel", params={"sessionId": self.session})

    def command(self, line):
        """Run a slash command, and return its text."""
        port = wait_for(lambda: self._port.exists() and self._port.read_text())
        connection = http.client.HTTPConnection("127.0.0.1", int(port), timeout=90)
        connection.request("POST", "/", json.dumps({"session": self.session, "line": line}))
        result = json.load(connection.getresponse())
        connection.close()
        assert result, f"{line} is not a command"
        return result.get("text", "")

    def type(self, text):
        """Send a prompt while a turn is running, as the web UI can."""
        self.command(text)

    def close(self):
        self.process.stdin.close()
        self.process.wait(30)

    def _send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")
        self.process.stdin.flush()

    def _read(self):
        for line in self.process.stdout:
            message = json.loads(line)
            if message.get("method") == "session/request_permission":
                self.permission_requests.append(message["params"])
                kind = "allow_once" if self.allows else "reject_once"
                (option,) = (o["optionId"] for o in message["params"]["options"] if o["kind"] == kind)
                self._send(id=message["id"], result={"outcome": {"outcome": "selected", "optionId": option}})
            elif "error" in message:
                self._waiting.pop(message["id"]).set_exception(RuntimeError(message["error"]))
            elif "method" not in message:
                self._waiting.pop(message["id"]).set_result(message["result"])
