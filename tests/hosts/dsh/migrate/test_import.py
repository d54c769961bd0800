import json

import pytest
from support.profiles import make_profile, snapshot

from dsh_spotter.config.document import Document

ROWS = """\
- id: tool-bash
  disabled: !!js process.platform === 'win32'
- id: auto-review
  config:
    toolsPolicy:
      overrides: {bash: ai, mcp.deploy: never}
    riskRules:
      - {pattern: 'git push', policy: human, field: arguments}
      - {pattern: 'rm(?! -i)', policy: never}
      - {pattern: curl, policy: sometimes}
      - {pattern: sudo, policy: never}
    reviewerTimeoutMs: !!js 60 * 1000
    fallbackPolicy: allow-readonly
    contextBudget: {turns: 2, maxChars: 4000}
    language: zh
    reviewerPolicyText: |
      Never push.
      不要删除数据。
- insert:
    - id: todo-freshness-guard
      name: dsh-todo-freshness-guard
      config: {reminderAfterCalls: 10, blockAfterCalls: 20}
"""
SLIM = {
    "$schema": "./oh-my-dsh-slim.schema.json",
    "preset": "Big Jobs",
    "presets": {
        "Big Jobs": {
            "fixer": {"enabled": False, "deny": ["bash"], "tools": ["read"]},
            "librarian": {"mcps": ["context7", "docs"]},
            "observer": {"enabled": True},
        },
        "cheap": {"oracle": {"enabled": False}, "orchestrator": {"model": "deepseek-flash"}},
    },
    "advanced": {"roles": {"fixer": {"temperature": 0.2, "deny": ["web_search"]}}},
    "mcpServers": {
        "docs": {"transport": "stdio", "command": "docs-mcp", "args": ["-q"], "env": {"PIN": "hunter2"}}
    },
    "webFetch": True,
}


@pytest.fixture
def old(tmp_path):
    (tmp_path / "dsh").mkdir()
    return tmp_path / "dsh"


@pytest.fixture
def run(cli, home, old):
    """Imports, and returns the config, the keys that were left with their reasons, and all the output."""

    def run(*flags):
        before = snapshot(old)
        output = cli("config", "import", "--yes", *flags).stdout
        assert snapshot(old) == before
        lines = output.partition("Not carried over")[2].partition("\n\n")[0].splitlines()[1:]
        left = dict(line.split(": ", 2)[1:] for line in lines)
        config = Document.read(home.config).values()
        config.pop("version", None)
        return config, left, output

    return run


def test_rows_come_over_and_each_key_that_cannot_is_named(run, old):
    make_profile(old, patch=ROWS)
    config, left, _ = run()
    assert config == {
        "autoReview": {
            "scope": "approvals",
            "toolsPolicy": {"overrides": {"bash": "ai", "mcp.deploy": "never"}},
            "riskRules": [
                {"pattern": "git push", "policy": "human", "field": "arguments"},
                {"pattern": "sudo", "policy": "never"},
            ],
            "reviewerPolicyText": "Never push.\n不要删除数据。\n",
        },
        "todoGuard": {"reminderAfterCalls": 10, "blockAfterCalls": 20},
    }
    assert {key.removeprefix("auto-review.") for key in left} == {
        *("riskRules.1", "riskRules.2", "reviewerTimeoutMs", "fallbackPolicy", "language"),
        *("contextBudget.turns", "contextBudget.maxChars"),
    }
    assert "RE2" in left["auto-review.riskRules.1"] and "!!js" in left["auto-review.reviewerTimeoutMs"]


@pytest.mark.parametrize("file", ["oh-my-dsh-slim.json", "settings.yaml", "settings.yaml.imported"])
def test_slims_presets_become_team_configurations(run, old, file):
    (old / file).write_text(json.dumps(SLIM if file.endswith("json") else {"oh-my-dsh-slim": SLIM}))
    config, left, output = run()
    team = config["team"]
    assert team["configurations"] == {
        team["use"]: {
            "name": "Big Jobs",
            "roles": {
                "fixer": {"enabled": False, "deny": ["bash", "web_search"], "temperature": 0.2},
                "librarian": {"mcps": ["context7", "docs"]},
            },
        },
        "cheap": {
            "name": "cheap",
            "roles": {"oracle": {"enabled": False}, "fixer": {"temperature": 0.2, "deny": ["web_search"]}},
        },
    }
    assert list(team["mcpServers"]) == ["context7", "gh_grep", "docs"]
    assert team["mcpServers"]["docs"] == {"command": "docs-mcp", "args": ["-q"], "env": {"PIN": "hunter2"}}
    assert {key.removeprefix("oh-my-dsh-slim.") for key in left} == {
        *("presets.Big Jobs.fixer.tools", "presets.Big Jobs.observer.enabled"),
        *("presets.cheap.orchestrator.model", "webFetch", "mcpServers.docs.transport"),
    }
    assert "hunter2" not in output


@pytest.mark.parametrize(
    ("slim", "team"),
    [
        ({"advanced": {"roles": {"fixer": {"maxTokens": 9}}}}, {"roles": {"fixer": {"maxTokens": 9}}}),
        (
            {"preset": "default", "presets": {"default": {"fixer": {"maxTokens": 9}}}},
            {"use": "default", "roles": {"fixer": {"maxTokens": 9}}},
        ),
        (
            {"presets": {"my-dsh-normal": {}}},
            {"use": "my-dsh-normal", "configurations": {"my-dsh-normal": {"name": "my-dsh-normal"}}},
        ),
    ],
)
def test_the_preset_in_use_stays_in_use(run, old, slim, team):
    (old / "oh-my-dsh-slim.json").write_text(json.dumps(slim))
    assert run()[:2] == ({"team": team}, {})


def test_models_that_the_host_does_not_list_are_named_with_no_key_and_no_request(
    run, old, model, monkeypatch
):
    asked = model.on(lambda request: True, [])
    monkeypatch.setenv("DEEPSEEK_BASE_URL", model.url)
    monkeypatch.delenv("DEEPSEEK_API_KEY", raising=False)
    local = {"api": "openai-completions", "baseURL": model.url, "apiKeyEnv": "X", "models": [{"id": "qwen"}]}
    roles = {"fixer": {"provider": "local", "model": "qwen"}, "explorer": {"model": "kimi-k3"}}
    sections = {
        "advisor": {"enabled": True, "provider": "deepseek-official", "model": "deepseek-v4-flash"},
        "oh-my-dsh-slim": {"roles": roles},
        "llm-pi-ai": {"providers": {"local": local}},
    }
    (old / "settings.yaml").write_text(json.dumps(sections))
    config, left, output = run()
    assert (config, left) == ({"advisor": sections["advisor"], "team": {"roles": roles}}, {})
    unlisted = [line.split()[:2] for line in output.partition("Not listed")[2].splitlines()[1:] if line]
    assert unlisted == [["advisor.model:", "deepseek-v4-flash"], ["team.roles.explorer.model:", "kimi-k3"]]
    assert not asked.requests


def test_the_changes_are_shown_before_the_question_and_no_saves_nothing(cli, old, home):
    home.create()
    home.config.write_text(text := "# Mine.\nadvisor:\n  immuneTurns: 1  # few\n")
    (old / "settings.yaml").write_text("advisor:\n  immuneTurns: 5\n")
    for answer in ("n\n", ""):
        output = cli("config", "import", input=answer, code=1).output
        assert output.index("advisor.immuneTurns: 5 (was 1)") < output.index("Save these changes?")
        assert home.config.read_text() == text
    cli("config", "import", input="y\n")
    assert home.config.read_text() == text.replace("1", "5")


def test_importing_twice_changes_nothing(run, old):
    make_profile(old, patch=ROWS)
    (old / "oh-my-dsh-slim.json").write_text(json.dumps(SLIM))
    first, second = run(), run()
    assert first[:2] == second[:2] and "nothing to change" in second[2]


def test_where_files_disagree_the_one_that_dsh_obeyed_wins_and_the_other_is_named(run, old):
    def row(turns):
        return json.dumps([{"id": "advisor", "config": {"immuneTurns": turns}}])

    (old / "settings.yaml.imported").write_text("advisor: {immuneTurns: 1, maxDeltaMessages: 7}")
    make_profile(old, "web", row(2)), make_profile(old, "work", row(3))
    config, _, output = run()
    assert config == {"advisor": {"immuneTurns": 2, "maxDeltaMessages": 7}}
    assert "profiles/work/cordis.patch.yml: advisor.immuneTurns" in output
    assert run("--profile", "work")[0]["advisor"]["immuneTurns"] == 3
    (old / "settings.yaml").write_text("advisor: {immuneTurns: 4}")
    assert run()[0]["advisor"]["immuneTurns"] == 4


def test_a_later_row_replaces_an_earlier_ones_config(run, old):
    configs = [{"blockAfterCalls": 30}, {"reminderAfterCalls": 2}]
    make_profile(old, patch=json.dumps([{"id": "todo-freshness-guard", "config": c} for c in configs]))
    assert run()[0] == {"todoGuard": {"reminderAfterCalls": 2}}


@pytest.mark.parametrize("id", ["todo-freshness-guard", "auto-review", "advisor"])
def test_a_disabled_plugin_changes_no_setting(run, old, id):
    make_profile(old, patch=f"- {{id: {id}, disabled: true, config: {{enabled: true}}}}")
    config, left, _ = run()
    assert (config, list(left)) == ({}, [id])


def test_a_configuration_saved_as_an_agent_preset_is_named(run, old):
    (saved := old / ".agent-presets/profile-a-1").mkdir(parents=True)
    (saved / "profile.json").write_text("{}")
    assert ".agent-presets/profile-a-1/profile.json" in run()[2].partition("Not carried over")[2]


def test_dshs_own_auto_review_is_not_taken_for_the_plugin(run, old):
    make_profile(old, patch="- {id: auto-review, name: '@deepseek-ai/dsh-experimental-auto-review'}")
    assert "holds no settings" in run()[2]


def test_a_value_that_clashes_with_the_present_config_is_left(run, cli, old):
    cli("config", "set", "todoGuard.blockAfterCalls", "6")
    make_profile(old, patch="- {id: todo-freshness-guard, config: {reminderAfterCalls: 7}}")
    config, left, _ = run()
    assert config == {"todoGuard": {"blockAfterCalls": 6}}
    assert "must be greater" in left["todo-freshness-guard.reminderAfterCalls"]


def test_a_server_that_cannot_be_carried_takes_only_its_users_with_it(run, old):
    slim = {
        "mcpServers": {"odd": {"transport": "sse", "url": "ws://x"}},
        "roles": {"librarian": {"mcps": ["odd"], "maxTokens": 9}},
    }
    (old / "oh-my-dsh-slim.json").write_text(json.dumps(slim))
    config, left, _ = run()
    assert config["team"]["roles"] == {"librarian": {"maxTokens": 9}}
    assert [key.removeprefix("oh-my-dsh-slim.") for key in left] == [
        *("mcpServers.odd.transport", "mcpServers.odd.url", "roles.librarian.mcps"),
    ]


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("settings.yaml", "advisor:\n  immuneTurns: 5\n"),
        ("oh-my-dsh-slim.json", '{\n"roles": {"fixer": {"maxTokens": 9}}}'),
        ("cordis.patch.yml", "- id: advisor\n  config: {immuneTurns: 5}\n"),
    ],
)
def test_a_file_saved_on_windows_reads_as_a_clean_one(run, old, home, file, text):
    (old / file).write_text(text)
    clean = run()
    home.config.unlink()
    (old / file).write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert clean[0] and run() == clean
    (old / file).write_text("")
    assert "holds no settings" in run()[2]


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("settings.yaml", b"advisor:\n  a: [\n", "settings.yaml:3"),
        ("settings.yaml", b"advisor:\n\tenabled: true\n", "spaces, not tabs"),
        ("settings.yaml", "advisor: {}".encode("utf-16"), "save it as UTF-8"),
        ("oh-my-dsh-slim.json", b'{\n"preset": "a",\n}', "not valid JSON"),
    ],
)
def test_an_unreadable_file_is_named_and_nothing_is_saved(cli, old, home, file, content, message):
    make_profile(old, patch=ROWS)
    (old / file).write_bytes(content)
    assert message in cli("config", "import", "--yes", code=2).stderr
    assert not home.config.exists()


def test_text_from_the_old_files_stays_text(run, old):
    (old / "settings.yaml").write_text(json.dumps({"advisor": {"\x1b[2J": 1, "systemPrompt": "\x1b[31mred"}}))
    config, _, output = run()
    assert config == {"advisor": {"systemPrompt": "\x1b[31mred"}} and "\x1b" not in output
