import pytest

from dsh_spotter.core.events import Result, ToolKind
from dsh_spotter.hosts.replay.runs import parse_run, read_runs
from dsh_spotter.hosts.replay.workspace import infer_workspace


def steps(*stored):
    return parse_run({"id": "r", "steps": list(stored)}).steps


def test_tools_take_dshs_names():
    named = steps(*({"tool": "other", "raw_tool": name} for name in ("TodoWrite", "TaskOutput", "mcp__a__b")))
    assert [(step.call.tool, step.call.kind) for step in named] == [
        ("todo_write", ToolKind.TODO),
        ("job_output", ToolKind.COORDINATE),
        ("mcp__a__b", ToolKind.OTHER),
    ]


@pytest.mark.parametrize(
    ("stored", "result"),
    [
        ({"tool": "bash", "output": "x", "is_error": True, "exit_code": 2}, Result("x", False, 2)),
        ({"tool": "bash", "output": "x", "is_error": True}, Result("x", True)),
        ({"tool": "read", "output": "Error: gone"}, Result("Error: gone", True)),
        ({"tool": "read", "output": "Error: text", "is_error": False}, Result("Error: text")),
        ({"tool": "bash", "output": "", "output_sha1": None}, None),
    ],
)
def test_results_mean_what_they_would_in_dsh(stored, result):
    assert steps(stored)[0].result == result


def test_outputs_cut_to_the_same_text_are_the_same_only_if_their_digests_are():
    a, b, c = steps(*({"tool": "bash", "output": "head … tail", "output_sha1": digest} for digest in "121"))
    assert a.result == c.result != b.result


@pytest.mark.parametrize(
    ("mentions", "workspace"),
    [
        (["ls", "sed -n '/a/,/b /p' x"], "/workspace"),
        (["cd /app && make", "cat /etc/hosts /tmp/x", "ls /app/out/bin"], "/app"),
        (["/srv/shop/api/a.py", "/srv/shop/web/b.js"], "/srv/shop"),
        (["/home/me/shop/src/a.py"], "/home/me/shop"),
        (["/home/me/shop/crates/db/a.rs", "ls crates/"], "/home/me/shop"),
        (["cat <<E\n/usage/of/this\nE"], "/workspace"),
    ],
)
def test_the_workspace_is_inferred_from_the_paths_named(mentions, workspace):
    assert infer_workspace(mentions) == workspace


def test_a_file_that_must_be_whole_is_refused_at_its_damaged_line(tmp_path):
    (path := tmp_path / "runs.jsonl").write_text('{"id": "a", "steps": []}\n{"id": "b"}\n')
    with pytest.raises(ValueError, match=r"runs\.jsonl:2: not a run \(steps"):
        list(read_runs(path))
