import json
import re
import shutil
import sqlite3
from contextlib import closing

import pytest
from support.profiles import WEB, fake_dsh, make_profile
from support.world import BIN, WEB_OFFLINE_ROWS

from dsh_spotter.hosts.dsh import probe
from dsh_spotter.hosts.dsh.launch import HostError, find_dsh
from dsh_spotter.journal.store import Store

KEY = "sk-" + "0123456789abcdef" * 2


def findings(output):
    """The text of each finding with its fix, by level and check."""
    found = {}
    for level, check, text in re.findall(r"^(\w+) +(\w+) +(.*(?:\n .*)*)", output, re.MULTILINE):
        found[level, check] = f"{found.get((level, check), '')}{text}\n"
        assert ("Fix: " in text) == (level in ("warn", "fail")), text
    return found


@pytest.fixture
def files_only(cli, tmp_path, monkeypatch):
    """The findings when the host is too old to be started."""
    monkeypatch.setenv("HOME", str(tmp_path))
    old = fake_dsh(tmp_path / "old", "0.1.5")
    return lambda: findings(cli("doctor", "--dsh", old, code=1).stdout)


@pytest.fixture
def installed(cli, tmp_path):
    folder = make_profile(tmp_path / "dsh")
    cli("install", "--profile", "web", "--dsh", fake_dsh(tmp_path / "new", "0.2.1"))
    return folder


def test_a_sound_set_up_passes_every_check_without_a_model_request(world, model):
    asked = model.on(lambda request: True, [])
    world.configure(advisor={"enabled": True, "provider": "deepseek-official", "model": "deepseek-v4-pro"})
    found = findings(world.spotter("doctor").stdout)
    checks = "config journal plugins host bridge sandbox credentials models"
    assert list(found) == [("ok", check) for check in checks.split()]
    assert not asked.requests and not world.processes()
    assert not list(world.dsh_home.glob("sessions/*"))


def test_models_and_efforts_are_held_against_the_catalogue(world):
    world.configure(
        autoReview={"reviewerProvider": "fork", "reviewerEffort": "medium"},
        advisor={"provider": "local", "model": "small", "roster": [{"name": "b", "model": "big"}]},
        team={
            "roles": {"fixer": {"model": "deepseek-v4-flash"}, "oracle": {"effort": "none"}},
            "configurations": {"x": {"roles": {"explorer": {"provider": "nowhere"}}}},
        },
    )
    local = {"api": "openai-completions", "baseURL": world.model.url, "apiKeyEnv": "LOCAL_KEY"}
    row = {"id": "llm-pi-ai", "config": {"providers": {"local": local | {"models": [{"id": "small"}]}}}}
    environment = {"LOCAL_KEY": KEY, "DSH_PERMISSION_MODE": "danger-full-access"}
    output = world.spotter("doctor", *world.patch([row]), env=environment, code=1).stdout
    found = findings(output)
    assert [line.strip() for line in found["fail", "models"].splitlines()] == [
        "autoReview.reviewerEffort: medium is not an effort of deepseek-flash",
        "Fix: Set it to one of: off, low, high, max, none.",
        "advisor.roster.0.model: big is not a model that local lists",
        "Fix: Set it to one of: small.",
        "team.roles.fixer.model: deepseek-v4-flash is not a model that deepseek-official lists",
        "Fix: Set it to one of: deepseek-flash, deepseek-v4-pro.",
        "team.configurations.x.roles.explorer.provider: nowhere is not a provider of the host",
        "Fix: Set it to one of: deepseek-official, local.",
    ]
    assert "start with it off" in found["warn", "sandbox"]
    assert KEY not in output


def test_a_broken_config_no_key_and_no_sandbox_are_each_found(world):
    world.home.create()
    world.home.config.write_text("todoGuard:\n  blockAfterCals: 9\n")
    broken = world.patch([{"id": "sandbox", "disabled": True}])
    found = findings(world.spotter("doctor", *broken, env={"DEEPSEEK_API_KEY": None}, code=1).stdout)
    assert "config.yaml:2: todoGuard.blockAfterCals" in found["fail", "config"]
    assert "Set DEEPSEEK_API_KEY" in found["fail", "credentials"]
    assert re.search("bubblewrap|sandbox-exec", found["fail", "sandbox"])
    assert ("ok", "bridge") in found


def test_an_installed_profile_is_started_with_its_own_bridge(world, cli):
    folder = make_profile(world.dsh_home, patch=json.dumps(WEB_OFFLINE_ROWS))
    cli("install", "--profile", "web", "--dsh", BIN / "dsh")
    command = ("doctor", "--profile", "web", "--dsh", BIN / "dsh")
    assert "with Spotter installed in" in findings(world.spotter(*command).stdout)["ok", "host"]

    marker = folder / "local/dsh-spotter/spotter-install.json"
    marker.write_text(json.dumps(json.loads(marker.read_text()) | {"python": shutil.which("false")}))
    found = findings(world.spotter(*command, code=1).stdout)
    assert "exited with code 1" in found["fail", "bridge"]
    assert "spotter install --profile web" in found["fail", "bridge"]
    assert not world.processes()


def test_a_profile_that_waits_for_a_client_and_has_no_default_model_can_be_examined(world):
    found = findings(world.spotter("doctor", "--profile", "sdk-minimal").stdout)
    assert {("warn", "install"), ("ok", "bridge"), ("ok", "models")} <= set(found)


def test_a_host_that_cannot_start_is_quoted_without_the_users_secrets(world):
    make_profile(world.dsh_home, "headless", "- id: a\n  config: {pass: hunter2}\n- id: [\n", WEB[:1])
    output = world.spotter("doctor", code=1).stdout
    found = findings(output)
    assert "failed to parse" in found["fail", "host"] and "cordis.patch.yml:4" in found["warn", "profile"]
    assert ("skip", "bridge") in found and "hunter2" not in output


def test_a_host_that_hangs_is_ended(home, tmp_path, monkeypatch):
    (program := tmp_path / "hangs").write_text('#!/bin/sh\n[ "$1" = --version ] && echo 0.2.1 || exec cat\n')
    program.chmod(0o755)
    monkeypatch.setattr(probe, "PATIENCE_SECONDS", 0.1)
    dsh = find_dsh(home, str(program))
    with pytest.raises(HostError, match="was not ready"):
        probe.ask_host(dsh, dsh.environment(home), "acp", [])


def test_an_unsupported_host_is_not_started(files_only):
    found = files_only()
    assert "is dsh 0.1.5, and Spotter supports dsh 0.2.x" in found["fail", "host"]
    assert ("skip", "models") in found


def test_an_older_hosts_home_is_not_started(cli, tmp_path):
    make_profile(tmp_path / "dsh")
    (old := tmp_path / "dsh/settings.yaml").write_text("advisor: {}\n")
    assert "spotter config import" in findings(cli("doctor", code=1).stdout)["fail", "host"]
    assert old.exists()


def test_the_journal_is_read_and_a_damaged_one_left_in_place(files_only, home):
    with closing(Store(home.journal)) as store:
        store.append([])
    assert "sound, with 0 rows" in files_only()["ok", "journal"]
    with closing(sqlite3.connect(home.journal)) as db:
        db.execute("PRAGMA user_version = 99")
    assert "newer Spotter" in files_only()["fail", "journal"]
    home.journal.write_bytes(rubbish := b"not a database" * 100)
    assert "Move the file away" in files_only()["fail", "journal"]
    assert home.journal.read_bytes() == rubbish


def test_a_home_that_is_a_file_is_a_finding(files_only, home):
    home.path.write_text("")
    assert "SPOTTER_HOME" in files_only()["fail", "journal"]


def test_an_advisor_without_a_model_is_pointed_out(files_only, cli):
    cli("config", "set", "advisor.enabled", "true")
    assert "advisor.provider and advisor.model" in files_only()["warn", "config"]


def test_the_plugins_that_spotter_replaces_are_spotted(files_only, tmp_path):
    rows = [
        {"id": "guard", "name": "@deepseek-ai/dsh-todo-freshness-guard"},
        {"id": "off", "name": "dsh-auto-review"},
    ]
    patch = json.dumps([{"insert": rows}, {"id": "off", "disabled": True}])
    make_profile(tmp_path / "dsh", patch=patch, bundles=[*WEB, "dsh-advisor", "dsh-advisor-themes"])
    (tmp_path / "dsh/.agent-presets/oh-my-dsh-slim").mkdir(parents=True)
    text = files_only()["warn", "plugins"]
    assert re.findall(r"Spotter's (\w+)", text) == ["advisor", "todoGuard", "team"]
    assert text.count("spotter config import") == 3


@pytest.mark.parametrize(
    ("file", "old", "new", "level", "text"),
    [
        ("package.json", "", "", "ok", "up to date"),
        ("package.json", ',\n        "dsh-spotter"', "", "warn", "switched off"),
        ("cordis.patch.yml", "# The end.", "- {id: spotter, disabled: true}", "warn", "disables Spotter"),
        ("local/dsh-spotter/index.js", "import", "// old\nimport", "warn", "not this Spotter's"),
        ("local/dsh-spotter/spotter-install.json", '"python": "', '"python": "/gone', "fail", "is gone"),
    ],
)
def test_the_state_of_an_installation_is_told(files_only, installed, file, old, new, level, text):
    (installed / file).write_text((installed / file).read_text().replace(old, new))
    assert text in files_only()[level, "install"]


def test_an_installation_without_its_files_is_found_and_the_fix_works(files_only, installed, cli, tmp_path):
    shutil.rmtree(installed / "local")
    assert "files are missing" in files_only()["fail", "install"]
    cli("install", "--profile", "web", "--dsh", tmp_path / "new/dsh")
    assert ("ok", "install") in files_only()
