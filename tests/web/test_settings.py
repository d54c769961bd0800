"""The settings page."""

import re

from playwright.sync_api import expect
from support.advice import ON, SILENCE
from support.world import bash

from dsh_spotter.testing import say

SUPERVISORS = ["Todo guard", "Loop guard", "Auto-review", "Advisor", "Team"]
INVALID = "Not saved. Fix the marked fields."
COMMENTED = """\
# Mine, by hand.
todoGuard:
  reminderAfterCalls: 6  # five nagged
team:
  mcpServers: {}
"""


def options(ui, key):
    ui.field(key).get_by_role("button").click()
    items = ui.page.get_by_role("menuitem")
    expect(items.first).to_be_visible()
    listed = items.all_inner_texts()
    ui.page.keyboard.press("Escape")
    expect(items).to_have_count(0)
    return listed


def test_one_save_covers_all_five_keeps_comments_and_rules_a_running_session(ui):
    ui.configure(COMMENTED)
    ui.run([say("Hello.")])
    ui.open_settings(*SUPERVISORS)
    ui.fill("todoGuard.reminderAfterCalls", "7")
    ui.switch("Loop guard").click()
    ui.button("Add", ui.field("autoReview.riskRules")).click()
    ui.fill("autoReview.riskRules.0.pattern", "forbidden")
    ui.choose("autoReview.riskRules.0.policy", "Never allowed")
    ui.choose("autoReview.riskRules.0.field", "Arguments")
    ui.switch("Advisor").click()
    ui.choose("advisor.provider", "DeepSeek")
    ui.choose("advisor.model", "DeepSeek-V4-Pro")
    ui.fill("advisor.systemPrompt", "Watch the tests.\nAnd the docs.")
    ui.fill("team.waitTimeoutMs", "1000")
    ui.save()

    assert ui.config() == {
        "todoGuard": {"reminderAfterCalls": 7},
        "loopGuard": {"enabled": False},
        "autoReview": {"riskRules": [{"pattern": "forbidden", "policy": "never", "field": "arguments"}]},
        "advisor": ON | {"systemPrompt": "Watch the tests.\nAnd the docs."},
        "team": {"mcpServers": {}, "waitTimeoutMs": 1000},
    }
    assert ui.world.home.config.read_text().startswith(COMMENTED.replace("6", "7"))
    ui.close_settings()
    ui.model.advisor.play(say(SILENCE))
    ui.run([bash("echo forbidden"), say("Done.")])
    expect(ui.chat).to_contain_text("Never allowed")
    assert "Watch the tests.\nAnd the docs." in ui.model.advisor.requests[-1].system


def test_the_lists_are_the_hosts_and_each_narrows_the_next(ui):
    provider, model, effort = (f"autoReview.reviewer{key}" for key in ("Provider", "Model", "Effort"))
    ui.open_settings("Auto-review")
    assert options(ui, provider) == ["Default", "DeepSeek", "local"]
    ui.choose(provider, "DeepSeek")
    assert options(ui, model) == ["Default", "DeepSeek-V4.1-Flash", "DeepSeek-V4-Pro"]
    ui.choose(model, "DeepSeek-V4-Pro")
    assert options(ui, effort) == ["Default", "off", "low", "high", "max"]
    ui.choose(effort, "max")

    ui.choose(provider, "local")
    assert options(ui, model) == ["Default", "tiny"]
    ui.choose(model, "tiny")
    assert options(ui, effort) == ["Default"]
    ui.save()
    assert ui.config()["autoReview"] == {"reviewerProvider": "local", "reviewerModel": "tiny"}


def test_errors_show_beside_their_fields_and_nothing_is_saved(ui):
    before = ui.config()
    ui.open_settings("Todo guard")
    ui.fill("todoGuard.reminderAfterCalls", "soon")
    ui.switch("Advisor").click()
    ui.save(INVALID)
    expect(ui.field("todoGuard.reminderAfterCalls").get_by_role("alert")).to_have_text(
        "Enter a whole number."
    )
    expect(ui.field("todoGuard.reminderAfterCalls").get_by_role("alert")).to_be_focused()
    for key in ("advisor.provider", "advisor.model"):
        expect(ui.field(key).get_by_role("alert")).to_have_text("The advisor needs this while it is on.")

    ui.fill("todoGuard.reminderAfterCalls", "0")
    ui.save(INVALID)
    expect(ui.field("todoGuard.reminderAfterCalls").get_by_role("alert")).to_have_text("Enter 1 or more.")

    ui.fill("todoGuard.reminderAfterCalls", "4")
    ui.choose("advisor.provider", "DeepSeek")
    ui.save(INVALID)
    expect(ui.settings.get_by_role("alert")).to_have_count(1)
    expect(ui.field("advisor.model").get_by_role("alert")).to_be_visible()
    assert ui.config() == before
    ui.button("Discard").click()
    expect(ui.switch("Advisor")).not_to_be_checked()


def test_the_form_follows_the_file_until_it_is_edited_and_then_will_not_save_over_it(ui):
    ui.open_settings("Todo guard")
    limit = ui.field("todoGuard.blockAfterCalls").get_by_role("textbox")
    ui.configure(todoGuard={"blockAfterCalls": 20})
    expect(limit).to_have_value("20")

    limit.fill("30")
    ui.configure(todoGuard={"blockAfterCalls": 40})
    ui.save(re.compile("Not saved: the file has changed"))
    expect(limit).to_have_value("30")
    assert ui.config()["todoGuard"] == {"blockAfterCalls": 40}
    ui.button("Discard and reload").click()
    expect(limit).to_have_value("40")


def test_a_broken_file_is_shown_with_its_line_until_it_is_fixed(ui):
    ui.configure("todoGuard:\n  enabld: false\n")
    expect(ui.notices).to_contain_text("The last good config stays")
    ui.open_settings()
    expect(ui.settings.get_by_role("alert")).to_contain_text(re.compile("yaml:2: .*did you mean enabled"))
    ui.configure()
    expect(ui.switch("Todo guard")).to_be_checked()
    expect(ui.notices).to_have_count(0)


def test_a_setting_is_changed_and_saved_by_keyboard_alone(ui):
    def tab_to(control):
        for _ in range(60):
            ui.page.keyboard.press("Tab")
            if control.evaluate("control => control === document.activeElement"):
                assert control.evaluate("c => getComputedStyle(c).outlineStyle") != "none"
                return
        raise AssertionError(f"Tab never reaches {control}")

    press = ui.page.keyboard.press
    ui.open_settings()
    tab_to(ui.switch("Loop guard"))
    press("Space")
    press("Tab")
    press("Enter")
    scope = ui.field("autoReview.scope").get_by_role("button")
    tab_to(scope)
    press("Enter")
    expect(ui.page.get_by_role("menuitem").first).to_be_visible()
    press("End")
    press("Enter")
    expect(scope).to_be_focused()
    tab_to(ui.field("autoReview.reviewerTimeoutMs").get_by_role("textbox"))
    ui.page.keyboard.type("9000")
    tab_to(ui.button("Save"))
    press("Enter")
    expect(ui.news).to_have_text("Saved")
    saved = ui.config()
    assert saved["loopGuard"] == {"enabled": False}
    assert saved["autoReview"] == {"scope": "all", "reviewerTimeoutMs": 9000}
