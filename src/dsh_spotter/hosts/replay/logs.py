"""dsh's stored session log: a header line, then one event a line."""

from collections.abc import Mapping
from typing import Any

from dsh_spotter.core import events as ev
from dsh_spotter.core.session import Session
from dsh_spotter.hosts.dsh.calls import build_call
from dsh_spotter.hosts.dsh.translate import Translator, tools_event
from dsh_spotter.hosts.replay.lines import Unreadable
from dsh_spotter.hosts.replay.workspace import UNKNOWN

VERSION = 4


def is_header(value: Mapping[str, Any]) -> bool:
    return value.get("type") == "session"


def is_event(value: Mapping[str, Any]) -> bool:
    return "type" in value and "data" in value


class Log:
    """For one session. Its header may be lost, so nothing in it is required."""

    def __init__(self, header: Mapping[str, Any], name: str) -> None:
        workspace = cwd if isinstance(cwd := header.get("cwd"), str) else UNKNOWN
        parent = Session(str(header.get("parentSession")), workspace) if header.get("origin") else None
        self.session = Session(str(header.get("id") or name), workspace, parent)
        self._translator = Translator(self.session)
        self._escalating: set[str] = set()

    def events(self, line: Mapping[str, Any]) -> list[ev.Event]:
        """Raises `Unreadable`."""
        try:
            events = [self._whole(event) for event in self._translator.events(line["type"], line["data"])]
            if line["type"] == "request/header":
                events.append(self._tools(line["data"]["header"].get("tools") or []))
        except (KeyError, TypeError, AttributeError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else "a field is of the wrong type"
            raise Unreadable(f"not a dsh event ({cause})") from None
        return events

    def _tools(self, schemas: list[Mapping[str, Any]]) -> ev.Reconfigured:
        names = [schema["name"] for schema in schemas]
        self._escalating = {
            schema["name"]
            for schema in schemas
            if "sandbox_permissions" in schema.get("parameters", {}).get("properties", ())
        }
        # In Code Mode a request lists only `run_code`, and a program can call the usual tools.
        if names == ["run_code"]:
            self._escalating = {"bash", "pwsh", "write", "edit"}
            names.append("todo_write")
        return tools_event(names)

    def _whole(self, event: ev.Event) -> ev.Event:
        """A call as the gate would have seen it, with its request to leave the sandbox."""
        if not isinstance(event, ev.CallStarted) or (call := event.call).tool not in self._escalating:
            return event
        return ev.CallStarted(build_call(self.session, call.id, call.tool, call.arguments, call.parent, True))
