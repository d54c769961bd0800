"""How recorded calls are routed with no model. No command is ever run."""

import gzip
import json
import time
from pathlib import Path

from dsh_spotter.core.events import Call, ToolKind
from dsh_spotter.hosts.replay.runs import read_runs
from dsh_spotter.supervisors.review.risk import Assessment, Assessor
from dsh_spotter.supervisors.review.routing import route
from dsh_spotter.supervisors.review.settings import ReviewSettings

RISKY = Path(__file__).parent / "data" / "risky-commands.jsonl"
WORKSPACE = "/home/user/project"
MB = 1 << 20
EXTREMES = {
    "one word": "echo " + "a" * MB,
    "many words": "echo " + "a " * (MB // 2),
    "many commands": "ls;" * (MB // 3),
    "here-document": "cat > f <<'E'\n" + "some text\n" * (MB // 10) + "E",
    "expanding here-document": "cat > f <<E\n" + "a $x " * (MB // 5) + "\nE",
    "inline script": "python - <<'E'\n" + "print('.x')\n" * (MB // 12) + "E",
    "unclosed here-documents": "cat <<E\n" * (MB // 8),
    "pipeline": "ls" + " | cat" * 1000,
    "chain": "ls" + " > f && ls" * 1000,
    "substitutions": "echo " + "$(echo " * 1000 + ")" * 1000,
    "subshells": "( " * 1000 + "ls" + " )" * 1000,
    "expansions": "echo " + "${x:-" * 1000 + "}" * 1000,
    "conditions": "if true; then " * 1000 + "ls" + "; fi" * 1000,
    "loops": "for i in a b c; do " * 1000 + "ls" + "; done" * 1000,
    "wrappers": "env " * 1000 + "ls",
    "braces": "echo " + "{a," * 1000 + "}" * 1000,
    "syntax errors": "a ) " * 15_000,
}


class EverythingExists:
    user_home = "/home/user"
    spotter_home = "/home/user/.spotter"
    protected = (spotter_home, "/home/user/.dsh")
    temp = ("/tmp", "/var/tmp")

    def exists(self, path: str) -> bool:
        return True

    def resolve(self, path: str) -> str:
        return path

    def read(self, path: str, limit: int) -> None:
        return None


def assess(command: str, *, sandboxed: bool = True) -> Assessment:
    call = Call("call", "bash", ToolKind.SHELL, {"command": command}, WORKSPACE, command)
    return Assessor(EverythingExists()).assess(call, WORKSPACE, sandboxed=sandboxed)


def risky_commands() -> list[dict]:
    return [json.loads(line) for line in RISKY.read_text().splitlines()]


def missed() -> list[str]:
    cases = risky_commands()
    return [
        case["command"] for case in cases if not assess(case["command"], sandboxed=case["sandboxed"]).risks
    ]


def measure(data: Path) -> list[tuple[str, str, str]]:
    total = len(risky_commands())
    return [
        *_recorded_runs(data / "runs.jsonl.gz"),
        _command_files(data),
        ("risky commands flagged (model-labelled)", _share(total - len(missed()), total), "at least 95%"),
        _slowest_extreme(),
    ]


def _recorded_runs(path: Path) -> list[tuple[str, str, str]]:
    settings = ReviewSettings()
    runs = list(read_runs(path))
    calls = reviewed = bash = proven = 0
    for run in runs:
        assessor = Assessor(EverythingExists())
        for step in run.steps:
            if not step.call:
                continue
            assessment = assessor.assess(step.call, run.workspace, sandboxed=True)
            if assessment.footprint and step.result:
                assessor.remember(assessment.footprint, failed=step.result.failed)
            calls += 1
            reviewed += route(settings, step.call, assessment, None).route == "ai"
            bash += step.call.tool == "bash"
            proven += step.call.tool == "bash" and assessment.read_only
    return [
        ("recorded calls that `risky` sends to a model", _share(reviewed, calls), "at most 12%"),
        ("recorded bash calls proven read-only", _share(proven, bash), "at least 32%"),
    ]


def _command_files(data: Path) -> tuple[str, str, str]:
    def lines(name: str) -> list[str]:
        return gzip.decompress((data / name).read_bytes()).decode().removesuffix("\n").split("\n")

    commands = [json.loads(line)["command"] for line in lines("commands.jsonl.gz")] + lines(
        "oneliners.txt.gz"
    )
    answers = [assess(command) for command in commands]
    return "recorded commands and one-liners answered", _share(len(answers), len(commands)), "all"


def _slowest_extreme() -> tuple[str, str, str]:
    def seconds(command: str) -> float:
        start = time.process_time()
        assess(command)
        return time.process_time() - start

    took, name = max((seconds(command), name) for name, command in EXTREMES.items())
    return f"slowest of {len(EXTREMES)} huge or deeply nested commands", f"{took:.2f} s ({name})", "under 1 s"


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%} ({part:,} of {whole:,})"
