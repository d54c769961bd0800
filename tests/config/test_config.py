import asyncio
import json

import pytest

from dsh_spotter.app.registry import discover
from dsh_spotter.config import live
from dsh_spotter.config.document import ConfigError, Document
from dsh_spotter.config.edit import StaleConfigError, edit

CLEAN = "# Mine\ntodoGuard:\n  blockAfterCalls: 12  # generous\n"


@pytest.fixture
def save(home):
    def write(content):
        home.create()
        home.config.write_bytes(content if isinstance(content, bytes) else content.encode())

    return write


def shown(cli):
    return json.loads(cli("config", "show", "--json").stdout)


def test_show_gives_each_value_and_its_source(cli, save, home):
    save(CLEAN)
    values = shown(cli)
    assert values["todoGuard.blockAfterCalls"] == {"value": 12, "source": f"{home.config}:3"}
    assert values["todoGuard.reminderAfterCalls"] == {"value": 5, "source": "default"}
    assert f"{home.config}:3" in cli("config", "show").stdout


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN + "advisor:\n",
        CLEAN + "  enabled:\nplugins:\n",
        CLEAN.replace("12", "'12'"),
        CLEAN + "  enabled: yes\nversion: 1",
    ],
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(cli, save, text):
    save(CLEAN)
    clean = {key: entry["value"] for key, entry in shown(cli).items()}
    save(text)
    assert {key: entry["value"] for key, entry in shown(cli).items()} == clean


@pytest.mark.parametrize("text", ["", "\n\n", "\ufeff", "# nothing yet\n", "---\n", "todoGuard:\n"])
def test_an_empty_file_is_no_file(cli, save, text):
    defaults = shown(cli)
    save(text)
    assert shown(cli) == defaults


BOMB = "a: &a [x, x, x, x, x, x, x, x]\n" + "".join(
    f"{new}: &{new} [{', '.join([f'*{old}'] * 8)}]\n" for old, new in zip("abcdefgh", "bcdefghi", strict=True)
)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (
            "todoGuard:\n  blockAfter: 9\n",
            ":2: todoGuard.blockAfter: unknown key; did you mean blockAfterCalls?",
        ),
        ("todoGuard:\n  block_after_calls: 9\n", "did you mean blockAfterCalls?"),
        ("\ntodoguard:\n  enabled: true\n", ":2: todoguard: unknown key; did you mean todoGuard?"),
        (
            "todoGuard:\nblockAfterCalls: 9\n",
            ":2: blockAfterCalls: unknown key; did you mean todoGuard.block",
        ),
        (
            "autoReview:\n  riskRules:\n    - pattern: a\n      polcy: ai\n",
            ":4: autoReview.riskRules.0.polcy",
        ),
        ("todoGuard:\n  reminderAfterCalls: 0\n", ":2: todoGuard.reminderAfterCalls: must be greater than"),
        ("todoGuard:\n  reminderAfterCalls: 2.5\n", ":2: todoGuard.reminderAfterCalls: must be a valid int"),
        ("todoGuard:\n  reminderAfterCalls: true\n", "must be a whole number"),
        ("todoGuard:\n  blockAfterCalls: 5\n", ":2: todoGuard.blockAfterCalls: blockAfterCalls (5) must be"),
        ("todoGuard:\n  reminderAfterCalls: 8\n", ":2: todoGuard.reminderAfterCalls: blockAfterCalls (8)"),
        ("todoGuard: false\n", ":1: todoGuard: must be a section"),
        ("todoGuard:\n\tenabled: true\n", ":2: found character '\\t'"),
        ("todoGuard: {}\ntodoGuard: {}\n", ':2: found duplicate key "todoGuard"'),
        ("todoGuard:\n  enabled: !!js process.env.X\n", "write a plain value"),
        ("todoGuard:\n  enabled: !!bool maybe\n", "not readable as YAML"),
        ("todoGuard: {}\n---\n", ":2: found another document (the file is one"),
        ('autoReview:\n  denyGuidance: "a\\s"\n', "backslashes in single quotes"),
        ("autoReview:\n  reviewerTools: read,grep\n", ":2: autoReview.reviewerTools: must be a list"),
        ("- todoGuard\n", ":1: expected sections"),
        ("version: 2\n", ":1: version: this Spotter reads version 1"),
        (CLEAN.encode("utf-16"), "save it as UTF-8"),
        pytest.param("#" * 300_000, "larger than 256 KB", id="large"),
        pytest.param(BOMB, "more than 50,000 values", id="aliases"),
    ],
)
def test_a_bad_file_is_exit_2_and_names_the_cause(cli, save, home, text, complaint):
    save(text)
    message = cli("config", "show", code=2).stderr
    assert complaint in message
    assert str(home.config) in message


def test_settings_for_an_unknown_plugin_only_warn(cli, save):
    save("plugins:\n  gone:\n    x: 1\n")
    assert ":2: plugins.gone: no installed supervisor" in cli("config", "show").stderr


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_set_keeps_comments(cli, save, home, newline):
    save(CLEAN.replace("\n", newline))
    cli("config", "set", "todoGuard.blockAfterCalls", "20")
    cli("config", "set", "todoGuard.enabled", "false")
    assert home.config.read_text() == CLEAN.replace("12", "20") + "  enabled: false\n"


def test_set_keeps_the_comments_of_a_file_with_nothing_else(cli, save, home):
    save("# Mine\n")
    cli("config", "set", "todoGuard.enabled", "off")
    assert home.config.read_text().startswith("# Mine\nversion: 1\n")
    assert shown(cli)["todoGuard.enabled"]["value"] is False


def test_set_makes_a_private_home(cli, home):
    cli("config", "set", "autoReview.reviewerTools", "[read, grep]")
    assert shown(cli)["autoReview.reviewerTools"]["value"] == ["read", "grep"]
    assert home.path.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize(
    "text", ["Never push: ask first", "3.5", "a # b", "one\ntwo", "- x", "true", "{", ""]
)
def test_set_takes_text_as_text(cli, text):
    cli("config", "set", "autoReview.reviewerPolicyText", text)
    assert shown(cli)["autoReview.reviewerPolicyText"]["value"] == text


def test_null_for_a_misspelt_key_does_not_claim_to_have_saved(cli, save):
    save(CLEAN)
    assert "nothing was changed" in cli("config", "set", "todoGuard.blokAfterCalls", "null").stderr


def test_null_restores_the_default(cli, save):
    save(CLEAN)
    cli("config", "set", "todoGuard.blockAfterCalls", "null")
    assert shown(cli)["todoGuard.blockAfterCalls"] == {"value": 8, "source": "default"}


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("todoGuard.blockAfterCalls", "-1"),
        ("todoGuard.block", "9"),
        ("todoGuard.blockAfterCalls.x", "1"),
        ("", "1"),
    ],
)
def test_a_refused_set_changes_nothing(cli, save, home, key, value):
    save(CLEAN)
    assert "The file is unchanged" in cli("config", "set", key, value, code=2).stderr
    assert home.config.read_text() == CLEAN


def test_set_can_repair_a_bad_value_and_keeps_a_link_a_link(cli, home, tmp_path):
    (real := tmp_path / "dotfiles.yaml").write_text("todoGuard:\n  blockAfterCalls: many\n")
    home.create()
    home.config.symlink_to(real)
    cli("config", "set", "todoGuard.blockAfterCalls", "9")
    assert home.config.is_symlink()
    assert "9" in real.read_text()


def test_a_save_over_a_newer_file_is_refused(save, home):
    save(CLEAN)
    revision = Document.read(home.config).revision
    save(CLEAN + "# newer\n")
    with pytest.raises(StaleConfigError):
        edit(home.config, discover().schema, [(["todoGuard", "enabled"], False)], revision)


def test_the_schema_describes_every_key(cli):
    schema = json.loads(cli("config", "schema").stdout)
    models = [
        *schema["$defs"].values(),
        *(s for name, s in schema["properties"].items() if name != "plugins"),
    ]
    fields = [field for model in models for field in model.get("properties", {}).values()]
    assert not [field for field in fields if not field.keys() & {"description", "$ref"}]


async def test_a_live_edit_applies_and_a_bad_one_keeps_the_last_good_config(save, home, monkeypatch):
    monkeypatch.setattr(live, "POLL_SECONDS", 0.005)
    config, changes = live.LiveConfig(home.config, discover().schema), asyncio.Queue()
    watcher = asyncio.create_task(config.watch(lambda: changes.put_nowait(config.complaints())))
    save(CLEAN)
    assert await changes.get() == []
    save("todoGuard:\n  blockAfterCalls: [")
    ((_, complaint),) = await changes.get()
    assert "The last good config stays" in complaint
    assert config.section("todo-guard").block_after_calls == 12
    watcher.cancel()


async def test_a_file_caught_half_written_is_never_adopted(save, home, monkeypatch):
    save(CLEAN)
    config, seen = live.LiveConfig(home.config, discover().schema), []
    states = iter(["", "# Mine\n", CLEAN.replace("12", "13"), None])

    async def next_poll(seconds):
        if (state := next(states, ...)) is ...:
            raise asyncio.CancelledError
        if state is not None:
            save(state)

    monkeypatch.setattr(live.asyncio, "sleep", next_poll)
    with pytest.raises(asyncio.CancelledError):
        await config.watch(lambda: seen.append(config.section("todo-guard").block_after_calls))
    assert seen == [13]


def test_a_no_break_space_after_a_key_is_named(home):
    with pytest.raises(ConfigError, match="line 2 has a no-break"):
        Document.parse(home.config, "todoGuard:\n  enabled:\xa0true\n  blockAfterCalls: 9\n")
