"""`spotter log`."""

import json
import sys
from collections.abc import Iterable
from contextlib import closing
from datetime import datetime

import click

from dsh_spotter.cli.terminal import plain, print_json, print_table, say, table
from dsh_spotter.config.home import Home
from dsh_spotter.core.ports import Row
from dsh_spotter.evidence.text import clip, one_line, printable
from dsh_spotter.journal import queries
from dsh_spotter.journal.store import Store
from dsh_spotter.journal.verify import Audit
from dsh_spotter.journal.verify import verify as verify_rows

_STYLES = {"allow": "green", "deny": "red", "refuse": "red", "ask": "yellow", "note": "yellow"}
_LEADING = ("tool", "subject", "text", "reason")
_HIDDEN = ("tag", "identity", "about")


@click.command("log")
@click.argument("session", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print every row, one JSON object a line.")
@click.option("--verify", is_flag=True, help="Check that requests, verdicts and outcomes correspond.")
@click.option("--prune", is_flag=True, help="Remove the oldest sessions until the journal fits --max-mb.")
@click.option(
    "--max-mb", type=click.FloatRange(0), default=100, show_default=True, help="The size for --prune."
)
def command(session: str | None, as_json: bool, verify: bool, prune: bool, max_mb: float) -> None:
    """List the sessions in the journal, or show one SESSION's timeline. The start of an id will do."""
    if prune and (session or verify):
        raise click.UsageError("--prune works on the whole journal, and by itself.")
    with closing(Store(Home.find().journal)) as store:
        chosen = _one_session(store, session) if session else None
        if prune:
            _prune(store, max_mb, as_json)
        elif verify:
            _verify(verify_rows(store.rows(chosen)), as_json)
        elif as_json:
            for row in store.rows(chosen):
                print_json(row.as_json())
        elif chosen:
            _timeline(store.rows(chosen), chosen)
        else:
            _sessions(queries.sessions(store))


def _prune(store: Store, max_mb: float, as_json: bool) -> None:
    removed = queries.prune(store, int(min(max_mb, 1e9) * 2**20))
    size = store.path.stat().st_size if store.path.exists() else 0
    if as_json:
        print_json({"removed": removed, "bytes": size})
    else:
        click.echo(f"Sessions removed: {removed}. The journal is {size / 2**20:.1f} MB.")


def _verify(audit: Audit, as_json: bool) -> None:
    if as_json:
        problems = [
            {"session": session, "call": call, "problem": text} for session, call, text in audit.problems
        ]
        print_json({"calls": audit.calls, "open": len(audit.open), "problems": problems})
    else:
        for session, call, text in audit.problems:
            click.echo(printable(f"{session} {call}: {text}"))
        click.echo(
            f"Calls checked: {audit.calls}. Problems: {len(audit.problems)}. Still open: {len(audit.open)}."
        )
    sys.exit(1 if audit.problems else 0)


def _one_session(store: Store, fragment: str) -> str:
    match queries.matching_sessions(store, fragment):
        case [only]:
            return only
        case []:
            raise click.UsageError(f"The journal has no session {fragment!r}. `spotter log` lists them.")
        case several:
            raise click.UsageError(f"{fragment!r} matches {len(several)} sessions. Give more of the id.")


def _sessions(summaries: list[queries.SessionSummary]) -> None:
    if not summaries:
        say("The journal is empty.")
        return
    listing = table("session", "started", "interventions", "tokens", "folder", "task")
    listing.columns[0].no_wrap = True
    for s in summaries:
        started = f"{datetime.fromtimestamp(s.started):%Y-%m-%d %H:%M}"
        cells = (
            s.session,
            started,
            s.interventions,
            f"{s.tokens:,}",
            s.workspace,
            clip(one_line(s.prompt), 60),
        )
        listing.add_row(*map(plain, cells))
    print_table(listing)


def _timeline(rows: Iterable[Row], session: str) -> None:
    listing = table("time", "supervisor", "kind", "what")
    for row in rows:
        leading = [clip(one_line(str(row.data[key])), 400) for key in _LEADING if row.data.get(key)]
        rest = [
            f"{key}={clip(json.dumps(value, ensure_ascii=False), 200)}"
            for key, value in row.data.items()
            if key not in _LEADING + _HIDDEN and value is not None
        ]
        child = [] if row.session == session else [f"(child {row.session[:8]})"]
        listing.add_row(
            plain(f"{datetime.fromtimestamp(row.at):%H:%M:%S}", "dim"),
            plain(row.supervisor),
            plain(row.kind, _STYLES.get(row.kind, "")),
            plain(" · ".join(child + leading) + " " * bool(leading)).append(plain(" ".join(rest), "dim")),
        )
    print_table(listing)
