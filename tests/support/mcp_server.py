"""A small real MCP server with one tool. Run it for stdio, or use `serving` for streamable HTTP."""

import json
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

STDIO = {"command": sys.executable, "args": [__file__]}
_TOOL = {
    "name": "define",
    "description": "Look a word up.",
    "inputSchema": {"type": "object", "properties": {"word": {"type": "string"}}},
}


def answer(message):
    if "id" not in message:
        return None
    params = message.get("params", {})
    match message["method"]:
        case "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "glossary", "version": "1"}}
            reply = {"result": {"protocolVersion": params["protocolVersion"], **about}}
        case "tools/list":
            reply = {"result": {"tools": [_TOOL]}}
        case "tools/call":
            text = f"The glossary was asked {json.dumps(params['arguments'])}"
            reply = {"result": {"content": [{"type": "text", "text": text}]}}
        case _:
            reply = {"error": {"code": -32601, "message": "Method not found"}}
    return json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply})


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.heard.append(self.headers)
        reply = answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self._send(
            404 if self.path != "/mcp" else 200 if reply else 202, reply if self.path == "/mcp" else ""
        )

    def do_GET(self):
        self._send(405, "")

    def _send(self, status, text):
        body = (text or "").encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    """Yields the server. It has a `url`, and the headers of each request in `heard`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url, server.heard = f"http://127.0.0.1:{server.server_port}/mcp", []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


if __name__ == "__main__":
    for line in sys.stdin:
        if reply := answer(json.loads(line)):
            print(reply, flush=True)
