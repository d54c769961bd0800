import json

import pytest


def line(command):
    return json.dumps({"tool": "bash", "input": {"command": command}})


def answers(result):
    return [(found["readOnly"], found["route"]) for found in map(json.loads, result.stdout.splitlines())]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (path := tmp_path / "project").mkdir()
    monkeypatch.chdir(path)
    return path


def test_it_explains_a_command_and_runs_nothing(cli, folder):
    (kept := folder / "kept").touch()
    explanation = cli("check", "rm", "-rf", "kept").stdout
    assert explanation.startswith("ai: it goes to the reviewer model\nwhy: deletes")
    assert kept.exists()


def test_json_answers_each_line_under_the_users_config(cli, home):
    cli("config", "set", "autoReview.riskRules", "[{pattern: deploy, policy: never, field: arguments}]")
    commands = ["git status", "make", "rm unknown", f"rm {home.config}", "make deploy", "echo \ud800 \0"]
    lines = [*map(line, commands), "", '{"tool": "read", "input": {"file_path": "a"}}']
    result = cli("check", "--json", input="\ufeff" + "\r\n".join(lines))
    assert answers(result)[:5] == [
        (True, "pass"),
        (False, "pass"),
        (False, "ai"),
        (False, "human"),
        (False, "never"),
    ]
    assert answers(result)[6:] == [(True, "pass")]


def test_a_damaged_line_is_named_and_keeps_its_place(cli):
    result = cli("check", "--json", input=f"{line('ls')}\nls\n[]\n{line('ls')}\n", code=1)
    assert answers(result) == [(True, "pass"), (False, "human"), (False, "human"), (True, "pass")]
    assert "Line 2" in result.stderr


def test_a_miscapitalised_tool_is_named_and_does_not_pass(cli):
    result = cli("check", "--json", input='{"tool": "Bash", "input": {"command": "git push"}}', code=1)
    assert json.loads(result.stdout)["route"] == "human"
    assert "did you mean bash?" in result.stderr


def test_words_keep_their_quoting(cli):
    assert cli("check", "bash", "-c", "rm -rf src").stdout.startswith("ai:")
    assert cli("check", "git", "commit", "-m", "it's done").stdout.startswith("pass:")
    assert "options before the command" in cli("check", "git push", "--json", code=2).stderr


def test_neither_an_escalation_nor_a_command_given_as_a_list_passes(cli):
    escalating = {"command": "make", "sandbox_permissions": "danger-full-access", "justification": "Why."}
    lines = [json.dumps({"tool": "bash", "input": escalating}), line(["git", "push"])]
    assert answers(cli("check", "--json", input="\n".join(lines), code=1)) == [
        (False, "ai"),
        (False, "human"),
    ]


def test_a_rule_sees_an_escalation_in_the_hosts_words(cli):
    cli("config", "set", "autoReview.riskRules", "[{pattern: to danger-full-access, policy: never}]")
    escalating = {"command": "make", "sandbox_permissions": "danger-full-access", "justification": "Why."}
    request = json.dumps({"tool": "bash", "input": escalating})
    assert answers(cli("check", "--json", input=request)) == [(False, "never")]
