"""dsh's web profile in a scratch world, and a real Chromium to use it with.

with chromium() as browser:
    page = Web(world).open(browser)
    prompt(page, "Do the task.")
"""

import itertools
import os
import re
import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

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
        """A page with cookies of its own, ready for a prompt. Close it with `page.context.close()`."""
        context = browser.new_context(
            **{"locale": "en-US", "viewport": {"width": 1400, "height": 900}} | options
        )
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.goto(self.url)
        page.locator(COMPOSER).wait_for()
        return page

    def close(self):
        self.process.terminate()
        return self.process.wait(30)

    def _address(self):
        assert self.process.poll() is None, self.output
        return re.search(r"(http://127\.0\.0\.1:\d+)\S*\?token=\S+(?=\s)", self.output)


def prompt(page, text="Do the task."):
    page.locator(COMPOSER).click()
    page.keyboard.insert_text(text)
    page.keyboard.press("Enter")
