"""dsh's web profile in a scratch world, and a real Chromium to use it with.

with chromium() as browser:
    ui = Web(world).open(browser)
    ui.run([todo_write("completed"), say("Done.")])
"""

import itertools
import json
import os
import re
import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from dsh_spotter.config.document import Document
from dsh_spotter.config.home import write_atomically
from support.world import WEB_OFFLINE_ROWS, wait_for

PATIENCE_MS = 60_000
COMPOSER = "[data-composer-input][contenteditable=true]"
_BROWSERS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_LISTEN = """() => new Promise((listening) => {
  const stream = new EventSource('api/dsh-spotter/events');
  const heard = (name, then) => stream.addEventListener(name, then);
  window.configured = new Promise((done) => heard('configured', () => done(stream.close())));
  heard('state', ({ data }) => JSON.parse(data).up && listening());
})"""
_hosts = itertools.count()

expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def chromium():
    """Playwright keeps an event loop running in this thread, so leave the block before an async test."""
    found = os.environ.get("SPOTTER_TEST_BROWSER") or next(filter(None, map(shutil.which, _BROWSERS)), None)
    assert found, "No Chromium or Chrome was found. Install one, or name it in SPOTTER_TEST_BROWSER."
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=found, args=_OFFLINE) as b,
    ):
        yield b


class Web:
    """`spotter web`, or with `program="dsh"` the plain host and whatever its profile holds."""

    def __init__(self, world, *flags, program="spotter", env=None):
        self.world = world
        self._output = world.folder / f"web{next(_hosts)}.output"
        # The default workspace is made in this folder, and not among the user's documents.
        documents = {"id": "workspace-controller", "config": {"documentsDirectory": str(world.workspace)}}
        arguments = ["web", *world.patch([*WEB_OFFLINE_ROWS, documents]), *flags, "--no-open", "--port", "0"]
        with self._output.open("w") as output:
            self.process = world.start(program, *arguments, env=env, stdout=output, stderr=output)
        self.url, self.origin = wait_for(self._address, 120).group(0, 1)
        """`url` holds the token that is exchanged for the cookie."""

    @property
    def output(self):
        return self._output.read_text()

    def open(self, browser, **options):
        """A page with cookies of its own, ready for a prompt. It is closed with the world."""
        usual = {"locale": "en-US", "viewport": {"width": 1400, "height": 900}, "reduced_motion": "reduce"}
        context = browser.new_context(**usual | options)
        self.world.callback(lambda: browser.is_connected() and context.close())
        context.set_default_timeout(PATIENCE_MS)
        ui = Ui(self, context.new_page())
        ui.load()
        return ui

    def close(self):
        self.process.terminate()
        return self.process.wait(30)

    def _address(self):
        assert self.process.poll() is None, self.output
        return re.search(r"(http://127\.0\.0\.1:\d+)\S*\?token=\S+(?=\s)", self.output)


class Ui:
    """One page, and the things that a user does in it. Those that name a control are for English."""

    def __init__(self, web, page):
        self.web, self.page, self.world, self.model = web, page, web.world, web.world.model
        self.errors = []
        """What the page has thrown and nobody caught."""
        page.on("pageerror", lambda error: self.errors.append(error))
        self.header = page.locator(".spotter-header")
        self.chat = page.locator(".spotter-chat .spotter-entry")
        self.notices = page.locator(".spotter-dock")
        self.approval = page.locator("[data-approval-key]")
        self.panel = page.locator(".spotter-panel")
        self.timeline = self.panel.locator(".spotter-timeline").get_by_role("listitem")
        self.settings = page.locator(".spotter-settings")
        self.news = self.settings.locator(".spotter-save").get_by_role("status")

    def load(self):
        self.page.goto(self.web.url)
        self.page.get_by_role("treeitem", selected=True).wait_for()
        self.page.locator(COMPOSER).wait_for()

    def close(self):
        """The page and its host."""
        self.page.context.close()
        self.web.close()

    def configure(self, text=None, **sections):
        """Replace the config file, and return once it is in force."""
        # The default MCP servers are on the internet.
        sections["team"] = {"mcpServers": {}} | sections.get("team", {})
        text, file = text or json.dumps(sections, indent=1), self.world.home.config
        if not file.exists() or file.read_text() != text:
            self.page.evaluate(_LISTEN)
            write_atomically(file, text)
            self.page.evaluate("window.configured")

    def config(self):
        return Document.read(self.world.home.config).values()

    def new_session(self):
        """On a blank session the button shows no effect to wait for, and may take hold after a prompt."""
        current = self.page.get_by_role("treeitem", selected=True)
        if not current.filter(has_text="New Session").count():
            self.button("New session").last.click()
        expect(current).to_contain_text("New Session")
        expect(self.button("Choose workspace")).to_be_visible()

    def prompt(self, text="Do the task."):
        self.page.locator(COMPOSER).click()
        self.page.keyboard.insert_text(text)
        self.page.keyboard.press("Enter")

    def run(self, script, text="Do the task."):
        """Prompt, and wait for the script's last words. Returns the agent's last request."""
        self.model.agent.play(script)
        self.prompt(text)
        self.hear(script[-1].text)
        return self.model.agent.requests[-1]

    def hear(self, answer):
        """Wait for the turn to end with this answer."""
        expect(self.page.get_by_role("paragraph").filter(has_text=answer).last).to_be_visible()
        expect(self.page.get_by_role("button", name=re.compile("^(Send message|发送消息)$"))).to_be_visible()

    def open_panel(self):
        self.header.click()
        expect(self.panel).to_be_visible()

    def card(self, name):
        return self.panel.get_by_role("region", name=name, exact=True)

    def open_settings(self, *folds, page="Spotter"):
        self.button("Settings").click()
        self.button(page, self.page.get_by_role("dialog")).click()
        for name in folds:
            self.unfold(name)

    def close_settings(self):
        self.button("Close", self.page.get_by_role("dialog", name="Settings")).click()

    def unfold(self, name):
        self.settings.get_by_role("region", name=name, exact=True).get_by_role("button").first.click()

    def field(self, key):
        return self.settings.locator(f'[data-key="{key}"]')

    def fill(self, key, text):
        self.field(key).get_by_role("textbox").fill(text)

    def choose(self, key, option):
        self.field(key).get_by_role("button").click()
        self.page.get_by_role("menuitem", name=option, exact=True).click()

    def switch(self, name):
        return self.settings.get_by_role("switch", name=name, exact=True)

    def save(self, news="Saved"):
        self.button("Save", self.settings).click()
        expect(self.news).to_have_text(news)

    def presets(self):
        """Open a blank session's menu of presets and return its items. dsh shuts it when they change."""
        seat = self.page.get_by_role("button", name=re.compile("^(Standard mode|Spotter team)"))
        if seat.get_attribute("aria-expanded") != "true":
            seat.click()
        return self.page.get_by_role("menuitem")

    def pick_preset(self, name):
        named, click = self.page.get_by_text(name, exact=True), "items => items.map((item) => item.click())"
        wait_for(lambda: self.presets().filter(has=named).evaluate_all(click))
        expect(self.button(name)).to_be_enabled()

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)


def roles(request):
    """The team that the agent was offered."""
    tools = {tool.removeprefix("subagent_") for tool in request.tools if tool.startswith("subagent_")}
    return tools - {"fork", "result"}
