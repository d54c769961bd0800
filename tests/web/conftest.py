"""Booting dsh and loading its page take seconds, so most tests share one of each."""

import pytest
from support.web import Web, chromium
from support.world import World

from dsh_spotter.core.events import Route
from dsh_spotter.hosts.dsh.launch import model_rows
from dsh_spotter.testing import ScriptedModel, say


@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def shared(browser, tmp_path_factory):
    with ScriptedModel() as model, World(tmp_path_factory.mktemp("web"), model) as world:
        _, second_provider = model_rows(Route("local", "tiny"), f"{model.url}/v1")
        yield Web(world, *world.patch([second_provider])).open(browser)


@pytest.fixture
def ui(shared, request):
    """A blank session under the default config."""
    model, failures = shared.model, request.session.testsfailed
    for part in (model.agent, model.reviewer, model.advisor):
        part.play(say("Done.")).requests.clear()
    shared.errors.clear()
    shared.configure()
    shared.new_session()
    yield shared
    if request.session.testsfailed > failures:
        shared.page.unroute_all()
        shared.load()
    elif shared.settings.count():
        shared.close_settings()
    assert not shared.errors
