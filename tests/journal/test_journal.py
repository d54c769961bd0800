import asyncio
import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from dsh_spotter.core.ports import JournalError, Row
from dsh_spotter.journal import store
from dsh_spotter.journal.store import Store
from dsh_spotter.journal.verify import verify
from dsh_spotter.journal.writer import SqliteJournal


def row(kind="note", session="s", call=None, at=1.0, root=None, **data):
    return Row(at, session, root or session, 0, 0, "auto-review", kind, call, data)


def stored(path):
    with closing(Store(path)) as opened:
        return list(opened.rows())


def fill(home, rows):
    with closing(Store(home.journal)) as opened:
        opened.append(rows)


@pytest.fixture
async def journal(home):
    problems = []
    opened = SqliteJournal(home.journal, on_problem=problems.append)
    opened.problems = problems
    yield opened
    await opened.close()


async def test_a_commit_is_on_disk_with_all_before_it(journal):
    rows = [row("route"), row("deny", text="\ud800 é\0")]
    journal.record(rows[0])
    await journal.commit(rows[1])
    assert stored(journal.path) == rows
    assert journal.path.stat().st_mode & 0o777 == 0o600


async def test_history_holds_a_sessions_rows_and_its_childrens(journal):
    rows = [row(), row(session="child", root="s"), row(session="other")]
    for one in rows:
        journal.record(one)
    assert await journal.history("s") == rows[:2]
    assert await journal.history("child") == rows[1:2]


async def test_a_lock_fails_the_commit_stalls_nothing_and_loses_no_batched_row(journal, monkeypatch):
    monkeypatch.setattr(store, "LOCK_WAIT_SECONDS", 0.2)
    await journal.commit(row("first"))
    with closing(sqlite3.connect(journal.path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        journal.record(row("batched"))
        commit = asyncio.create_task(journal.commit(row("refused")))
        assert await journal.history("another session") == []
        with pytest.raises(JournalError, match="locked"):
            await commit
        assert "locked" in journal.problem
    await journal.commit(row("later"))
    assert [one.kind for one in stored(journal.path)] == ["first", "batched", "later"]
    assert (journal.problem, len(journal.problems)) == (None, 1)


async def test_a_damaged_journal_is_set_aside_whole(journal, home):
    home.create()
    home.journal.write_bytes(rubbish := b"not a database" * 500)
    await journal.commit(row())
    (kept,) = home.path.glob("journal.damaged-*.db")
    assert kept.read_bytes() == rubbish
    assert str(kept) in journal.problems[0]
    assert stored(home.journal) == [row()]


async def test_a_host_follows_when_another_has_replaced_the_file(journal, home):
    await journal.commit(row("before"))
    with closing(Store(home.journal)) as other:
        assert list(other.rows())
        other.set_aside()
    await journal.commit(row("after"))
    assert [one.kind for one in stored(home.journal)] == ["after"]


async def test_a_newer_journal_is_refused_and_left_alone(journal, home, cli):
    fill(home, [row()])
    with closing(sqlite3.connect(home.journal)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(JournalError, match="newer Spotter"):
        await journal.commit(row())
    assert "newer Spotter" in cli("log", code=1).stderr
    assert not list(home.path.glob("*damaged*"))


def test_a_version_1_journal_opens_whole(home):
    home.create()
    with closing(sqlite3.connect(home.journal)) as db:
        db.executescript("""
            CREATE TABLE rows (id INTEGER PRIMARY KEY,
                at, session, root, seq, root_seq, supervisor, kind, call, data);
            INSERT INTO rows VALUES (1, 1.0, 's', 's', 0, 0, 'auto-review', 'deny', 'c', '{"reason": "No."}');
            PRAGMA user_version = 1;""")
    assert stored(home.journal) == [row("deny", call="c", reason="No.")]


WRITER = """
import asyncio, pathlib, sys
from dsh_spotter.core.ports import Row
from dsh_spotter.journal.writer import SqliteJournal
async def main():
    journal = SqliteJournal(pathlib.Path(sys.argv[1]))
    for n in range(100):
        row = Row(0, sys.argv[2], sys.argv[2], n, n, "x", "x", None, {})
        journal.record(row) if n % 4 else await journal.commit(row)
    await journal.close()
asyncio.run(main())
"""


def test_eight_processes_share_a_new_journal_and_lose_nothing(home):
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, home.journal, str(n)]) for n in range(8)]
    assert [writer.wait() for writer in writers] == [0] * 8
    rows = stored(home.journal)
    for n in range(8):
        assert [one.seq for one in rows if one.session == str(n)] == list(range(100))


def test_prune_removes_whole_sessions_the_oldest_first(home, cli):
    fill(home, [row(session=f"s{n}", text="x" * 2000) for n in range(20) for _ in range(50)])
    result = json.loads(cli("log", "--prune", "--max-mb", "0.5", "--json").stdout)
    left = [one.session for one in stored(home.journal)]
    assert result["bytes"] == home.journal.stat().st_size <= 2**19
    assert left == [f"s{n}" for n in range(result["removed"], 20) for _ in range(50)]
    cli("log", "--prune", "--max-mb", "0")
    assert {one.session for one in stored(home.journal)} == {"s19"}


def test_log_lists_sessions_and_shows_one_timeline_as_text(home, cli):
    hostile = "[bold]<img onerror=x>\x1b]0;title\x07\x9b2J"
    rows = [
        row("prompt", "session-abc", text=hostile, workspace="/project"),
        row("deny", "kid", "c", root="session-abc", tool="bash", reason=hostile),
        row("usage", "session-abc", tokens=1200),
        row("prompt", "session-abd", text="Other."),
    ]
    fill(home, rows)
    listing, timeline = cli("log").stdout, cli("log", "abc").stdout
    assert listing.splitlines()[1].split()[3:6] == ["1", "1,200", "/project"]
    assert "(child kid) · bash" in timeline
    assert "Other." not in timeline
    for text in (listing, timeline):
        assert "[bold]<img onerror=x>\\x1b]0;title\\x07\\x9b2J" in text
    assert [json.loads(line) for line in cli("log", "--json").stdout.splitlines()] == [
        r.as_json() for r in rows
    ]
    assert "matches 2 sessions" in cli("log", "ab", code=2).stderr
    assert "no session 'x'" in cli("log", "x", code=2).stderr


def test_log_with_no_journal_makes_none(home, cli):
    assert "empty" in cli("log").stderr
    assert not home.path.exists()


AI, RAN = row("route", call="c", route="ai"), row("outcome", call="c", error=False)
VERDICT, ALLOWED = row("verdict", call="c", decision="allow"), row("allow", call="c", basis="verdict")


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        ([AI, ALLOWED, RAN], "basis of a verdict"),
        ([AI, row("verdict", call="c", decision="deny"), ALLOWED, RAN], "basis of a verdict"),
        ([AI, VERDICT, VERDICT, ALLOWED, RAN], "more reviews than routes"),
        ([row("request", call="c")], "request but no route"),
        ([AI, VERDICT, RAN], "outcome but no decision"),
        ([row("deny", call="c"), RAN], "denied, yet it ran"),
        ([row("ask", call="c"), RAN], "without their approval"),
        ([AI, VERDICT, ALLOWED, row("prompt", at=2)], "no outcome"),
    ],
)
def test_verify_names_rows_that_do_not_correspond(home, cli, rows, problem):
    fill(home, rows)
    assert problem in cli("log", "--verify", code=1).stdout


def test_verify_accepts_a_reused_id_and_a_call_that_is_still_running():
    audit = verify([AI, VERDICT, ALLOWED, RAN, AI, VERDICT, ALLOWED])
    assert (audit.calls, audit.problems, audit.open) == (2, [], [("s", "c")])
