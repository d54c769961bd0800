"""Spotter as a guest in dsh's page: its routes, its faults, and the host's language and theme."""

import os
import re
import signal
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from support.verdicts import DENY
from support.world import ESCALATE, bash

from dsh_spotter.testing import say

ROUTES = [
    *(("POST", name) for name in ("timeline", "form", "save", "status", "command", "models", "dismiss")),
    *(("GET", name) for name in ("events", "ui/main.js")),
]
CHINESE = re.compile("[\u4e00-\u9fff]")


def test_every_route_refuses_a_request_without_the_hosts_cookie(shared):
    def status(method, route, **headers):
        connection = HTTPConnection(urlsplit(shared.web.origin).netloc)
        body = "{}" if method == "POST" else None
        connection.request(method, f"/api/dsh-spotter/{route}", body, headers)
        with connection.getresponse() as response:
            connection.close()
            return response.status

    cookie = "; ".join(f"{each['name']}={each['value']}" for each in shared.page.context.cookies())
    for route in ROUTES:
        assert status(*route) == 401, route
        assert status(*route, Cookie=cookie) in (200, 400), route


def test_a_part_that_cannot_be_drawn_costs_only_itself(ui):
    ui.page.route("**/dsh-spotter/status", lambda route: route.fulfill(json={"unforeseen": None}))
    ui.run([say("Hello.")])
    retry = ui.button("Spotter's view failed. Retry")
    expect(retry).to_be_visible()
    ui.page.unroute_all()
    ui.run([say("Still here.")])
    retry.click()
    expect(ui.header).to_have_accessible_name("Spotter: All is well")


def test_a_module_that_does_not_load_leaves_the_page_working_and_supervised(ui):
    broken = {"content_type": "text/javascript", "body": "throw new Error('broken');"}
    ui.page.route("**/dsh-spotter/ui/main.js", lambda route: route.fulfill(**broken))
    with ui.page.expect_console_message(lambda message: "did not load" in message.text):
        ui.load()
    ui.model.reviewer.play(say(DENY))
    assert DENY["reason"] in ui.run([bash("true", **ESCALATE), say("Done.")]).news
    expect(ui.header).to_have_count(0)
    ui.page.unroute_all()
    ui.load()


def test_the_panel_comes_back_with_the_sidecar(ui):
    ui.model.reviewer.play(say(DENY))
    ui.run([bash("true", **ESCALATE), say("Done.")])
    ui.open_panel()
    os.kill(ui.world.sidecar(), signal.SIGKILL)
    expect(ui.notices).to_have_text("[spotter] The sidecar is back, and supervision has resumed.")
    ui.button("Dismiss", ui.notices).click()
    expect(ui.timeline.first).to_contain_text("The sidecar is down")
    ui.button("Approve once").click()
    expect(ui.button("Approved")).to_be_visible()


@pytest.fixture
def chinese(ui, browser):
    other = ui.web.open(browser, locale="zh-CN", color_scheme="dark")
    yield other
    other.page.context.close()


def test_it_follows_the_hosts_language_and_theme(chinese):
    ui = chinese
    ui.model.reviewer.play(say(DENY))
    ui.run([bash("true", **ESCALATE), say("Done.")])
    expect(ui.chat).to_contain_text(re.compile("自动审查.*已拒绝"))
    ui.open_panel()
    expect(ui.panel.get_by_role("heading")).to_have_text([CHINESE] * 7)
    expect(ui.button("批准一次")).to_be_visible()

    brightness = "panel => Number(getComputedStyle(panel).color.match(/\\d+/)[0])"
    assert ui.panel.evaluate(brightness) > 200
    ui.page.emulate_media(color_scheme="light")
    ui.page.wait_for_function(f"panel => ({brightness})(panel) < 50", arg=ui.panel.element_handle())

    ui.button("设置").click()
    ui.button("Spotter", ui.page.get_by_role("dialog")).click()
    for name in ("待办守卫", "循环守卫", "自动审查", "顾问", "团队", "oracle"):
        ui.unfold(name)
    for key in ("autoReview.riskRules", "advisor.roster"):
        ui.button("添加", ui.field(key)).click()
    ui.field("team.mcpServers").get_by_role("textbox").fill("wiki")
    ui.page.keyboard.press("Enter")
    expect(ui.field("team.mcpServers.wiki.url")).to_be_visible()
    assert not [
        text for text in ui.settings.locator(".spotter-help").all_inner_texts() if not CHINESE.search(text)
    ]
