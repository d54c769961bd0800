"""Runs the benchmarks and prints one Markdown table."""

import argparse
import os
import platform
import sys
from pathlib import Path

from benchmarks import loops, overhead, redaction, reviews, routing, scaling, team

parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help="the benchmarks to run; all of them by default")
parser.add_argument("--data", type=Path, help="the folder of recorded runs and commands")
arguments = parser.parse_args()

benchmarks = {
    "overhead": overhead.measure,
    "reviews": reviews.measure,
    "scaling": scaling.measure,
    "team": team.measure,
    "redaction": lambda: redaction.measure(arguments.data),
}
if arguments.data:
    benchmarks["routing"] = lambda: routing.measure(arguments.data)
    benchmarks["loops"] = lambda: loops.measure(arguments.data)
else:
    print("Without --data, the figures on recorded runs (routing, loops) are left out.", file=sys.stderr)
if unknown := set(arguments.names) - set(benchmarks):
    parser.error(f"cannot run {', '.join(unknown)}; choose from {', '.join(benchmarks)}")

print(
    f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n"
)
print("| measure | result | target |\n|---|---|---|")
for name in arguments.names or benchmarks:
    for row in benchmarks[name]():
        print(f"| {' | '.join(row)} |", flush=True)
