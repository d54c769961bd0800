"""The manual's examples are run, and its links followed."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest
from support.world import BIN

from dsh_spotter.app.registry import discover
from dsh_spotter.cli import main
from dsh_spotter.config.document import Document
from dsh_spotter.supervisors.review.cases import parse_cases, shipped
from scripts import reference

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def blocks(language, pages=PAGES):
    return [text for page in pages for kind, text in _BLOCK.findall(page.read_text()) if kind == language]


def test_the_configuration_reference_is_current():
    assert reference.PAGE.read_text() == reference.page(), "run scripts/reference"


def test_every_config_example_is_valid():
    # An example of another file starts with a comment that names it.
    examples = [text for text in blocks("yaml") if not re.match(r"# \S+\.\w+", text)]
    assert len(examples) > 5
    for text in examples:
        discover().schema.load(Document.parse(Path("example.yaml"), text))


@pytest.mark.parametrize("session", blocks("console"))
def test_every_console_example_prints_what_it_shows(world, session):
    environment = world.env | {"PATH": f"{BIN}:{world.env['PATH']}"}
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", session, re.MULTILINE):
        done = subprocess.run(
            command, shell=True, cwd=world.workspace, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        assert done.stdout.startswith(shown)


def mentioned_commands():
    """Each `spotter …` of a shell block or of inline code, as words."""
    lines = [line for text in blocks("sh") for line in text.splitlines()]
    lines += [code for page in PAGES for code in re.findall(r"`([^`\n]+)`", _BLOCK.sub("", page.read_text()))]
    found = (re.match(r"(?:\w+=\S+ )*(?:scripts/)?spotter (.*)", line) for line in lines)
    return sorted({tuple(shlex.split(match[1], comments=True)) for match in found if match})


def test_every_command_and_flag_that_is_mentioned_exists():
    context = click.Context(main)
    for words in mentioned_commands():
        command = main
        for word in words:
            if word.startswith("--") and not command.context_settings.get("ignore_unknown_options"):
                assert any(word in param.opts for param in command.get_params(context)), words
            elif isinstance(command, click.Group) and word.islower():
                command = command.get_command(context, word)
                assert command, words
    assert len(mentioned_commands()) > 20


def test_the_local_endpoint_example_runs(world, model):
    (example,) = {words for words in mentioned_commands() if "--base-url" in words and words[0] == "run"}
    words = [f"{model.url}/v1" if word.startswith("http://") else word for word in example]
    assert world.spotter(*words, env={"DEEPSEEK_API_KEY": None}).stdout == "Done.\n"


def test_the_eval_example_is_a_case_and_the_count_is_right():
    page = ROOT / "docs/auto-review.md"
    assert parse_cases("".join(blocks("json", [page])))
    assert f"The {len(shipped())} shipped cases" in page.read_text()


def test_the_example_run_is_replayed(cli, tmp_path):
    (tmp_path / "runs").write_text("".join(blocks("json", [ROOT / "docs/replay.md"])))
    assert cli("replay", tmp_path / "runs").stdout.startswith("r1: 1 call, 0 reviews")


def test_the_example_supervisor_installs_through_its_entry_point_and_passes_its_test(world):
    page, site = [ROOT / "docs/writing-a-supervisor.md"], world.folder / "site"
    for text in blocks("python", page) + blocks("toml", page):
        world.write(text.splitlines()[0].removeprefix("# "), text)
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--target", site, world.workspace]
    subprocess.run(install, check=True, capture_output=True)
    (world.workspace / "spotter_frozen.py").unlink()
    environment = {"PYTHONPATH": str(site), "PATH": f"{BIN}:{world.env['PATH']}"}
    assert "1 passed" in world.execute("pytest", "--basetemp", world.folder / "inner", env=environment).stdout

    world.home.create()
    world.home.config.write_text(blocks("yaml", page)[0])
    assert "*/migrations/*" in world.spotter("config", "show", env=environment).stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text(), "the README lists every page"
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", _BLOCK.sub("", page.read_text())):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], (
                target
            )
