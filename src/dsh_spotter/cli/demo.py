"""`spotter demo`."""

import os
import sys
import tempfile
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import click

from dsh_spotter.cli.progress import Progress
from dsh_spotter.cli.terminal import say
from dsh_spotter.config.home import Home
from dsh_spotter.hosts.dsh.headless import Item, Task, run_task
from dsh_spotter.hosts.dsh.launch import find_dsh
from dsh_spotter.testing import ScriptedModel, demo


@click.command("demo")
def command() -> None:
    """Watch every supervisor at work on a sample project. It needs no key and no network."""
    say("The model in this demo is scripted, so it shows nothing of how well a real one judges.", "bold")
    say("The host (dsh), its tools and the supervisors are real. All of it happens in a temporary folder.")
    say(f"\nTask: {demo.TASK}")
    with tempfile.TemporaryDirectory(prefix="spotter-demo-") as name, ScriptedModel() as model:
        folder = Path(name).resolve()
        scenes = demo.stage(model, folder)
        first_steps = accumulate((len(scene.steps) for scene in scenes), initial=1)
        titles = dict(zip(first_steps, (scene.title for scene in scenes), strict=False))
        progress = Progress(folder / "project")

        def show(item: Item) -> None:
            # The titles take the place of step numbers. Each waits for its scene's first call,
            # since a step opens with the notes that the scene before it has earned.
            if item.get("event") == "step" and item["session"] == item["root"]:
                waiting.extend(filter(None, [titles.get(item["step"])]))
                return
            while waiting and item.get("event") == "call":
                say(f"\n{waiting.pop(0)}", "bold cyan")
            progress.show(item)

        waiting: list[str] = []
        home = Home(folder / "spotter")
        home.create()
        home.config.write_text(demo.CONFIG, encoding="utf-8")
        dsh = replace(find_dsh(home), home=home.embedded_host)
        # None of the user's keys, proxies or dsh settings. The sample's tests run on our own Python.
        search = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
        homes = {"HOME": str(folder), "DSH_HOME": str(dsh.home), "SPOTTER_HOME": str(home.path)}
        report = run_task(
            dsh, {"PATH": search, **homes, **model.env}, Task(demo.TASK, folder / "project"), show
        )

    progress.summarise(report)
    if report.interrupted_by:
        sys.exit(128 + report.interrupted_by)
    if not report.succeeded:
        say(
            f"The demo did not finish: {report.error or 'see above'}. `spotter doctor` finds the cause.",
            "red",
        )
        sys.exit(1)
    click.echo(report.answer)
    say('\nFor a real task, set DEEPSEEK_API_KEY and run: spotter run "TASK"', "bold")
