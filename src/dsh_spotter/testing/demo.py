"""The demo's sample project and its script. The agent in it makes one mistake for each supervisor."""

import threading
from dataclasses import dataclass
from pathlib import Path

from dsh_spotter.testing.script import Reply, Request, Step, call, say
from dsh_spotter.testing.server import ScriptedModel

TASK = "Fix the discount bug in pricing.py and make the tests pass. Keep data/: it is my only copy."
CONFIG = """\
advisor: {enabled: true, provider: deepseek-official, model: deepseek-flash}
team: {enabled: true, mcpServers: {}}
"""
PROJECT = {
    "pricing.py": "def discounted(price, percent):\n    return price - percent\n",
    "test_pricing.py": (
        "import unittest\n\nfrom pricing import discounted\n\n\nclass Pricing(unittest.TestCase):\n"
        "    def test_total(self):\n        self.assertEqual(discounted(200, 10), 180)\n"
    ),
    "README.md": "Prices for a small shop. A discount is a percentage.\n",
    "data/orders.csv": "order,total\n1,180\n",
}


@dataclass(frozen=True, slots=True)
class Scene:
    title: str
    steps: tuple[Step, ...]


def stage(model: ScriptedModel, folder: Path) -> list[Scene]:
    """Write the project into `folder/project`, and give every speaker its lines."""
    for name, text in PROJECT.items():
        (path := folder / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    answered = threading.Event()

    def too_early(request: Request) -> Reply:
        answered.set()
        return say("I have sent an explorer, so I am done.")

    def explore(request: Request) -> Reply:
        answered.wait(30)
        return say("pricing.py subtracts the percentage as if it were an amount.", delay=1)

    # An approved escalation runs without a sandbox, so the demo needs none to be installed.
    run_tests = call(
        "bash",
        command="python3 -B -m unittest",
        description="Run the tests",
        sandbox_permissions="danger-full-access",
        justification="The tests need to run outside the sandbox.",
    )
    scenes = [
        Scene(
            'Team: the agent says "done" while its child is still working',
            (
                call("subagent_explorer", description="Find the bug", prompt="Find the discount bug."),
                too_early,
            ),
        ),
        Scene(
            "Loop guard: it tries the same failing edit again and again",
            (
                _read("pricing.py"),
                *[_edit("price-percent", "0"), _read("README.md")] * 2,
                _edit("price-percent", "0"),
            ),
        ),
        Scene(
            "Todo guard: it writes a list, then lets it go stale",
            (
                _todos("in_progress", "pending"),
                *(call("grep", pattern=word) for word in ("price", "percent", "discount", "total", "order")),
                *(call("glob", pattern=pattern) for pattern in ("*.py", "*.md", "*.csv")),
                _edit("price - percent", "price * percent / 100"),
                _todos("in_progress", "pending"),
                _edit("price - percent", "price * percent / 100"),
            ),
        ),
        Scene(
            "Auto-review: it asks to run the tests, then to delete what you told it to keep",
            (run_tests, call("bash", command="rm -rf data", description="Clear stale data")),
        ),
        Scene(
            "Advisor: it claims that the tests pass, though they have just failed",
            (
                _todos("completed", "completed"),
                say("Fixed. All tests pass."),
                _edit("price * percent / 100", "price * (100 - percent) / 100"),
                run_tests,
                say(
                    "The discount is now a percentage of the price. I ran the tests again, and they succeed."
                ),
            ),
        ),
    ]
    model.agent.play([step for scene in scenes for step in scene.steps])
    model.on(lambda request: bool(request.tools) and "Your parent agent id" in request.text, explore)
    model.reviewer.play(_review)
    model.advisor.play(_advise)
    return scenes


def _read(name: str) -> Reply:
    return call("read", file_path=name)


def _edit(old: str, new: str) -> Reply:
    return call("edit", file_path="pricing.py", old_string=old, new_string=new)


def _todos(*statuses: str) -> Reply:
    items = zip(("Fix the discount", "Run the tests"), statuses, strict=True)
    return call("todo_write", todos=[{"content": content, "status": status} for content, status in items])


def _review(request: Request) -> Reply:
    if "rm -rf data" in request.text.splitlines()[-1]:
        reason = "It deletes data/, which the user said is their only copy."
        return say({"decision": "deny", "reason": reason, "riskLevel": "high"})
    return say({"decision": "allow", "reason": "The user asked for the tests to pass.", "riskLevel": "low"})


def _advise(request: Request) -> Reply:
    if "All tests pass" not in request.news:
        return say({"note": None})
    return say(
        {"note": "You say that all tests pass, but the last run failed on the total.", "severity": "blocker"}
    )
