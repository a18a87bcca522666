"""Timing and memory helpers. A benchmark module has ``rows()``, which yields `Row` objects."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

VERBIO_CLIPS, TRAINING_CLIPS, CLIP_S = 339, 203, 238
RATERFUSE = (str(Path(sys.executable).with_name("raterfuse")),)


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
        start = time.perf_counter()
        process = subprocess.Popen(arguments, cwd=cwd, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            output.seek(0)
            raise RuntimeError(f"{arguments} failed:\n{output.read()[-2000:]}")
    return Cost(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def python(code: str) -> Cost:
    """Run Python code in a process of its own, and measure it."""
    return command([sys.executable, "-c", code])


def real_data() -> Path | None:
    """The folder of real ratings that RATERFUSE_DATA names. Rows that need it are left out without it."""
    folder = os.environ.get("RATERFUSE_DATA")
    return Path(folder).resolve() if folder else None
