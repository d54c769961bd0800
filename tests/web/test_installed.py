"""The installed bundle under plain `dsh web`, and what stock dsh makes of its sessions afterwards."""

import re

from playwright.sync_api import expect
from support.web import Web, roles
from support.world import BIN, todo_write, wait_for

from dsh_spotter.hosts.dsh.web import REPAIR
from dsh_spotter.testing import say

PROFILE = ("--profile", "web", "--dsh", BIN / "dsh")
PAIR = {"roles": {role: {"enabled": False} for role in ("oracle", "designer", "librarian")}}


def start_with(ui, name):
    """Make a team the host's own default preset, and begin a session with it."""
    ui.new_session()
    ui.open_settings(page="Agent presets")
    ui.page.locator(f'[data-agent-preset-id="spotter-team-{name}"]').get_by_role("button").first.click()
    ui.close_settings()
    expect(ui.button(f"Spotter team · {name}")).to_be_visible()
    ui.model.on(lambda request: not request.tools, [say(f"With {name}"), say("Another")])
    script = [todo_write("pending"), say("Done."), todo_write("completed"), say(f"Made by {name}.")]
    assert roles(ui.run(script)) == {"fixer", "explorer"}
    expect(ui.page.get_by_role("treeitem", name=f"With {name}")).to_be_visible()


def resume(ui, name):
    ui.page.get_by_role("treeitem", name=f"With {name}").click()
    ui.hear(f"Made by {name}.")
    request = ui.run([say(f"Resumed {len(ui.model.agent.requests)}.")], "Go on.")
    assert f"Made by {name}." in request.text
    return request


def test_it_is_listed_and_works_and_its_sessions_outlive_their_team_and_spotter_itself(world, browser):
    world.configure(team={"mcpServers": {}, "configurations": {"deleted": PAIR, "kept": PAIR}})
    world.spotter("install", *PROFILE)
    patch = world.dsh_home / "profiles/web/cordis.patch.yml"

    ui = Web(world, program="dsh").open(browser)
    start_with(ui, "deleted")
    expect(ui.chat).to_contain_text("Todo guard")
    assert "selectedDefault: spotter-team-deleted" in patch.read_text()
    ui.button("Plugins").click()
    expect(ui.button("View Spotter")).to_have_accessible_description(re.compile("^Supervises the agent"))
    ui.button("View Spotter").click()
    ui.unfold("Team")
    ui.button("Configuration Built-in").click()
    ui.page.get_by_role("menuitem", name="deleted").click()
    ui.button("Delete", ui.settings).click()
    ui.save()
    wait_for(lambda: "spotter-team-deleted" not in patch.read_text())
    ui.new_session()
    expect(ui.button("Standard mode")).to_be_visible()
    assert not roles(ui.run([say("No team.")]))
    ui.close()

    ui = Web(world, program="dsh").open(browser)
    assert roles(resume(ui, "deleted")) == {"fixer", "explorer"}
    start_with(ui, "kept")
    ui.close()

    world.spotter("uninstall", *PROFILE)
    (repair := world.folder / "repair.yml").write_text(REPAIR)
    ui = Web(world, "--patch", repair, program="dsh").open(browser)
    ui.new_session()
    assert not roles(ui.run([say("Stock.")]))
    for name in ("deleted", "kept"):
        assert not roles(resume(ui, name))
    expect(ui.header).to_have_count(0)
    assert ui.web.output.count("\n") == 1, "the host has nothing to warn of"
