"""A run's live progress and closing summary."""

from pathlib import Path
from typing import Any

from dsh_spotter.cli.terminal import console, plain
from dsh_spotter.evidence.text import clip, one_line
from dsh_spotter.hosts.dsh.headless import Item, Report

_LEVELS = {"info": "cyan", "warning": "yellow", "error": "bold red"}
_DECISIONS = {
    "allow": ("allowed", "green"),
    "deny": ("denied", "red"),
    "refuse": ("refused, with no human to ask", "red"),
    "ask": ("handed to the human", "yellow"),
}


class Progress:
    def __init__(self, workspace: Path) -> None:
        self._console = console(stderr=True)
        self._workspace = f"{workspace}/"

    def show(self, item: Item) -> None:
        who = "" if item.get("session") == item.get("root") else f"  (child {item['session'][:8]}) "
        match item.get("event"):
            case "step" if not who:
                self._line(f"step {item['step']}", "dim")
            case "call":
                subject = one_line(item["subject"].removeprefix(self._workspace))
                self._line(f"{who}  {item['tool']} {clip(subject, 120)}".rstrip())
            case "notice":
                self._line(item["text"], _LEVELS[item["level"]])
            case "stderr":
                self._line(item["text"], "dim")
            case "row":
                self._row(who, item["row"])

    def summarise(self, report: Report) -> None:
        counts = ", ".join(f"{name} {count}" for name, count in report.interventions.items())
        lines = [
            ("session", report.session or "none", ""),
            ("interventions", f"{report.interventions.total()} ({counts})" if counts else "none", ""),
            ("second model", f"{report.consultations} calls, {report.tokens:,} tokens", ""),
        ]
        for name, status in (report.status or {}).items():
            if not status["healthy"] and status["summary"]:
                lines.append(("unhealthy", f"{name}: {status['summary']}", "red"))
        lines += [("unfinished", one_line(item), "yellow") for item in report.unfinished]
        self._console.print()
        for label, text, style in lines:
            self._console.print(plain(f"{label:<14}", "bold"), plain(text, style), soft_wrap=True)

    def _row(self, who: str, row: dict[str, Any]) -> None:
        if row["kind"] == "note":
            self._line(f"{who}  [{row['tag']}] {one_line(row['text'])}", "yellow")
        elif row["kind"] in _DECISIONS:
            verb, style = _DECISIONS[row["kind"]]
            self._line(f"{who}  [{row.get('tag', 'spotter')}] {verb}: {one_line(row['reason'])}", style)

    def _line(self, text: str, style: str = "") -> None:
        self._console.print(plain(text, style), soft_wrap=True)
