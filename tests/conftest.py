import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings
from support.world import World

from dsh_spotter.cli import main
from dsh_spotter.config.home import Home
from dsh_spotter.consult import consultant
from dsh_spotter.testing import ScriptedModel

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the real homes, and none waits between retries."""
    monkeypatch.setenv("SPOTTER_HOME", str(tmp_path / "spotter"))
    monkeypatch.setenv("DSH_HOME", str(tmp_path / "dsh"))
    monkeypatch.setattr(consultant, "RETRY_SECONDS", 0)
    return Home.find()


@pytest.fixture
def cli():
    """Runs a `spotter` command in this process. For commands that start no host."""

    def invoke(*arguments, code=0, input=None):
        result = CliRunner().invoke(main, list(map(str, arguments)), input=input, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return invoke


@pytest.fixture
def model():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def world(tmp_path, model):
    with World(tmp_path, model) as scratch:
        yield scratch
