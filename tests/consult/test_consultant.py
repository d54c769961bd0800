import json
import os

import pytest
from support.rig import MemoryProvider

from dsh_spotter.consult.consultant import MAX_TOOL_ROUNDS, Consultant
from dsh_spotter.consult.provider import Completion, ToolUse
from dsh_spotter.consult.tools import WorkspaceTools
from dsh_spotter.core.events import Route
from dsh_spotter.core.models import Consultation, ConsultError, Usage, Utterance
from dsh_spotter.evidence.secrets import KeyedRedactor

KEY = "ghp_" + "a1B2" * 9
REDACTOR = KeyedRedactor(b"key")
LOOK = Completion("", Usage(1, 10, 5, 1), [ToolUse("u", "glob", '{"pattern": "*"}')])


async def ask(provider, workspace="/nowhere", usage=None, **options):
    asked = Consultation(Route("p", "m"), f"System {KEY}", [Utterance("user", f"Use {KEY}")], 5, **options)
    return await Consultant(provider, REDACTOR).ask(asked, str(workspace), usage or Usage())


@pytest.fixture
def provider():
    return MemoryProvider()


async def test_everything_is_redacted_at_the_door(provider):
    provider.play(ConsultError("permanent", f"bad key {KEY}"))
    with pytest.raises(ConsultError) as caught:
        await ask(provider)
    assert KEY not in repr(provider.prompts) + str(caught.value)


async def test_a_model_that_declares_no_low_effort_is_sent_none(provider):
    async def efforts(route):
        return ["high"]

    provider.efforts = efforts
    await ask(provider)
    assert provider.prompts[0].effort is None


@pytest.mark.parametrize(
    ("kind", "requests"), [("transient", 2), ("quota", 1), ("permanent", 1), ("unusable", 1)]
)
async def test_only_transient_errors_are_retried(provider, kind, requests):
    provider.play(ConsultError(kind, "no"))
    with pytest.raises(ConsultError) as caught:
        await ask(provider)
    assert (caught.value.kind, len(provider.prompts)) == (kind, requests)


async def test_the_tool_loop_is_bounded_and_its_cost_counted(provider, tmp_path):
    provider.play(LOOK)
    with pytest.raises(ConsultError, match="still calling tools"):
        await ask(provider, tmp_path, usage := Usage(), tools=["glob"])
    assert usage.tokens == 16 * usage.requests == 16 * (MAX_TOOL_ROUNDS + 1)
    assert provider.prompts[-1].messages[-1].text.endswith("Answer now.")


@pytest.fixture
def look(tmp_path):
    (root := tmp_path / "project/src").mkdir(parents=True)
    (root / "app.py").write_text(f"one\ntoken = '{KEY}'\nthree\n")
    (tmp_path / "project-private").mkdir()
    (tmp_path / "project-private/notes").write_text("private three")
    (root / "file-link").symlink_to(tmp_path / "project-private/notes")
    (root / "folder-link").symlink_to(tmp_path / "project-private")
    os.mkfifo(root / "pipe")
    tools = WorkspaceTools(str(root.parent), ["read", "glob", "grep"], REDACTOR)
    return lambda tool, **arguments: tools.run(tool, json.dumps(arguments))


def test_the_tools_read_list_and_search(look):
    assert look("read", file_path="src/app.py", offset=3).endswith("permission.\n3: three")
    assert look("glob", pattern="**/*").endswith("permission.\nsrc/app.py")
    assert look("grep", pattern="three$").endswith("permission.\nsrc/app.py:3: three")


def test_results_are_redacted_and_a_search_cannot_guess_a_secret(look):
    assert "token = 'REDACTED-" in look("read", file_path="src/app.py")
    assert look("grep", pattern=KEY[:10]).endswith("(nothing)")


@pytest.mark.parametrize(
    "path", ["../project-private/notes", "/etc", "src/file-link", "src/folder-link/notes"]
)
def test_nothing_outside_the_workspace_is_reachable(look, path):
    for result in (look("read", file_path=path), look("grep", pattern=".", path=path)):
        assert "outside the workspace" in result


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("bash", {"command": "ls"}),
        ("read", {}),
        ("read", {"file_path": 3}),
        ("read", {"file_path": "src/pipe"}),
        ("read", {"file_path": "a\0"}),
        ("grep", {"pattern": "("}),
        ("grep", {"pattern": "\ud800"}),
    ],
)
def test_a_bad_tool_call_is_an_error_for_the_model_to_read(look, tool, arguments):
    assert look(tool, **arguments).startswith("Error:")
