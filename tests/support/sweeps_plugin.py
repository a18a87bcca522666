"""A user's own data, method and Hydra callback, as `--config-dir` finds them."""

import os
import signal
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from hydra.experimental.callback import Callback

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


class Diary(Callback):
    """Writes a line for each event to the file ``diary``."""

    def _note(self, *words):
        with Path("diary").open("a") as file:
            print(*words, file=file)

    def on_run_start(self, config, **_):
        self._note("run")

    def on_multirun_start(self, config, **_):
        self._note("multirun")

    def on_job_end(self, config, job_return, **_):
        self._note(
            "job", config.fusion._target_.split(".")[-1], config.fusion.get("w_d"), job_return.status.name
        )

    def on_multirun_end(self, config, **_):
        self._note("end")
