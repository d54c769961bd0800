import re
import shutil
from pathlib import Path

README = (Path(__file__).parents[2] / "README.md").read_text()


def test_the_demo_needs_no_key_and_no_bubblewrap_and_shows_every_supervisor(world, model):
    (programs := world.folder / "programs").mkdir()
    (programs / "bash").symlink_to(shutil.which("bash"))
    done = world.spotter("demo", env={"DEEPSEEK_API_KEY": None, "PATH": str(programs)})
    expected = [
        "The model in this demo is scripted",
        "Team:",
        "[team]",
        "Loop guard:",
        "[loop-guard]",
        "Todo guard:",
        "[todo-guard] You have made 5",
        "[todo-guard] denied",
        "Auto-review:",
        "[auto-review] allowed",
        "[auto-review] denied",
        "Advisor:",
        "[advisor:blocker]",
    ]
    positions = [done.stderr.index(text) for text in expected]
    assert positions == sorted(positions)
    excerpt = re.search(r"\$ scripts/spotter demo\n(.*?)```", README, re.DOTALL)[1]
    assert [piece for piece in re.split(" ?… ?|\n", excerpt) if piece not in done.stderr] == []
    assert done.stdout.startswith("The discount is now a percentage")
    assert "unfinished" not in done.stderr
    assert not model.agent.requests
    assert not world.home.path.exists()
    assert not world.dsh_home.exists()
