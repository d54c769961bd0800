"""What the redactor catches of made-up secrets, and how often it fires on recorded runs."""

import gzip
import json
from pathlib import Path
from random import Random

from benchmarks.secret_shapes import SHAPES
from benchmarks.workload import Rows
from dsh_spotter.evidence.secrets import KeyedRedactor
from dsh_spotter.evidence.shell import analyse

SAMPLES = 1000
_REDACTOR = KeyedRedactor(b"benchmark")


def _caught(shape: str) -> int:
    random = Random(shape)
    samples = (SHAPES[shape](random) for _ in range(SAMPLES))
    return sum(not any(secret in _REDACTOR.text(text) for secret in secrets) for text, secrets in samples)


def _doings(command: str) -> object:
    analysis = analyse(command, "/project", "/home/user")
    return analysis.read_only, [run.program for run in analysis.runs], analysis.effects


def measure(data: Path | None) -> Rows:
    caught = {shape: _caught(shape) for shape in SHAPES}
    whole = [shape for shape, count in caught.items() if count == SAMPLES]
    rows = [(f"secret shapes caught in all of {SAMPLES:,} samples", f"{len(whole)} of {len(SHAPES)}", "")]
    rows += [(f"secrets caught: {s}", f"{n} of {SAMPLES:,}", "") for s, n in caught.items() if s not in whole]
    if data is None:
        return rows

    with gzip.open(data / "runs.jsonl.gz", "rt", encoding="utf-8") as file:
        steps = [step for line in file for step in json.loads(line)["steps"] if step["tool"]]
    for part in ("input", "output"):
        changed = sum("REDACTED-" in json.dumps(_REDACTOR.value(step[part])) for step in steps)
        rows.append(
            (
                f"recorded call {part}s redacted",
                f"{changed} of {len(steps):,} ({changed / len(steps):.2%})",
                "",
            )
        )
    commands = {step["input"].get("command", "") for step in steps if step["tool"] == "bash"}
    pairs = [(command, redacted) for command in commands if (redacted := _REDACTOR.text(command)) != command]
    hidden = sum(_doings(command) != _doings(redacted) for command, redacted in pairs)
    return [*rows, ("redacted commands whose programs or effects changed", f"{hidden} of {len(pairs)}", "0")]
