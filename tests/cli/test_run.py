import json
import os
import shutil
import signal

import pytest
from support.verdicts import DENY
from support.world import BIN, ESCALATE, bash, todo_write, wait_for

from dsh_spotter.testing import Reply, call, say


def test_a_healthy_run_hears_nothing_and_costs_nothing(world, model):
    path = str(world.write("app.py", "x = 1\n"))
    script = [
        todo_write("in_progress", "pending"),
        call("read", file_path=path),
        call("edit", file_path=path, old_string="1", new_string="2"),
        bash("python3 app.py && git --version"),
        todo_write("completed", "completed"),
        say("Changed \x1b[31mit."),
    ]
    done = world.run(script, "--strict", task="-", input="\ufeffSet x to 2.\r\n", env={"DSH_HOME": None})
    assert done.stdout == "Changed \x1b[31mit.\n"
    assert (len(model.agent.requests), model.reviewer.requests, model.advisor.requests) == (6, [], [])
    assert model.agent.requests[0].text.startswith("Set x to 2.")
    assert not any(tag in model.agent.requests[-1].text for tag in ("[todo", "[loop", "[auto", "[spotter"))
    assert "step 4\n  bash python3 app.py && git --version\n" in done.stderr
    assert done.stderr.endswith("interventions  none\nsecond model   0 calls, 0 tokens\n")
    assert (world.home.embedded_host / "sessions").is_dir()
    assert not (world.folder / "user/.dsh").exists()
    assert done.session in world.spotter("log").stdout
    assert not world.processes()


def test_json_gives_the_answer_and_the_summary_and_the_environment_is_passed_on(world, model):
    model.agent.play([bash("echo $COLOUR"), todo_write("pending"), say("Done.")])
    flags = ["--json", "--model", "deepseek-official/deepseek-v4-pro", "--dsh", shutil.which("dsh", path=BIN)]
    result = json.loads(world.spotter("run", *flags, "--", "--odd task", env={"COLOUR": "teal"}).stdout)
    assert result == {
        "session": result["session"],
        "answer": "Done.",
        "exitCode": 0,
        "error": None,
        "interventions": {"todo-guard": 1},
        "secondModel": {"calls": 0, "tokens": 0},
        "unfinished": ["open todo: Item 1"],
    }
    assert "teal" in model.agent.requests[1].news
    assert model.agent.requests[0].model == "deepseek-v4-pro"


def test_an_openai_compatible_endpoint_serves_the_agent_and_the_reviewer(world, model):
    world.configure(autoReview={"reviewerModel": "judge:7b"})
    model.reviewer.play([call("glob", pattern="*"), say(DENY)])
    flags = ["--model", "ollama/org/coder:30b", "--base-url", f"{model.url}/v1"]
    done = world.run([bash("true", **ESCALATE), say("Done.")], *flags, env={"DEEPSEEK_API_KEY": None})
    assert done.stdout == "Done.\n"
    assert "Nobody asked for this." in model.agent.requests[1].news
    assert (model.agent.requests[0].model, model.reviewer.requests[1].model) == ("org/coder:30b", "judge:7b")
    assert "function" in model.agent.requests[0].body["tools"][0]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_ends_the_host_and_the_sidecar_and_the_session_resumes(world, model, number):
    model.agent.play(bash("touch started; sleep 100"))
    process = world.start("spotter", "run", "Do the task.", start_new_session=True)
    wait_for((world.workspace / "started").exists)
    os.killpg(process.pid, number)
    _, errors = process.communicate(timeout=60)
    assert process.returncode == 128 + number
    assert "Traceback" not in errors
    assert "sidecar is down" not in errors
    assert not world.processes()
    assert world.run(say("Back."), "--resume", errors.split()[-1]).stdout == "Back.\n"


def test_with_no_key_it_says_what_to_set(world):
    errors = world.run(say("Done."), env={"DEEPSEEK_API_KEY": None}, code=2).stderr
    assert "Set DEEPSEEK_API_KEY" in errors
    assert "spotter demo" in errors


def test_a_failed_turn_or_an_unknown_session_is_exit_1(world):
    assert "bad request" in world.run(Reply("bad request", status=400), code=1).stderr
    errors = world.run(say("Done."), "--resume", "nothing", code=1).stderr
    assert "does not exist; omit --resume" in errors


def test_with_no_sandbox_it_says_so_before_the_first_step(world):
    errors = world.run(say("Done."), *world.without_sandbox()).stderr
    assert errors.index("no working sandbox") < errors.index("step 1")
    assert "bubblewrap" in errors or "sandbox-exec" in errors


def test_a_bridge_that_does_not_mount_runs_no_task(world, model):
    (site := world.folder / "site").mkdir()
    (site / "sitecustomize.py").write_text("import os, sys\nif '-P' in sys.orig_argv: os._exit(7)\n")
    done = world.run(say("Done."), env={"PYTHONPATH": str(site)}, code=1)
    assert "did not mount" in done.stderr
    assert "exited with code 7" in done.stderr
    assert (done.stdout, model.agent.requests) == ("", [])


def test_a_host_outside_the_supported_versions_is_refused(cli, tmp_path):
    (old := tmp_path / "old-dsh").write_text("#!/bin/sh\necho 0.1.5-rc.1\n")
    old.chmod(0o755)
    assert "is dsh 0.1.5-rc.1, and Spotter supports dsh 0.2.x" in cli("run", "x", "--dsh", old, code=2).stderr


def test_an_older_hosts_home_is_refused_and_left_alone(cli, tmp_path):
    (tmp_path / "dsh").mkdir()
    (settings := tmp_path / "dsh/settings.yaml").write_text("advisor: {}")
    assert "Unset DSH_HOME" in cli("run", "x", code=2).stderr
    assert settings.exists()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([" "], "The task is empty"),
        (["x", "--model", "flash"], "PROVIDER/MODEL"),
        (["x", "--base-url", "http://127.0.0.1:1"], "needs --model"),
        (["x", "--model", "a/b", "--base-url", "127.0.0.1:1"], "must start with http"),
        (["x", "--dsh", "/no/such/dsh"], "not a program"),
    ],
)
def test_bad_usage_is_exit_2(cli, arguments, complaint):
    assert complaint in cli("run", *arguments, code=2).stderr


def test_a_supervisor_that_does_not_load_stops_the_run(world):
    world.supervisor("raise ImportError('no module named yaml')", "Broken")
    assert "no module named yaml" in world.run(say("Done."), code=2).stderr
