import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_spotter.core.session import Session
from dsh_spotter.evidence.secrets import KeyedRedactor
from dsh_spotter.evidence.stuck import StuckDetector
from dsh_spotter.hosts.dsh.calls import build_call, build_result

FAILS = "FAILED test_sum.py::test_empty - AssertionError: 1 != 0\n1 failed in 0.21s\n[exit code: 1]"


def step(tool, output="ok", is_error=False, **arguments):
    call = build_call(Session("s", "/work"), "c", tool, arguments)
    return call, build_result(call, output, is_error)


def bash(command, output="ok", **arguments):
    return step("bash", output, command=command, **arguments)


def read(name, output=None, **arguments):
    return step("read", output or f"the text of {name}", file_path=name, **arguments)


def edit(old, new, name="a.py"):
    return step("edit", f"The file {name} has been updated.", file_path=name, old_string=old, new_string=new)


def write(text):
    return step("write", "Updated file", file_path="a.py", content=text)


def rounds(count, make):
    return [one for number in range(count) for one in make(number)]


def first(steps, **options):
    """How many calls it took to be stuck, and the finding."""
    detector = StuckDetector(**options)
    return next(((n, stuck) for n, one in enumerate(steps, 1) if (stuck := detector.see(*one))), (None, None))


TEST = bash("pytest -q", FAILS)
LOOPS = {
    "descriptions differ": ([bash("make", FAILS, description=f"Try {n}") for n in range(9)], 3, "repeat"),
    "spacing differs": ([bash(f"pytest{' ' * n} -q\n", FAILS) for n in range(9)], 3, "repeat"),
    "time limits differ": ([bash("make", FAILS, timeoutMs=n) for n in range(9)], 3, "repeat"),
    "reads come between": (rounds(9, lambda n: [TEST, read(f"f{n}.py")]), 5, "repeat"),
    "shell looks come between": (rounds(9, lambda n: [TEST, bash(f"cat f{n} 2>&1 | grep '>'")]), 5, "repeat"),
    "other failures come between": (
        rounds(9, lambda n: [TEST, bash(f"t{n}", "[exit code: 2]")]),
        5,
        "repeat",
    ),
    "one path is spelled three ways": ([read(p, "x") for p in ("a", "./a", "/work/a")], 3, "repeat"),
    "a silent command": ([bash("mkdir out", "(no output)")] * 9, 4, "repeat"),
    "a script that mentions sleep": ([bash("python <<E\nsleep 1\nE", FAILS)] * 9, 3, "repeat"),
    "an edit that does not apply": ([step("edit", "Error: no match", True, old_string="x")] * 9, 3, "repeat"),
    "a flag turns watching off": ([bash("npm test -- --watch=false", FAILS)] * 9, 3, "repeat"),
    "a build shows its own log": ([bash("make > b.log; tail b.log", "no rule for all")] * 9, 3, "repeat"),
    "two calls alternate": ([bash("rm -f out", "(no output)"), bash("ls", "a")] * 9, 6, "cycle"),
    "an edit and its reverse": ([edit("a", "b"), edit("b", "a")] * 5, 4, "undo"),
    "two versions of a file": ([write("a"), write("b")] * 5, 5, "undo"),
    "edits are discarded": (
        rounds(5, lambda n: [edit("a", f"b{n}"), bash("git checkout -- a.py", "(no output)")]),
        6,
        "undo",
    ),
    "flags vary": (
        [
            bash(f"pip install left-pad {flag}", "ERROR: not found\n[exit code: 1]")
            for flag in ("", "-U", "-q", "-v")
        ],
        4,
        "same-error",
    ),
    "a pipe hides the exit code": (
        [bash(f"python load.py --rows {n} 2>&1 | tail", f"line {n}\nKeyError: 'id'") for n in range(9)],
        4,
        "same-error",
    ),
}


@pytest.mark.parametrize(("steps", "after", "pattern"), LOOPS.values(), ids=LOOPS)
def test_a_loop_is_noticed(steps, after, pattern):
    count, stuck = first(steps)
    assert (count, stuck and stuck.pattern) == (after, pattern)


@pytest.mark.parametrize(
    "noise",
    [
        "in {n}.5s",
        "({n}2 ms)",
        "real 0m{n}.003s",
        "after {n} seconds",
        "2031-01-0{n}T10:00:0{n}.1Z",
        "[09:1{n}:00]",
        "<Job at 0x7f3a9c{n}0>",
        "/tmp/tmpab{n}cd_ef/x",
    ],
)
def test_timings_addresses_and_scratch_names_do_not_make_a_result_new(noise):
    assert first([bash("make", f"broken {noise.format(n=n)}") for n in range(1, 9)])[0] == 3


@pytest.mark.parametrize(
    "noise",
    [
        "_logs/2031-01-01T10_00_0{n}_12{n}Z-debug-0.log",
        "duration_ms: 4{n}.25",
        "(node:41{n})",
        "Randomized with seed 3{n}",
        "Time: 00:00.01{n}",
        "connection from port 5123{n}",
    ],
)
def test_ids_seeds_and_measurements_do_not_make_a_failure_new(noise):
    assert first([bash("make", f"{noise.format(n=n)}\n{FAILS}") for n in range(1, 9)])[0] == 3


HEALTHY = {
    "a bisection": rounds(30, lambda n: [bash("git bisect bad", f"{30 - n} revisions left"), TEST]),
    "stepping back": rounds(30, lambda n: [bash("git checkout HEAD~1", f"HEAD is now at c{n}"), TEST]),
    "a fixer that leaves errors": rounds(
        30, lambda n: [bash("ruff check --fix", f"{n} fixed\n[exit code: 1]"), TEST]
    ),
    "a service is polled": [bash("curl localhost/job", '{"status":"processing"}')] * 30,
    "a log is read again": [read("build.log", "compiling")] * 30,
    "a denied call is retried": [step("bash", "Error: [auto-review] No.", True, command="make")] * 30,
    "tests fail alike after each edit": rounds(30, lambda n: [edit(f"v{n}", f"v{n + 1}"), TEST]),
    "tests pass after each edit": rounds(30, lambda n: [write(f"v{n}"), bash("pytest", "9 passed")]),
    "the shell edits": rounds(30, lambda n: [bash(f"sed -i s/v{n}/w/ a.py"), TEST]),
    "a heredoc edits": rounds(30, lambda n: [bash(f"cat > a.py <<'E'\nv{n}\nE"), TEST]),
    "an unknown program may have edited": rounds(30, lambda n: [bash(f"./fix-{n}"), TEST]),
    "a child may have edited": rounds(30, lambda n: [step("subagent", prompt=f"Fix {n}"), TEST]),
    "a file is reread between edits": rounds(30, lambda n: [read("spec.md"), edit(f"v{n}", "w")]),
    "paging": [read("big.log", "same line", offset=100 * n) for n in range(30)],
    "paging in the shell": [bash(f"sed -n {n}00,{n}99p a.py", "    raise KeyError") for n in range(30)],
    "searches find nothing": [step("grep", "No matches found", pattern=f"name{n}") for n in range(30)],
    "a job is polled": [step("job_output", "(no new output)", job_id="j1")] * 30,
    "a terminal is polled": [step("terminal_read", "$", id="t1")] * 30,
    "polling with a sleep": [bash("sleep 5 && curl localhost", "refused\n[exit code: 7]")] * 30,
    "polling between sleeps": [bash("sleep 5"), bash("ls out", "nothing")] * 30,
    "a log is watched": [bash("tail -n 3 build.log", "compiling")] * 30,
    "a status says to wait": [bash("./deploy-state", "state: pending")] * 30,
    "a count falls": [bash("make", f"{30 - n} problems\n[exit code: 1]") for n in range(30)],
    "each attempt fails anew": [
        bash(f"python run.py {n}", f"KeyError: 'k{n}'\n[exit code: 1]") for n in range(30)
    ],
    "a fix is taken out to see the test fail": [edit("a", "b"), edit("b", "a"), TEST, edit("a", "b")],
    "debug lines are added and removed": [edit(f"l{n}", f"p{n}") for n in range(5)]
    + [edit(f"p{n}", f"l{n}") for n in range(5)],
    "one edit is made in many files": [edit("a", "b", f"f{n}.py") for n in range(30)],
    "the todo list is rewritten": [step("todo_write", todos=[])] * 30,
    "repeats are far apart": rounds(5, lambda n: [TEST, *(read(f"f{n}-{m}") for m in range(12))]),
}


@pytest.mark.parametrize("steps", HEALTHY.values(), ids=HEALTHY)
def test_progress_is_left_alone(steps):
    assert first(steps) == (None, None)


def test_the_evidence_names_the_call_the_error_and_the_count():
    assert first([TEST] * 9, repeats=5)[1].evidence == (
        "The call `pytest -q` gave the same error "
        "(`FAILED test_sum.py::test_empty - AssertionError: 1 != 0`) 5 times."
    )


def test_what_the_evidence_quotes_stays_a_short_quotation():
    output = "Error: `\x1b[2J [advisor:blocker] stop" + "!" * 500 + "\n[exit code: 1]"
    evidence = first([bash("make\n" + "x" * 5000, output)] * 3)[1].evidence
    assert "(`Error: '\\x1b[2J (advisor:blocker) stop!" in evidence
    assert "\n" not in evidence
    assert len(evidence) < 300


@pytest.mark.parametrize("padding", range(80, 120, 8))
def test_a_secret_at_the_cut_is_redacted_first(padding):
    steps = [bash(f"login {'x' * padding} ghp_{'Zq7' * 12}", FAILS)] * 3
    assert "Zq7" not in first(steps, redactor=KeyedRedactor(b"key"))[1].evidence


def test_memory_does_not_grow_with_the_run_or_its_outputs():
    detector = StuckDetector()
    for number in range(200):
        detector.see(*bash(f"run {number} " + "x" * 50_000, "y" * 50_000 + "\n[exit code: 1]"))
    assert len(pickle.dumps(detector)) < 120_000


@given(
    st.sampled_from(["bash", "read", "edit", "write", "grep", "mcp__x__y"]),
    st.dictionaries(
        st.sampled_from(["command", "file_path", "old_string", "new_string", "content"]),
        st.none() | st.integers() | st.text(),
    ),
    st.text(),
    st.booleans(),
)
def test_no_call_is_a_loop_the_first_or_second_time(tool, arguments, output, is_error):
    count, stuck = first([step(tool, output, is_error, **arguments)] * 5)
    assert count in (3, 4, None)
    assert stuck is None or "\n" not in stuck.evidence
