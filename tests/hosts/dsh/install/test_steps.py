"""Install and uninstall, judged by the files they leave."""

import itertools
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import zstandard
from support.profiles import USERS_PATCH, fake_dsh, make_profile, snapshot
from support.world import BIN

from dsh_spotter.hosts.dsh.install import bundle, profile
from dsh_spotter.hosts.dsh.install.patch import Js, Patch, load
from dsh_spotter.hosts.dsh.launch import BUNDLE, Dsh

INSTALL, UNINSTALL = ("install", "--profile", "web"), ("uninstall", "--profile", "web")
REAL = ("--dsh", BIN / "dsh")
CHOICE = (
    "- id: agent-preset-registry\n  config:\n    default: standard\n    selectedDefault: spotter-team-a\n"
)


@pytest.fixture(autouse=True)
def on_path(tmp_path, monkeypatch):
    """Neither Node nor pnpm is on this PATH."""
    program = fake_dsh(tmp_path / "bin", "0.2.3")
    (program.parent / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(program.parent))
    monkeypatch.setenv("DSH_TELEMETRY_DISABLED", "1")
    return program


@pytest.fixture
def folder(tmp_path):
    return make_profile(tmp_path / "dsh")


def rows(folder):
    return Patch.read(folder / "cordis.patch.yml").rows


def add(folder, text):
    with (folder / "cordis.patch.yml").open("a") as file:
        file.write(text)


def edit_marker(folder, **changes):
    marker = folder / "local/dsh-spotter/spotter-install.json"
    marker.write_text(json.dumps(json.loads(marker.read_text()) | changes))


def store_session(folder, name, preset, *events, tail=b""):
    lines = [{"type": "session", "id": name, "agentPreset": preset}, *events]
    frames = [zstandard.compress(f"{json.dumps(line)}\n".encode()) for line in lines]
    (place := folder.parents[1] / "sessions" / "workspace" / name).mkdir(parents=True)
    (place / "session.v4.jsonl.zstd").write_bytes(b"".join(frames) + tail)


def test_install_copies_the_whole_bundle_and_only_asks_the_host_its_version(cli, folder, on_path):
    assert "Spotter is installed" in cli(*INSTALL).stdout
    copy = snapshot(folder / "node_modules/dsh-spotter")
    assert json.loads(copy.pop("spotter-install.json"))["python"] == sys.executable
    assert copy == snapshot(BUNDLE)
    manifest = json.loads((folder / "package.json").read_text())
    assert manifest["dependencies"] == {"dsh-spotter": "link:./local/dsh-spotter"}
    assert manifest["dsh"]["profile"]["bundles"][-1] == "dsh-spotter"
    assert Path(f"{on_path}.calls").read_text() == "--version\n"


def test_only_a_web_profile_gets_the_repair(cli, folder, tmp_path):
    other = make_profile(tmp_path / "dsh", "acp", bundles=["@deepseek-ai/dsh-base"])
    cli(*INSTALL), cli("install", "--profile", "acp")
    assert [row["id"] for row in rows(folder)[2:]] == ["workspace-controller", "office-to-pdf"]
    assert rows(folder)[0]["disabled"] == Js("process.platform === 'win32'")
    assert (other / "cordis.patch.yml").read_text() == USERS_PATCH


def test_the_home_is_dot_dsh_and_the_host_the_embedded_one_unless_told(cli, tmp_path, monkeypatch, on_path):
    monkeypatch.delenv("DSH_HOME")
    monkeypatch.setenv("HOME", str(tmp_path))
    on_path.unlink()
    (old := tmp_path / ".dsh/settings.yaml").parent.mkdir()
    old.write_text("advisor: {}\n")
    assert "will rename it on start" in cli(*INSTALL).stderr
    assert (tmp_path / ".dsh/profiles/web/local/dsh-spotter/index.js").exists()
    assert old.exists()


@pytest.mark.parametrize("version", ["0.1.5", "0.3.0", "0.20.1"])
def test_an_unsupported_host_is_refused_but_can_be_left(cli, folder, tmp_path, version):
    before, other = snapshot(folder), fake_dsh(tmp_path / "other", version)
    assert f"is dsh {version}, and Spotter supports dsh 0.2.x" in cli(*INSTALL, "--dsh", other, code=2).stderr
    assert snapshot(folder) == before
    cli(*INSTALL), cli(*UNINSTALL, "--dsh", other)
    assert snapshot(folder) == before


@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_a_wrong_profile_name_is_explained(cli, folder, command):
    assert "(it has: web)" in cli(command, "--profile", "wbe", *REAL, code=2).stderr
    assert "not a path" in cli(command, "--profile", "../web", code=2).stderr


def test_installing_twice_changes_nothing(cli, folder, home):
    def times():
        return {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}

    cli(*INSTALL)
    before = snapshot(folder), times()
    assert "already installed" in cli(*INSTALL).stdout
    assert (snapshot(folder), times()) == before
    assert not (home.path / "backups").exists()


@pytest.mark.parametrize(
    "patch",
    [
        USERS_PATCH,
        "\ufeff" + USERS_PATCH.replace("\n", "\r\n"),
        "# Nothing yet.\n[]\n",
        '[{"id": "tool-bash", "disabled": true}]',
        "- {id: office-to-pdf, disabled: true}\n- {id: workspace-controller, disabled: !!js myOwnRepair()}",
        None,
    ],
)
def test_uninstall_gives_back_every_byte_and_keeps_the_config(cli, folder, home, patch):
    file = folder / "cordis.patch.yml"
    file.unlink() if patch is None else file.write_bytes(patch.encode())
    (folder / "node_modules").mkdir()
    cli("config", "set", "todoGuard.enabled", "false")
    before = snapshot(folder), snapshot(home.path)
    cli(*INSTALL)
    assert "Spotter is removed" in cli(*UNINSTALL).stdout
    assert (snapshot(folder), snapshot(home.path)) == before
    assert "is not installed" in cli(*UNINSTALL).stdout


def test_the_users_own_row_for_spotter_is_kept(cli, folder):
    add(folder, "- {id: spotter, disabled: true}\n")
    before = snapshot(folder)
    assert "is not installed" in cli(*UNINSTALL).stdout
    cli(*INSTALL)
    cli(*UNINSTALL)
    assert snapshot(folder) == before


def test_what_the_user_changed_in_between_survives_uninstall(cli, folder):
    cli(*INSTALL)
    file, manifest = folder / "cordis.patch.yml", json.loads((folder / "package.json").read_text())
    setting = "  config:\n    documentsDirectory: /docs\n"
    file.write_text(file.read_text().replace("- id: office-to-pdf", f"{setting}- id: office-to-pdf"))
    add(folder, "- {id: spotter, disabled: true}\n- id: later\n")
    manifest["dependencies"]["other"] = "1.0.0"
    (folder / "package.json").write_text(json.dumps(manifest))
    (folder / "local/other").mkdir()
    assert "A patch row disables `spotter`" in cli(*INSTALL).stderr
    cli(*UNINSTALL)
    kept = USERS_PATCH.replace("# The end.", f"- id: workspace-controller\n{setting}# The end.")
    assert file.read_text() == kept + "- id: later\n"
    assert json.loads((folder / "package.json").read_text())["dependencies"] == {"other": "1.0.0"}
    assert [path.name for path in (folder / "local").iterdir()] == ["other"]


@pytest.mark.parametrize(
    "change", [{"version": "0.0.9"}, {"content": "other"}, {"python": "/moved/python"}, {}]
)
def test_an_older_or_altered_copy_is_backed_up_and_replaced(cli, folder, home, change):
    original = snapshot(folder)
    cli(*INSTALL)
    fresh = snapshot(folder)
    edit_marker(folder, **change) if change else (folder / "local/dsh-spotter/index.js").write_text("// mine")
    old = snapshot(folder / "local/dsh-spotter")
    said = cli(*INSTALL).stdout
    (backup,) = (home.path / "backups").iterdir()
    assert re.match(r"web-\d{8}-\d{6}-", backup.name) and str(backup) in said
    assert (snapshot(backup), snapshot(folder)) == (old, fresh)
    cli(*UNINSTALL)
    assert snapshot(folder) == original


def test_an_upgrade_renews_the_repair(cli, folder):
    cli(*INSTALL)
    fresh, file = (folder / "cordis.patch.yml").read_text(), folder / "cordis.patch.yml"
    file.write_text(fresh.replace("!!js \"'pkg' in process\"", "true"))
    assert rows(folder)[-1]["disabled"] is True
    cli(*INSTALL)
    assert file.read_text() == fresh


def test_a_newer_copy_is_not_downgraded(cli, folder):
    cli(*INSTALL)
    edit_marker(folder, version="99.0.0")
    before = snapshot(folder)
    assert "from a newer Spotter" in cli(*INSTALL, code=1).stderr
    assert snapshot(folder) == before


def git(folder, *arguments):
    subprocess.run(["git", "-C", folder, *arguments], check=True, capture_output=True)


def checkout(folder):
    git(folder / "local/dsh-spotter", "init")


def tracked(folder):
    git(folder.parents[1], "init"), git(folder, "add", "local")


def unmarked(folder):
    (folder / "local/dsh-spotter/spotter-install.json").unlink()


def from_a_registry(folder):
    (folder / "node_modules/dsh-spotter").unlink()
    (folder / "node_modules/dsh-spotter").mkdir()


@pytest.mark.parametrize(
    ("make", "why"),
    [
        (checkout, "git"),
        (tracked, "git"),
        (unmarked, "did not put it there"),
        (from_a_registry, "other means"),
    ],
)
def test_a_target_that_is_not_ours_is_left_alone(cli, folder, make, why):
    cli(*INSTALL)
    edit_marker(folder, version="0.0.9")
    make(folder)
    before = snapshot(folder)
    for command in (INSTALL, UNINSTALL):
        assert re.match(f"Warning: .*{why}.*left alone", cli(*command, code=1).stderr)
    assert snapshot(folder) == before


def test_a_home_in_git_does_not_make_the_copy_managed(cli, folder):
    git(folder.parents[1], "init"), git(folder, "add", ".")
    cli(*INSTALL)
    assert "Spotter is removed" in cli(*UNINSTALL).stdout


@pytest.mark.parametrize(
    ("name", "text"), [("cordis.patch.yml", "- id: [\n"), ("package.json", "{,}"), ("package.json", "[]")]
)
def test_a_broken_profile_is_named_and_not_touched(cli, folder, name, text):
    (folder / name).write_text(text)
    before = snapshot(folder)
    assert str(folder / name) in cli(*INSTALL, code=2).stderr
    assert snapshot(folder) == before


def test_the_hosts_lock_is_respected_unless_its_holder_is_gone(cli, folder, monkeypatch):
    monkeypatch.setattr(profile, "LOCK_WAIT_SECONDS", 0)
    (lock := folder / "package.json.lock").write_text(f"{os.getpid()}\n")
    assert "is being changed" in cli(*INSTALL, code=2).stderr
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        lock.write_text(f"{ended.pid}\n")
    cli(*INSTALL)
    assert not lock.exists()


@pytest.mark.parametrize("job", ["install", "upgrade", "uninstall"])
def test_an_interruption_at_any_step_leaves_a_profile_that_loads_and_can_be_finished(
    cli, folder, tmp_path, monkeypatch, job
):
    """The profile is copied before each change to the disk, which is what a power cut there leaves."""
    (small := tmp_path / "bundle").mkdir()
    for name in ("package.json", "cordis.patch.yml", "index.js"):
        shutil.copy(BUNDLE / name, small)
    monkeypatch.setattr(bundle, "BUNDLE", small)
    original = snapshot(folder)
    cli(*INSTALL)
    installed = snapshot(folder)
    cli(*UNINSTALL) if job == "install" else edit_marker(folder, version="0.0.9")

    cuts, numbers = {}, itertools.count()

    def copying_first(change):
        def spy(path, *arguments, **options):
            # The lock and an atomic write's draft mean nothing to dsh, and their holder is this process.
            state = {k: v for k, v in snapshot(folder).items() if not re.search(r"\.lock$|^\..*\.\w{8}$", k)}
            if (key := repr(sorted(state.items()))) not in cuts:
                cuts[key] = tmp_path / f"cut{next(numbers)}"
                subprocess.run(["/bin/cp", "-a", folder, cuts[key]], check=True)
            return change(path, *arguments, **options)

        return spy

    with monkeypatch.context() as spying:
        for name in (
            "mkdir",
            "rename",
            "replace",
            "symlink_to",
            "unlink",
            "rmdir",
            "write_bytes",
            "write_text",
        ):
            spying.setattr(Path, name, copying_first(getattr(Path, name)))
        cli(*UNINSTALL if job == "uninstall" else INSTALL)
    assert len(cuts) >= 6

    host = Dsh((str(BIN / "dsh"),), "", tmp_path / "dsh")
    for cut in cuts.values():
        for leftover in (*cut.glob("*.lock"), *cut.glob(".*.????????")):
            leftover.unlink()
        for command, expected in ((INSTALL, installed), (UNINSTALL, original)):
            shutil.rmtree(folder)
            shutil.copytree(cut, folder, symlinks=True)
            if command is INSTALL:
                assert "allowParallelInProgress: false" in host.dump_config("web")
            cli(*command)
            assert snapshot(folder) == expected


def test_each_preset_that_a_session_used_gets_a_copy_of_standard(cli, folder):
    switch = {"type": "agent-preset/selected", "data": {"agentPreset": "spotter-team-b"}}
    mention = {"type": "tool/result", "data": {"agentPreset": "spotter-team-unused"}}
    store_session(folder, "one", "spotter-team-a", mention)
    store_session(folder, "two", "standard", switch, tail=b"damaged")
    cli(*INSTALL)
    installed = snapshot(folder)
    add(folder, CHOICE)
    assert "spotter-team-a, spotter-team-b resumable" in cli(*UNINSTALL, *REAL).stdout

    host = Dsh((str(BIN / "dsh"),), "", folder.parents[1])
    dump = host.dump_config("web")
    presets = {
        entry["config"]["id"]: entry["config"]["plugins"]
        for entry in load(dump, "dump")
        if entry["name"] == "@deepseek-ai/dsh-agent-preset"
    }
    assert [id for id in presets if "spotter" in id] == ["spotter-team-a", "spotter-team-b"]
    assert presets["spotter-team-a"] == presets["spotter-team-b"] == presets["standard"]
    assert "selectedDefault" not in dump

    left = snapshot(folder)
    cli(*UNINSTALL)
    assert snapshot(folder) == left
    cli(*INSTALL)
    assert snapshot(folder) == installed


def test_purge_warns_and_removes_the_copies_too(cli, folder):
    original = snapshot(folder)
    store_session(folder, "one", "spotter-team-a")
    cli(*INSTALL), cli(*UNINSTALL, *REAL)
    assert snapshot(folder) != original
    assert "Warning: sessions made with spotter-team-a will not resume" in cli(*UNINSTALL, "--purge").stderr
    assert snapshot(folder) == original


@pytest.mark.parametrize("place", [".", "../.."])
@pytest.mark.parametrize(
    ("config", "after"),
    [
        ("{default: ptc, selectedDefault: spotter-team-a}", "{default: ptc}"),
        ("{default: spotter-team-a, selectedDefault: ptc}", "{default: standard, selectedDefault: ptc}"),
        ("{default: standard, selectedDefault: mine}", "{default: standard, selectedDefault: mine}"),
    ],
)
def test_only_a_default_that_names_our_preset_is_cleared(cli, folder, place, config, after):
    row = "- id: agent-preset-registry  # mine\n  config: {}\n".format
    (file := folder / place / "cordis.patch.yml").write_text(row(config))
    cli(*UNINSTALL)
    assert file.read_text() == row(after)
