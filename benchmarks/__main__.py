"""Print the benchmarks as Markdown tables. The exit status is 1 if a target is missed."""

import argparse
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Row

AREAS = sorted(file.stem.removeprefix("bench_") for file in Path(__file__).parent.glob("bench_*.py"))


def line(row: Row) -> str:
    limits = [(row.at_least, "at least"), (row.at_most, "at most")]
    target = ", ".join(f"{words} {limit:g}" for limit, words in limits if limit is not None)
    value = f"{row.value:.0f}" if abs(row.value) >= 100 else f"{row.value:.3g}"
    return f"| {row.what} | {value} {row.unit} | {target}{': **missed**' * row.missed} | {row.detail} |"


def measure(area: str) -> bool:
    print(f"\n### {area}\n\n| Measurement | Result | Target | Detail |\n|---|---|---|---|", flush=True)
    missed = False
    for row in import_module(f"benchmarks.bench_{area}").rows():
        print(line(row), flush=True)
        missed |= row.missed
    return missed


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("areas", nargs="*", help=f"any of {', '.join(AREAS)}; all by default")
    areas = parser.parse_args().areas or AREAS
    if strangers := set(areas) - set(AREAS):
        parser.error(f"no such area: {', '.join(sorted(strangers))}")
    if len(areas) == 1:
        return int(measure(areas[0]))
    # A process each, so that one area's imports and memory do not weigh on the next.
    return max(subprocess.call([sys.executable, "-m", "benchmarks", area]) != 0 for area in areas)


sys.exit(main())
