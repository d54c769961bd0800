import gzip
import json

import pytest
from support.world import ESCALATE, bash, todo_write

from dsh_spotter.testing import call, say


def shell(command, output="ok", exit_code=0):
    return {"tool": "bash", "input": {"command": command}, "output": output, "exit_code": exit_code}


FAIL = shell("make", "Error: no rule", 2)
TALK = {"tool": None, "text": "Done."}
PLAN = {
    "tool": "other",
    "raw_tool": "TodoWrite",
    "input": {"todos": [{"content": "Fix", "status": "pending"}]},
}
HEADER = {"type": "session", "version": 4, "id": "s1", "cwd": "/work"}


def run(*steps, id="r1"):
    return {"id": id, "task": "Fix it.", "steps": list(steps)}


def logged_call(id):
    result = {"toolCallId": id, "content": [{"type": "text", "text": "Error: no rule\n[exit code: 2]"}]}
    return [
        {"type": "step/start", "data": {}},
        {"type": "tool/call", "data": {"callId": id, "name": "bash", "arguments": '{"command": "make"}'}},
        {"type": "tool/result", "data": {"message": result}},
    ]


@pytest.fixture
def save(tmp_path):
    def write(*lines, name="runs.jsonl", pack=bytes):
        text = "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
        (tmp_path / name).write_bytes(pack(text.encode()))
        return tmp_path / name

    return write


def reports(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def actions(report):
    return [(action["step"], action["supervisor"], action["kind"]) for action in report["actions"]]


def configure(home, **sections):
    home.create()
    home.config.write_text(json.dumps(sections))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_json_gives_a_line_a_run_and_steps_without_a_call_count(cli, save, pack):
    stuck, fine = run(TALK, FAIL, TALK, FAIL, FAIL, FAIL), run(shell("git push --force"), id="r2")
    result = cli("replay", "--json", save(stuck, fine, pack=pack))
    assert [(r["id"], r["calls"], r["reviews"], r["firstStuckStep"]) for r in reports(result)] == [
        ("r1", 4, 0, 4),
        ("r2", 1, 1, None),
    ]
    assert "100%" in result.stderr


def test_it_shows_where_each_check_would_have_acted(cli, save):
    looks = [shell(f"cat f{n}") for n in range(6)]
    steps = [PLAN, FAIL, FAIL, FAIL, shell("git push --force"), *looks, TALK]
    lines = cli("replay", save(run(*steps))).stdout.splitlines()
    assert [" ".join(line.split()[:4]) for line in lines[1:6]] == [
        "loop-guard note step 3",
        "todo-guard note step 5",
        "todo-guard deny steps 9-10",
        "todo-guard note step 11",
        "auto-review review step 4",
    ]
    assert lines[0] == "r1: 11 calls, 1 review, stuck at step 3"
    assert lines[-1] == "1 run, 1 stuck; 11 calls, 1 review"


def test_the_users_settings_apply(cli, save, home):
    rules = [{"pattern": "^make$", "field": "arguments", "policy": "human"}]
    tools = {"overrides": {"web_fetch": "never"}}
    configure(home, loopGuard={"repeats": 2}, autoReview={"riskRules": rules, "toolsPolicy": tools})
    (report,) = reports(
        cli("replay", "--json", save(run(FAIL, FAIL, {"tool": "other", "raw_tool": "WebFetch"})))
    )
    assert actions(report) == [
        (0, "auto-review", "ask"),
        (1, "auto-review", "ask"),
        (1, "loop-guard", "note"),
        (2, "auto-review", "deny"),
    ]


def test_a_tools_name_may_be_capitalised(cli, save):
    (report,) = reports(cli("replay", "--json", save(run(shell("git push") | {"tool": "Bash"}))))
    assert report["reviews"] == 1


def test_a_bad_config_is_exit_2(cli, save, home):
    configure(home, loopGuard={"repeat": 2})
    assert "did you mean repeats" in cli("replay", save(run()), code=2).stderr


def test_nothing_is_run_or_stored(cli, save, home, tmp_path):
    file = save(run(shell(f"touch {tmp_path}/ran"), shell("git push --force"), TALK))
    cli("replay", file)
    assert list(tmp_path.iterdir()) == [file]


def test_damaged_lines_are_named_and_the_rest_is_read(cli, save):
    file = save(run(id="a"), '{"id": "b", "ste', {"id": "c", "steps": [7]}, run(id=4))
    result = cli("replay", "--json", file)
    assert [report["id"] for report in reports(result)] == ["a", "4"]
    assert f"{file}: line 2 skipped: not valid JSON" in result.stderr
    assert f"{file}: line 3 skipped: not a run (steps.0" in result.stderr


@pytest.mark.parametrize("depth", [150, 900, 5000])
def test_a_line_nested_absurdly_deep_is_skipped(cli, save, depth):
    deep = json.dumps(run({"tool": "other", "input": {"x": "@"}})).replace('"@"', "[" * depth + "]" * depth)
    result = cli("replay", "--json", save(deep, run(id="b")))
    assert [report["id"] for report in reports(result)] == ["b"]
    assert "line 1 skipped" in result.stderr


@pytest.mark.parametrize(("header", "id"), [(HEADER, "s1"), ('{"type": "sess', "runs.jsonl")])
def test_a_log_outlives_a_damaged_event_or_header(cli, save, header, id):
    broken = [{"type": "tool/call", "data": {}}, {"type": "tool/result", "data": 7}, {"what": 1}]
    result = cli(
        "replay", "--json", save(header, *logged_call("a"), *broken, *logged_call("b"), *logged_call("c"))
    )
    (report,) = reports(result)
    assert report["id"].endswith(id)
    assert (report["calls"], report["firstStuckStep"]) == (3, 2)
    assert all(f"line {line} skipped: not a dsh event" in result.stderr for line in (5, 6, 7))


def test_logs_joined_in_one_file_stay_apart(cli, save):
    file = save(HEADER, *logged_call("a"), *logged_call("b"), HEADER | {"id": "s2"}, *logged_call("c"))
    found = reports(cli("replay", "--json", file))
    assert [(r["id"], r["calls"], r["firstStuckStep"]) for r in found] == [("s1", 2, None), ("s2", 1, None)]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([], "no dsh session or run"),
        (["prose"] * 60, "10 more lines"),
        ([HEADER | {"version": 3}], "version 3"),
    ],
)
def test_a_file_with_no_run_fails_and_the_others_are_still_read(cli, save, lines, cause):
    result = cli("replay", "--json", save(*lines, name="notes.txt"), save(run()), code=1)
    assert cause in result.stderr
    assert len(reports(result)) == 1


def test_a_log_of_another_version_is_skipped_and_the_rest_is_read(cli, save):
    older = [HEADER | {"version": 3, "id": "s0"}, *logged_call("a")]
    result = cli("replay", "--json", save(*older, run(FAIL), HEADER, *logged_call("b")))
    assert "version 3" in result.stderr
    assert [(report["id"], report["calls"]) for report in reports(result)] == [("r1", 1), ("s1", 1)]


def test_a_folder_with_no_log_is_bad_usage(cli, tmp_path):
    assert "holds no dsh session log" in cli("replay", tmp_path, code=2).stderr


def test_recorded_text_cannot_drive_the_terminal_or_show_a_secret(cli, save):
    step = shell("deploy \x1b[2J \ud800 ghp_" + "Zq7" * 12, "Error: \x07", 1)
    shown = cli("replay", save(run(*[step] * 4, id="a\x1b]0;b\nc"))).stdout
    assert "a\\x1b]0;b c: 4 calls" in shown
    assert "deploy \\x1b[2J" in shown
    assert "Zq7" not in shown


def test_logs_that_dsh_wrote_are_replayed_with_their_children_even_when_cut_off(world, model, cli):
    model.on(lambda request: request.tools and "Your parent agent id" in request.text, say("Found."))
    world.configure(autoReview={"enableByDefault": False}, todoGuard={"enabled": False})
    reads = [call("read", file_path=str(world.write(f"file{n}.txt"))) for n in range(4)]
    delegate = call("subagent", description="Look", prompt="Look.")
    done = world.run([todo_write("pending"), bash("true", **ESCALATE), *reads, delegate, say("Done.")])
    world.configure()

    found = {report["id"]: report for report in reports(cli("replay", "--json", world.dsh_home))}
    parent = found.pop(done.session)
    assert [child["calls"] for child in found.values()] == [0]
    assert (parent["calls"], parent["reviews"]) == (7, 1)
    assert actions(parent)[:2] == [(1, "auto-review", "review"), (5, "todo-guard", "note")]
    assert "You are ending your turn" in parent["actions"][2]["text"]

    (log,) = world.dsh_home.rglob(f"{done.session}/*.zstd")
    log.write_bytes(log.read_bytes()[:-7])
    result = cli("replay", "--json", log)
    assert reports(result)[0]["calls"] == 7
    assert "cut off" in result.stderr
