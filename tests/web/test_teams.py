"""Team configurations, in the settings and as agent presets."""

import os
import re
import signal

from playwright.sync_api import expect
from support.web import roles
from support.world import wait_for

from dsh_spotter.supervisors.team.settings import BUILT_IN_ROLES
from dsh_spotter.testing import say

EVERYONE = set(BUILT_IN_ROLES)
SMALL = {"small": {"name": "Small", "roles": {"oracle": {"enabled": False}}}}


def show(ui, name):
    ui.open_settings("Team")
    ui.settings.get_by_role("button", name=re.compile("^Configuration ")).click()
    ui.page.get_by_role("menuitem", name=name, exact=True).click()


def give_name(ui, name):
    box = ui.page.get_by_role("dialog", name=re.compile("Name the new|Rename")).get_by_role("textbox")
    expect(box).to_be_focused()
    box.fill(name)
    box.press("Enter")


def test_a_draft_copy_asks_only_for_a_name_and_becomes_a_preset_with_that_team(ui):
    ui.configure(team={"configurations": SMALL})
    show(ui, "Small")
    ui.button("New copy").click()
    ui.switch("designer").click()
    ui.button("Save").click()
    give_name(ui, "small")
    expect(ui.page.get_by_role("dialog", name="Name the new").get_by_role("alert")).to_contain_text("already")
    assert ui.config()["team"]["configurations"] == SMALL
    give_name(ui, "Tiny")
    expect(ui.news).to_have_text("Saved")
    off = {"enabled": False}
    tiny = {"name": "Tiny", "roles": {"oracle": off, "designer": off}}
    assert list(ui.config()["team"]["configurations"].values()) == [SMALL["small"], tiny]

    ui.close_settings()
    ui.pick_preset("Spotter team · Tiny")
    assert roles(ui.run([say("Hello.")])) == EVERYONE - {"oracle", "designer"}


def test_a_role_of_your_own_needs_a_prompt_and_then_joins_the_team(ui):
    ui.open_settings("Team")
    ui.switch("Team").click()
    ui.settings.get_by_role("textbox", name="Role name").fill("auditor")
    ui.page.keyboard.press("Enter")
    ui.save(re.compile("Not saved"))
    expect(ui.settings.get_by_role("alert")).to_have_text("A role of your own needs a prompt.")
    ui.fill("team.roles.auditor.prompt", "You audit.")
    ui.choose("team.roles.auditor.effort", "low")
    ui.save()
    assert ui.config()["team"]["roles"] == {"auditor": {"prompt": "You audit.", "effort": "low"}}
    ui.close_settings()
    assert roles(ui.run([say("Hello.")])) == EVERYONE | {"auditor"}


def test_the_last_preset_picked_on_a_blank_session_is_the_one_that_counts(ui):
    ui.configure(team={"configurations": SMALL})
    ui.pick_preset("Spotter team · Small")
    ui.pick_preset("Standard mode")
    request = ui.run([say("Hello.")])
    assert not roles(request)
    assert "subagent_fixer" not in request.system


def test_a_prompt_that_overtakes_the_pick_still_gets_the_team(ui):
    ui.model.agent.play(say("Hello."))
    os.kill(sidecar := ui.world.sidecar(), signal.SIGSTOP)
    try:
        ui.pick_preset("Spotter team")
        ui.prompt()
        expect(ui.page.get_by_role("button", name="Stop")).to_be_visible()
    finally:
        os.kill(sidecar, signal.SIGCONT)
    ui.hear("Hello.")
    assert roles(ui.model.agent.requests[0]) == EVERYONE


def test_the_default_reaches_new_sessions_and_not_one_that_has_begun(ui):
    ui.configure(team={"configurations": SMALL})
    show(ui, "Small")
    ui.button("Set as default").press("Enter")
    expect(ui.button("Set as default")).to_be_disabled()
    expect(ui.button("Set as default")).to_be_focused()
    ui.save()
    ui.close_settings()
    assert roles(ui.run([say("First.")])) == EVERYONE - {"oracle"}

    show(ui, "Small")
    expect(ui.settings.get_by_text("Default for new sessions")).to_be_visible()
    ui.button("Rename").click()
    give_name(ui, "Whole")
    ui.button("Restore defaults").click()
    ui.save()
    assert ui.config()["team"]["configurations"] == {"small": {"name": "Whole", "roles": {}}}
    ui.close_settings()
    assert roles(ui.run([say("Second.")])) == EVERYONE - {"oracle"}

    ui.new_session()
    wait_for(lambda: ui.presets().filter(has_text=re.compile("Spotter team · Whole.*oracle")).count())
    ui.page.keyboard.press("Escape")
    assert roles(ui.run([say("Third.")])) == EVERYONE


def test_deleting_the_default_moves_a_blank_session_off_it(ui):
    ui.configure(team={"configurations": SMALL, "enabled": True, "use": "Small"})
    ui.pick_preset("Spotter team · Small")
    show(ui, "Small")
    ui.button("Delete").click()
    ui.save()
    assert ui.config()["team"] == {"mcpServers": {}, "configurations": {}, "enabled": True, "use": "default"}
    ui.close_settings()
    expect(ui.button("Standard mode")).to_be_visible()
    assert roles(ui.run([say("Hello.")])) == EVERYONE
