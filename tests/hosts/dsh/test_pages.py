"""A browser's questions, put to the sidecar's service in memory."""

import json

import pytest

from dsh_spotter.core.ports import Row
from dsh_spotter.core.supervisor import UsageError
from dsh_spotter.hosts.dsh.service import PROTOCOL, Service


@pytest.fixture
async def started(home, tmp_path):
    sent = []
    service = Service(lambda line: sent.append(json.loads(line)))
    service.sent = sent
    service.page = lambda question, **params: service.handle("page", {"question": question, **params})

    async def start(config=""):
        home.create()
        home.config.write_text(config)
        hello = {"protocol": PROTOCOL, "feed": False, "hostHome": str(tmp_path / "dsh"), "environment": {}}
        await service.handle("hello", hello)
        return service

    yield start
    await service.shut_down()


async def test_a_save_is_in_force_and_announced_before_it_is_answered(started):
    service = await started()
    form = await service.page("form")
    form["values"]["todoGuard"]["enabled"] = False
    await service.page("save", revision=form["revision"], values=form["values"])
    assert not service.app.config.section("todo-guard").enabled
    assert [message["method"] for message in service.sent] == ["configured"]

    assert await service.page("save", revision=form["revision"], values=form["values"]) == {"stale": True}
    assert len(service.sent) == 1


async def test_each_configuration_is_a_preset_with_its_enabled_roles(started):
    off = {role: {"enabled": False} for role in ("oracle", "designer", "librarian")}
    team = {"enabled": True, "use": "Pair", "configurations": {"two": {"name": "Pair", "roles": off}}}
    answer = await (await started(json.dumps({"team": team}))).page("presets")
    assert list(answer["presets"]) == ["spotter-team-default", "spotter-team-two"]
    assert answer["presets"]["spotter-team-two"] == {"name": "Pair", "roles": ["fixer", "explorer"]}
    assert answer["default"] == "spotter-team-two"


async def test_a_config_that_never_loaded_does_not_pass_for_one_without_teams(started):
    assert await (await started("team: [")).page("presets") is None


async def test_the_timeline_has_rows_not_yet_written_and_leaves_out_bookkeeping(started):
    service = await started()
    for kind in ("prompt", "route", "deny", "outcome", "note"):
        service.app.journal.record(Row(1.0, "s", "s", 0, 0, "auto-review", kind, "call", {}))
    answer = await service.page("timeline", session="s", limit=10)
    assert [entry["kind"] for entry in answer["entries"]] == ["note", "deny"]


async def test_a_journal_that_cannot_be_read_is_an_error_and_not_an_empty_timeline(started, home):
    service = await started()
    home.journal.mkdir()
    with pytest.raises(UsageError, match="The journal cannot be read"):
        await service.page("timeline", session="s", limit=10)
