"""Timing and memory helpers. A benchmark module has ``rows()``, which yields `Row` objects."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

VERBIO_CLIPS, TRAINING_CLIPS, CLIP_S = 339, 203, 238
RELEASE = "f23392a"  # version 0.1.0
RATERFUSE = (str(Path(sys.executable).with_name("raterfuse")),)
# A child's peak memory starts from its parent's, so the parent is this small program and not the benchmark.
_METER = """
import os, sys, time
start = time.perf_counter()
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
_, status, usage = os.wait4(child, 0)
print(status, time.perf_counter() - start, usage.ru_maxrss)
"""


@dataclass(frozen=True)
class Row:
    what: str
    value: float
    unit: str  # "x" for a ratio
    detail: str = ""  # the figures behind a ratio, or the peak memory
    at_most: float | None = None
    at_least: float | None = None

    @property
    def missed(self) -> bool:
        over = self.at_most is not None and not self.value <= self.at_most
        return over or (self.at_least is not None and not self.value >= self.at_least)


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float  # of the largest process


def best_of(work: Callable[[], object], repeats: int = 5) -> float:
    """The shortest wall time of `work`, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def command(arguments: Sequence[str | Path], cwd: Path | None = None) -> Cost:
    """Run a program to its end, and measure it."""
    with tempfile.TemporaryFile("w+") as output:
        meter = [sys.executable, "-S", "-c", _METER, *arguments]
        figures = subprocess.check_output(meter, cwd=cwd, stderr=output)
        status, seconds, peak = map(float, figures.split())
        if status:
            output.seek(0)
            raise RuntimeError(f"{arguments} failed:\n{output.read()[-2000:]}")
    return Cost(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10))


def python(code: str) -> Cost:
    """Run Python code in a process of its own, and measure it."""
    return command([sys.executable, "-c", code])


@contextmanager
def released() -> Iterator[tuple[str, ...]]:
    """The command that runs version 0.1.0, taken from this clone's history, to time it in the same run."""
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=Path(__file__).parents[1])
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        subprocess.run([sys.executable, "-m", "compileall", "-q", f"{folder}/src"], check=True)
        yield ("env", f"PYTHONPATH={folder}/src", *RATERFUSE)


def real_data() -> Path | None:
    """The folder of real ratings that RATERFUSE_DATA names. Rows that need it are left out without it."""
    folder = os.environ.get("RATERFUSE_DATA")
    return Path(folder).resolve() if folder else None
