"""Spotter as users get it: from a wheel or a git URL, into an environment outside the checkout."""

import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from support.profiles import snapshot
from support.world import todo_write

from dsh_spotter.testing import say

ROOT = Path(__file__).parents[1]
PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check")


def sh(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def wheel(folder):
    sh(*PIP, "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    (built,) = folder.glob("*.whl")
    return built


def git_url(folder):
    """The working tree as a commit, so that what .gitignore hides is missing here too."""
    sh("git", "init", folder)
    git = ("git", "--git-dir", folder / ".git", "--work-tree", ROOT)
    sh(*git, "add", "--all")
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    sh(*git, *author, "commit", "--no-verify", "--message", "Snapshot")
    return f"git+{folder.as_uri()}"


def link_dependencies(name, site):
    """What pip would download, and nothing more, linked from this environment. The host alone is large."""
    for requirement in map(Requirement, distribution(name).requires or ()):
        if requirement.marker and not requirement.marker.evaluate({"extra": ""}):
            continue
        found = distribution(requirement.name)
        for top in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
            if not (site / top).exists():
                (site / top).symlink_to(found.locate_file(top))
        link_dependencies(requirement.name, site)


def package_files(folder):
    return {name: content for name, content in snapshot(folder).items() if "__pycache__" not in name}


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_install_outside_the_checkout_is_complete_and_works(world, model, tmp_path, source):
    venv.create(clean := tmp_path / "venv", symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": clean}))
    link_dependencies("dsh-spotter", site)
    # pip still resolves the package's own requirements, so one that was not linked is fetched.
    sh(*PIP, "--python", clean / "bin/python", "install", "--no-compile", source(tmp_path / "source"))
    assert package_files(site / "dsh_spotter") == package_files(ROOT / "src/dsh_spotter")

    spotter = clean / "bin/spotter"
    model.agent.play([todo_write("pending"), say("Done."), todo_write("completed"), say("Reconciled.")])
    assert world.execute(spotter, "run", "Do the task.").stdout == "Reconciled.\n"
    assert "[todo-guard]" in model.agent.requests[2].news
    demo = world.execute(spotter, "demo", env={"DEEPSEEK_API_KEY": None}).stderr
    assert all(tag in demo for tag in ("[team]", "[loop-guard]", "[todo-guard]", "[auto-review]"))
