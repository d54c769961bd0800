"""The session panel, and the header button that opens it."""

import re
import threading

from playwright.sync_api import expect
from support.advice import ON, SILENCE
from support.team_scripts import after, delegate, playing
from support.verdicts import ALLOW, DENY
from support.world import ESCALATE, bash, todo_write

from dsh_spotter.testing import Reply, call, calls, say


def meter(ui, name):
    return ui.panel.get_by_role("meter", name=name)


def test_a_denial_is_approved_once_by_keyboard(ui):
    target = ui.world.outside / "approved"
    attempt = bash(f"echo ran >> {target}", **ESCALATE)
    ui.model.reviewer.play(say(DENY))
    ui.run([attempt, say("It was denied.")])
    ui.header.press("Enter")
    expect(ui.timeline).to_have_text([re.compile("Denied.*high risk.*echo ran.*Nobody asked for this")])

    ui.card("Advisor").get_by_role("switch").focus()
    ui.page.keyboard.press("Tab")
    expect(ui.button("Approve once")).to_be_focused()
    ui.page.keyboard.press("Enter")
    expect(ui.button("Approved")).to_be_focused()

    ui.run([attempt, attempt, say("I tried twice.")], "Try again.")
    assert target.read_text() == "ran\n"
    expect(ui.timeline).to_contain_text(["Denied", "Allowed", "Approved by you", "Denied"])
    expect(ui.button("Approve once")).to_have_count(1)


def test_budgets_breaker_todos_and_tokens_follow_a_running_turn(ui):
    breaker = {"consecutiveDenies": 2}
    ui.configure(todoGuard={"reminderAfterCalls": 4}, autoReview={"circuitBreaker": breaker})
    ui.model.reviewer.play([say(ALLOW), say(DENY)])
    first, second, third = (bash(f"echo {n}", **ESCALATE) for n in range(3))
    go_on, finish = threading.Event(), threading.Event()
    ui.model.agent.play(
        [
            *(todo_write("completed", "pending"), call("glob", pattern="*"), first),
            *(after(go_on, second), third),
            *(after(finish, todo_write("completed", "completed")), say("Done.")),
        ]
    )
    ui.prompt()
    ui.open_panel()
    free, tokens = (ui.panel.get_by_role("definition").nth(n) for n in range(2))
    expect(meter(ui, "Approvals reviewed")).to_contain_text("1 / 10")
    expect(ui.card("Todo guard")).to_contain_text(re.compile("Fresh.*1 of 2 todos open.*2 / 8"))
    expect(free).to_have_text("2 of 3")

    go_on.set()
    expect(meter(ui, "Breaker: in a row")).to_contain_text("2 / 2")
    expect(ui.card("Auto-review")).to_contain_text(re.compile("Breaker tripped.*1 allowed · 2 denied"))
    expect(ui.card("Todo guard")).to_contain_text(re.compile("Stale.*4 / 8"))
    expect(ui.header).to_have_text("Spotter: Holding calls back")
    expect(free).to_have_text("2 of 5")
    spent = [row["tokens"] for row in ui.world.rows("usage")[-3:]]
    expect(tokens).to_have_text(f"{sum(spent):,}")
    finish.set()
    ui.hear("Done.")


def test_a_long_timeline_comes_in_pages_and_a_never_rule_has_no_approve(ui):
    ui.configure(autoReview={"toolsPolicy": {"overrides": {"glob": "never"}}})
    ui.run([calls(*(call("glob", pattern=f"*.{n}") for n in range(51))), say("Done.")])
    ui.open_panel()
    expect(ui.timeline).to_have_count(50)
    ui.button("Show earlier").click()
    expect(ui.timeline.last).to_contain_text(re.compile(r"Never allowed.*glob \*\.0"))
    expect(ui.timeline.get_by_role("button")).to_have_count(0)


def test_the_switches_rule_this_session_and_leave_the_file_alone(ui):
    ui.configure(advisor=ON | {"enabled": False, "roster": [{"name": "tester", "model": "deepseek-flash"}]})
    before = ui.config()
    ui.model.advisor.play(say(SILENCE))
    ui.run([say("Hello.")])
    ui.open_panel()
    review, advisor = (ui.card(name).get_by_role("switch") for name in ("Auto-review", "Advisor"))
    review.click()
    expect(review).not_to_be_checked()
    advisor.press("Space")
    expect(advisor).to_be_checked()

    ui.model.agent.play([bash("true", **ESCALATE), say("Done.")])
    ui.prompt("Go on.")
    ui.button("Allow once", ui.approval).click()
    ui.hear("Done.")
    assert not ui.model.reviewer.requests
    expect(ui.card("Advisor")).to_contain_text(re.compile("Running.*deepseek-v4-pro · reviews: [1-9]"))
    expect(ui.card("Advisor").get_by_role("listitem")).to_have_text([re.compile("tester.*deepseek-flash")])
    expect(meter(ui, "Token budget")).not_to_have_attribute("aria-valuenow", "0")
    assert ui.config() == before


def test_an_advisor_that_cannot_work_says_why_in_the_panel_and_the_header(ui):
    ui.run([say("Hello.")])
    ui.open_panel()
    ui.card("Advisor").get_by_role("switch").click()
    expect(ui.card("Advisor")).to_contain_text("until the config sets advisor.provider and advisor.model")
    expect(ui.header).to_have_text("Spotter: Needs attention")

    ui.configure(advisor=ON)
    expect(ui.header).to_have_accessible_name("Spotter: All is well")
    ui.model.advisor.play(Reply("Insufficient Balance", status=402))
    ui.run([call("glob", pattern="*"), say("Done.")])
    expect(ui.card("Advisor")).to_contain_text("Out of quota")
    expect(ui.timeline).to_contain_text("Insufficient Balance")
    expect(ui.notices).to_contain_text("[advisor] A review failed")
    ui.button("Dismiss", ui.notices).click()
    expect(ui.notices).to_have_count(0)


def test_the_ledger_follows_the_children_and_their_denials_can_be_approved(ui):
    ui.configure(team={"enabled": True}, autoReview={"scope": "all"})
    finish = threading.Event()
    ui.model.reviewer.play(lambda request: say(DENY if "touch made" in request.news else ALLOW))
    playing(ui.model, "fixer", [bash("touch made"), after(finish, say("It is 42."))])
    playing(ui.model, "designer", Reply("No such model.", status=400))
    ui.model.agent.play([delegate("designer"), delegate("fixer"), say("Waiting.")])
    ui.prompt()
    ui.open_panel()
    designer, fixer = (
        ui.card("Team").get_by_role("listitem").filter(has_text=r) for r in ("designer", "fixer")
    )
    expect(fixer).to_have_text(re.compile("The fixer's part.*Running"))
    expect(designer).to_contain_text("Failed")
    expect(ui.card("Team")).to_contain_text("Working")
    denial = ui.timeline.filter(has_text="Denied")
    expect(denial).to_contain_text(re.compile("subagent.*touch made"))
    ui.button("Approve once", denial).click()
    expect(ui.button("Approved", denial)).to_be_visible()

    finish.set()
    expect(fixer).to_contain_text("Completed")
    ui.hear("Waiting.")
