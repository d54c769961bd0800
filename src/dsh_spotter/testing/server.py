"""The loopback HTTP server behind `ScriptedModel`."""

import contextlib
import json
import threading
from collections import deque
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from dsh_spotter.testing import streams
from dsh_spotter.testing.script import Reply, Request, Script, Step, say


class Part:
    """One speaker's script, and the requests it has been sent."""

    def __init__(self, matches: Callable[[Request], bool]) -> None:
        self.matches = matches
        self.requests: list[Request] = []
        self._steps: deque[Step] = deque([Reply("Nothing is scripted for this request.", status=400)])

    def play(self, script: Script) -> Self:
        """Replace what is left of the script."""
        self._steps = deque([script] if isinstance(script, Reply) or callable(script) else script)
        return self

    def take(self, request: Request) -> Step:
        self.requests.append(request)
        return self._steps.popleft() if len(self._steps) > 1 else self._steps[0]


class ScriptedModel:
    """Plays the agent, the reviewer and the advisor. Use it as a context manager."""

    def __init__(self, agent: Script = Reply("Done.")) -> None:  # noqa: B008 - replies are frozen
        self.agent = Part(lambda request: bool(request.tools)).play(agent)
        self.reviewer = Part(lambda request: request.system.startswith("You are Spotter's reviewer"))
        self.advisor = Part(lambda request: request.system.startswith("You are Spotter's advisor"))
        # The host asks for a session title with no tools.
        title = Part(lambda request: True).play(say("Scripted session"))
        self._parts = [self.reviewer, self.advisor, self.agent, title]
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())

    def on(self, matches: Callable[[Request], bool], script: Script) -> Part:
        """Add a speaker, such as a child agent. The newest matching one answers."""
        self._parts.insert(0, part := Part(matches).play(script))
        return part

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self._server.server_port}"

    @property
    def env(self) -> dict[str, str]:
        """The variables that point dsh at this model and keep it from reporting home."""
        return {
            "DEEPSEEK_BASE_URL": self.url,
            "DEEPSEEK_API_KEY": "scripted-model-key",
            "DSH_TELEMETRY_DISABLED": "1",
        }

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def _respond(self, path: str, request: Request) -> tuple[int, str, str]:
        with self._lock:
            step = next(part for part in self._parts if part.matches(request)).take(request)
        reply = step if isinstance(step, Reply) else step(request)
        self._closing.wait(reply.delay)
        if reply.status != 200:
            error = {"type": "error", "error": {"type": "scripted_error", "message": reply.text}}
            return reply.status, "application/json", json.dumps(error)
        stream = streams.openai if path.endswith("/chat/completions") else streams.anthropic
        tokens_in = (len(request.system) + len(request.text)) // 4
        return 200, "text/event-stream", "".join(stream(reply, request.model, tokens_in))

    def _handler(self) -> type[BaseHTTPRequestHandler]:
        respond = self._respond

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def handle(self) -> None:
                # A host that is cancelled or killed hangs up mid-request.
                with contextlib.suppress(ConnectionError, json.JSONDecodeError):
                    super().handle()

            def do_POST(self) -> None:
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                status, content_type, text = respond(self.path, Request(body))
                payload = text.encode()
                self.send_response(status)
                self.send_header("Content-Type", content_type)
                self.send_header("Content-Length", str(len(payload)))
                self.end_headers()
                self.wfile.write(payload)

            def log_message(self, format: str, *args: Any) -> None:
                pass

        return Handler
