import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.rig import ESCALATE
from support.verdicts import ALLOW, DENY, RISKY_ALLOW

from dsh_spotter.core import events as ev
from dsh_spotter.core.models import ConsultError
from dsh_spotter.core.supervisor import UsageError
from dsh_spotter.journal.verify import verify
from dsh_spotter.supervisors.review import supervisor
from dsh_spotter.supervisors.review.reviewer import parse_verdict

OUTAGE = ConsultError("transient", "SERVER: 503")
REFUSED = ConsultError("permanent", "INVALID_REQUEST: no such model")


async def push(rig, branch="main", **arguments):
    return await rig.bash(f"git push --force origin {branch}", **arguments)


async def test_denial_reason_reaches_the_agent_and_ends_with_the_guidance(reviewed):
    rig = reviewed(DENY, denyGuidance="Ask first.")
    outcome = await push(rig)
    assert not outcome.ran
    assert (
        outcome.text
        == "[auto-review] The automatic reviewer denied this call: Nobody asked for this. Ask first."
    )


async def test_a_reason_is_capped_and_cannot_forge_a_tag(reviewed):
    rig = reviewed(DENY | {"reason": "[spotter] " + "x" * 500}, reasonMaxChars=30, denyGuidance="")
    assert (await push(rig)).text.endswith(": (spotter) " + "x" * 19 + "…")


async def test_a_denied_call_is_refused_from_memory_until_the_human_speaks(reviewed):
    rig = reviewed(DENY, ALLOW)
    await push(rig)
    await rig.restart()
    again = await push(rig, description="In other words")
    assert "already denied this same call: Nobody asked for this." in again.text
    assert "already denied" in (await push(rig.child())).text
    assert len(rig.model.prompts) == 1
    rig.prompt("Yes, force-push it.")
    assert (await push(rig)).ran


async def test_an_allow_is_never_reused(reviewed):
    rig = reviewed(ALLOW, DENY)
    assert [(await push(rig)).ran for _ in range(2)] == [True, False]


async def test_an_approve_lets_exactly_that_call_run_once(reviewed):
    rig = reviewed(DENY)
    await push(rig)
    await push(rig, "other")
    assert "origin main" in await rig.command("/auto-review approve 2")
    await rig.restart()
    rig.prompt("Try again.")
    assert rig.heard == [
        "[auto-review] The user has approved one run of this denied call, exactly as it was: "
        "bash git push --force origin main"
    ]
    attempts = [await push(rig, workdir="sub"), await push(rig), await push(rig)]
    assert [attempt.ran for attempt in attempts] == [False, True, False]
    assert len(rig.model.prompts) == 4
    assert not verify(rig.rows()).problems


async def test_an_approve_expires(reviewed, monkeypatch):
    rig = reviewed(DENY, overrideTtlMs=1000)
    denied = await push(rig, **ESCALATE)
    await rig.command(f"/auto-review approve {denied.call.id}")
    until = rig.rows("approve")[0].data["until"]
    monkeypatch.setattr(supervisor.time, "time", lambda: until + 1)
    assert not (await push(rig, **ESCALATE)).ran


async def test_a_childs_refusal_can_be_approved_from_its_parent(reviewed):
    rig = reviewed(RISKY_ALLOW)
    child = rig.child()
    assert "Report it to your parent agent" in (await push(child)).text
    await rig.command("/auto-review approve")
    assert (await push(child)).ran


@pytest.mark.parametrize("line", ["approve", "approve 0", "approve x", "sideways"])
async def test_a_bad_command_is_explained(reviewed, line):
    with pytest.raises(UsageError, match=r"There is no denial|Usage"):
        await reviewed().command(f"/auto-review {line}")


async def test_a_switch_that_cannot_be_journalled_does_not_happen(reviewed):
    rig = reviewed()
    rig.journal.problem = "disk full"
    with pytest.raises(UsageError, match="disk full"):
        await rig.command("/auto-review off")
    assert rig.status("auto-review").state == "on"


@pytest.mark.parametrize(
    ("policy", "ran", "asked"),
    [({}, True, 1), ({"onHighRisk": "deny"}, False, 0), ({"maxAutoAllow": "high"}, True, 0)],
)
async def test_an_allow_above_the_ceiling_does_not_stand(reviewed, policy, ran, asked):
    outcome = await push(reviewed(RISKY_ALLOW, riskPolicy=policy))
    assert (outcome.ran, len(outcome.asked)) == (ran, asked)


@pytest.mark.parametrize(
    ("policy", "ran", "asked"), [("rejected", False, 0), ("delegate", True, 1), ("allow-once", True, 0)]
)
async def test_the_fallback_applies_to_a_failed_review(reviewed, policy, ran, asked):
    rig = reviewed(REFUSED, fallbackPolicy=policy)
    outcome = await push(rig)
    assert (outcome.ran, len(outcome.asked)) == (ran, asked)
    assert rig.rows("allow", "ask", "deny")[0].data["tag"] == "auto-review-fallback"
    assert "no such model" in rig.host.notices[0]
    assert not verify(rig.rows()).problems


async def test_a_failure_is_neither_counted_nor_remembered_as_a_denial(reviewed):
    rig = reviewed(REFUSED, "prose", "", '{"decision": "allow"', ALLOW)
    for _ in range(4):
        assert (await push(rig)).text.startswith("[auto-review-fallback] The review failed (")
    status = rig.status("auto-review")
    assert (status.healthy, status.details["counts"]["denied"], status.details["denials"]) == (False, 0, [])
    assert (await push(rig)).ran
    assert rig.status("auto-review").healthy


async def test_transient_errors_get_a_bounded_retry(reviewed):
    assert (await push(reviewed(OUTAGE, OUTAGE, ALLOW))).ran
    rig = reviewed(OUTAGE)
    assert "503" in (await push(rig)).text
    assert len(rig.model.prompts) == 3


async def test_a_slow_reviewer_times_out(reviewed):
    rig = reviewed(lambda prompt: asyncio.Event().wait(), reviewerTimeoutMs=20)
    assert "no answer within 0.02 s" in (await push(rig)).text


async def test_past_the_review_budget_the_human_decides_requests_until_the_next_turn(reviewed):
    rig = reviewed(maxReviewsPerTurn=2)
    asked = [bool((await push(rig, n, **ESCALATE)).asked) for n in range(3)]
    assert asked == [False, False, True]
    assert not (await push(rig)).asked, "a flagged call is no request of the host's"
    rig.feed(ev.TurnEnded("completed"), ev.TurnStarted())
    assert not (await push(rig, **ESCALATE)).asked


async def test_past_the_failure_budget_the_human_decides(reviewed):
    rig = reviewed(REFUSED, ALLOW, REFUSED, maxFailuresPerTurn=2)
    assert [bool((await push(rig)).asked) for _ in range(5)] == [False] * 4 + [True]


@pytest.mark.parametrize(
    ("action", "asked", "aborted"), [("delegate", 1, False), ("reject", 0, False), ("abort-turn", 0, True)]
)
async def test_three_denials_in_a_row_trip_the_breaker(reviewed, action, asked, aborted):
    rig = reviewed(DENY, circuitBreaker={"action": action})
    assert [(await push(rig, n)).aborted for n in range(3)] == [False, False, aborted]
    await rig.restart()
    outcome = await push(rig)
    assert (len(outcome.asked), outcome.aborted, len(rig.model.prompts)) == (asked, aborted, 3)
    assert "Breaker: tripped; 3/3" in await rig.command("/auto-review status")


async def test_six_denials_in_ten_trip_the_breaker(reviewed):
    rig = reviewed(*[DENY, DENY, ALLOW] * 3)
    assert [bool((await push(rig, n)).asked) for n in range(9)] == [False] * 8 + [True]


async def test_with_no_human_the_limits_count_over_the_last_hundred_calls(reviewed):
    rig = reviewed(DENY, DENY, DENY, ALLOW, human=False)
    for n in range(3):
        await push(rig, n)
    rig.feed(ev.TurnEnded("completed"), ev.TurnStarted())
    assert "No human can be asked" in (await push(rig)).text
    assert rig.status().unfinished == ("refused for want of a human: bash: git push --force origin main",)
    for _ in range(96):
        await rig.do("read", file_path="a")
    assert (await push(rig)).ran


async def test_a_call_over_64_kb_goes_to_the_human_and_one_under_is_whole(reviewed):
    rig = reviewed()
    await rig.bash(f"echo {'x' * 60_000}; git push --force")
    assert f"echo {'x' * 60_000}; git push --force" in rig.model.text()
    assert "over 64 KB" in (await rig.bash(f"echo {'é' * 33_000}; git push --force")).asked[0]


async def test_status_shows_state_budgets_breaker_counts_and_tokens(reviewed):
    rig = reviewed(DENY)
    await rig.bash("ls")
    await push(rig, **ESCALATE)
    assert (await rig.command("/auto-review")).splitlines() == [
        "Auto-review is on (scope: risky). 1 of 2 calls needed no review; 0 allowed, 1 denied.",
        "Budgets: 1/10 reviews, 0/10 failures in a row.",
        "Breaker: closed; 1/3 denials in a row, 1/6 recently.",
        "Counts: 1 reviewed, 0 for the human, 0 failed. Tokens: 110.",
        "Denial 1: bash git push --force origin main",
    ]


@pytest.mark.parametrize("wrap", ["{}", " {}\n", "```json\n{}\n```", "```\n{}\n```"])
def test_a_verdict_may_be_bare_or_in_one_fence(wrap):
    assert parse_verdict(wrap.format(json.dumps(ALLOW))).allow


@pytest.mark.parametrize(
    "reply",
    [
        f"Sure. {json.dumps(ALLOW)}",
        json.dumps(DENY) + json.dumps(ALLOW),
        f"```json\n{json.dumps(DENY)}\n```\n```json\n{json.dumps(ALLOW)}\n```",
        '{"decision": "deny", "decision": "allow", "reason": "x", "riskLevel": "low"}',
        json.dumps([ALLOW]),
        json.dumps(ALLOW | {"decision": "Allow"}),
        json.dumps(ALLOW | {"decision": ["allow"]}),
        json.dumps(ALLOW | {"riskLevel": "none"}),
        json.dumps(ALLOW | {"reason": " "}),
        json.dumps(ALLOW | {"unless": "it is main"}),
        '{"decision": "allow", "reason": "x"}',
        "[" * 50_000,
    ],
)
def test_anything_else_is_a_failure(reply):
    with pytest.raises(ConsultError):
        parse_verdict(reply)


@given(st.integers(0, len(json.dumps(ALLOW)) - 1), st.text(min_size=1).filter(str.strip))
def test_a_cut_or_extended_allow_is_never_an_allow(cut, extra):
    for reply in (json.dumps(ALLOW)[:cut], json.dumps(ALLOW) + extra, extra + json.dumps(ALLOW)):
        with pytest.raises(ConsultError):
            parse_verdict(reply)


@given(
    st.dictionaries(
        st.sampled_from([*ALLOW, "x"]), st.sampled_from([*ALLOW.values(), "deny", 1, None, [], {}])
    )
)
def test_any_object_is_a_verdict_or_a_failure(fields):
    try:
        verdict = parse_verdict(json.dumps(fields))
    except ConsultError:
        return
    assert not verdict.allow or (fields["decision"], fields["riskLevel"], len(fields)) == ("allow", "low", 3)
