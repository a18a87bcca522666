"""A user's own data and method, as `--config-dir` finds them."""

import os
import signal
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from raterfuse import Ratings, Signal
from raterfuse.dataset import Dataset
from raterfuse.fusion.method import PerClip, gold_of


def load(*, root: Path):
    with (root.parent / "reads").open("a") as tally:
        tally.write(".")
    tables = {file.stem: np.loadtxt(file) for file in sorted(root.iterdir())}
    return Dataset(
        name="mine",
        corpus={name: Ratings(table[1:], rate_hz=1, scale=(1, 5)) for name, table in tables.items()},
        truth={name: Signal(table[0], rate_hz=1) for name, table in tables.items()},
        features={name: Signal(table[:2], rate_hz=1) for name, table in tables.items()},
    )


def sources(*, root):
    return [root]


@dataclass(frozen=True, kw_only=True)
class Median(PerClip):
    fault: str = "none"

    def fuse(self, clip):
        if self.fault == "raise":
            raise RuntimeError("a fault of the method")
        if self.fault == "exit":
            raise SystemExit(0)
        if self.fault == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        return gold_of(clip, np.median(clip.values, axis=0))
