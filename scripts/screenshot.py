"""Stages a short supervised session in the web UI, and photographs it for the README."""

import tempfile
from pathlib import Path

from playwright.sync_api import expect
from support.advice import ON, SILENCE, note
from support.verdicts import DENY
from support.web import Ui, Web, chromium
from support.world import World, bash

from dsh_spotter.testing import ScriptedModel, call, say
from dsh_spotter.testing.demo import PROJECT, TASK

IMAGE = Path(__file__).parent.parent / "docs/images/web.png"


def stage(ui: Ui) -> None:
    model = ui.model
    (project,) = ui.world.workspace.glob("*/*")
    for name, text in PROJECT.items():
        ui.world.write(project / name, text)
    ui.configure(advisor=ON)
    model.on(lambda request: "Spotter's" not in request.system and not request.tools, say("Discount bug"))
    model.reviewer.play(say(DENY | {"reason": "It deletes data/, which the user said is their only copy."}))
    concern = note("concern", "You say that the tests pass, but you have not run them since your edit.")
    model.advisor.play([say(concern), say(SILENCE)])
    fix = {"old_string": "price - percent", "new_string": "price * (100 - percent) / 100"}
    script = [
        call("read", file_path="pricing.py"),
        call("edit", file_path="pricing.py", **fix),
        bash("rm -rf data"),
        say("Fixed. All tests pass."),
        bash("python3 -B -m unittest"),
        say("I have now run the tests, and they pass. data/ is untouched."),
    ]
    ui.run(script, TASK)
    ui.open_panel()
    expect(ui.timeline).to_have_count(2)
    ui.page.mouse.move(0, 0)


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        chromium() as browser,
        ScriptedModel() as model,
        World(Path(folder), model) as world,
    ):
        ui = Web(world).open(browser, viewport={"width": 1440, "height": 900}, device_scale_factor=1.25)
        stage(ui)
        IMAGE.parent.mkdir(exist_ok=True)
        ui.page.screenshot(path=IMAGE, animations="disabled")


if __name__ == "__main__":
    main()
