"""One turn, one call a step. Every ten calls are 4 reads, 2 searches, 2 edits and 2 test commands."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from support.verdicts import ALLOW
from support.world import World

from dsh_spotter.testing import Reply, ScriptedModel, call, say

Rows = list[tuple[str, str, str]]
FILES = 20
TASK = "Raise the version in each module, and check that the project still builds."


def source(number: int) -> str:
    """About 2 KB of Python."""
    functions = (f"def step_{number}_{n}(value):\n    return value * {n} + {number}\n\n\n" for n in range(40))
    return f"VERSION = 0\n\n\n{''.join(functions)}"


def calls(count: int) -> Iterator[tuple[str, dict[str, Any]]]:
    versions = [0] * FILES
    for half in range(count // 5):
        number = half % FILES
        path, other = f"src/module_{number}.py", f"src/module_{(number + 7) % FILES}.py"
        yield "grep", {"pattern": f"def step_{number}_{half // FILES % 40}\\(", "path": "src"}
        yield "read", {"file_path": other}
        yield "read", {"file_path": path}
        old, new = (f"VERSION = {versions[number] + step}\n" for step in (0, 1))
        versions[number] += 1
        yield "edit", {"file_path": path, "old_string": old, "new_string": new}
        yield "bash", {"command": f"./build.sh {path}", "description": "Build the module"}


def replies(count: int) -> list[Reply]:
    return [*(call(tool, **arguments) for tool, arguments in calls(count)), say("Done.")]


@contextmanager
def staged(count: int) -> Iterator[World]:
    """A scratch world whose agent makes that many calls, and whose reviewer always allows."""
    with (
        tempfile.TemporaryDirectory() as folder,
        ScriptedModel() as model,
        World(Path(folder), model) as world,
    ):
        for number in range(FILES):
            world.write(f"src/module_{number}.py", source(number))
        world.write("build.sh", '#!/bin/sh\ngrep -q VERSION "$1" && echo "built $1"\n').chmod(0o755)
        model.agent.play(replies(count))
        model.reviewer.play(say(ALLOW))
        yield world


def play(world: World, count: int, *flags: str) -> None:
    """Run plain headless dsh, and refuse to measure a run that did not go as scripted."""
    done = world.start("dsh", "--profile", "headless", *flags, TASK)
    out, errors = done.communicate()
    last = world.model.agent.requests[-1].text
    if (
        out != "Done.\n"
        or len(world.model.agent.requests) != count + 1
        or last.count("built src/") != count // 5
    ):
        raise RuntimeError(f"the workload went wrong:\n{errors}\n{last[-2000:]}")
    if "Error:" in last or "[loop-guard]" in last:
        raise RuntimeError("the workload was not healthy")
