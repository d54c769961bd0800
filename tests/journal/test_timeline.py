from contextlib import closing

import pytest

from dsh_spotter.core.ports import Row
from dsh_spotter.journal.store import Store
from dsh_spotter.journal.timeline import Timeline, timeline

SHOWN = ("note", "ask", "allow", "deny")


def row(kind, call=None, session="s", root=None, **data):
    return Row(1.0, session, root or session, 0, 0, "auto-review", kind, call, data)


@pytest.fixture
def read(home):
    def of(*rows, session="s", limit=10):
        with closing(Store(home.journal)) as store:
            store.append(rows)
            return timeline(store, session, SHOWN, limit)

    return of


def test_reading_makes_no_journal(home):
    assert timeline(Store(home.journal), "s", SHOWN, 10) == Timeline()
    assert not home.journal.exists()


def test_it_holds_the_newest_of_the_kinds_asked_for_and_says_if_there_are_more(read):
    found = read(*(row(kind, text=str(n)) for n in range(3) for kind in ("note", "route")), limit=2)
    assert ([entry["text"] for entry in found.entries], found.more) == (["2", "1"], True)
    assert not read(limit=3).more


def test_a_session_includes_its_children_and_a_child_only_itself(read):
    rows = [row("note"), row("note", session="child", root="s"), row("note", session="other")]
    assert [entry["session"] for entry in read(*rows).entries] == ["child", "s"]
    assert [entry["session"] for entry in read(session="child").entries] == ["child"]


def test_a_decision_carries_its_own_calls_answer_and_risk(read):
    found = read(
        row("verdict", "a", riskLevel="high"),
        row("verdict", "a", session="child", root="s", riskLevel="low"),
        row("ask", "a", basis="verdict"),
        row("ask", "b", basis="rule"),
        row("outcome", "b", session="child", root="s", approval="allowed"),
        row("outcome", "a", approval="rejected"),
    )
    assert [(e["call"], e["answer"], e["risk"]) for e in found.entries] == [
        ("b", None, None),
        ("a", "rejected", "high"),
    ]


def test_each_call_counts_once_and_the_advisors_tokens_belong_to_no_call(read):
    found = read(
        row("route", "free"),
        row("deny", "stopped before routing"),
        *[row("route", "reviewed"), row("usage", "reviewed", tokens=10)] * 2,
        row("deny", "reviewed"),
        row("route", "free", session="child", root="s"),
        row("usage", tokens=500),
        row("usage", "elsewhere", session="other", tokens=7),
    )
    assert (found.calls, found.consulted, found.tokens) == (4, 1, 520)
