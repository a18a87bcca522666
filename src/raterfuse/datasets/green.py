"""The green-intensity tasks of Booth, Mundnich and Narayanan: ten people followed a known trace."""

from pathlib import Path
from typing import Literal

import numpy as np

from raterfuse.dataset import Dataset
from raterfuse.errors import InputError, require
from raterfuse.ratings import Array, Ratings, Signal
from raterfuse.timegrid import hold

SOURCE_HZ = 10.0
RATERS = tuple(f"ann{number}" for number in range(1, 11))
FOLDER = Path("data/green")  # where `raterfuse download` puts the files
SOURCE = (
    "https://raw.githubusercontent.com/brandon-m-booth/2016_continuous_annotations/"
    "d2110a0872e8c0f99ed6a3bb08f580b38db3c7bd/"
)
CHECKSUMS = Path(__file__).with_suffix(".sha256")


def files(task: str) -> dict[str, str]:
    """The paths, below the source's root, of the truth, the intensity and each rater's trace."""
    folder = f"annotation_tasks/Task{task}/AnnotationData"
    return {
        "truth": f"{folder}/objective_truth/Task{task}_normalized_10hz.csv",
        "intensity": f"{folder}/features_10hz/Task{task}_intensity.csv",
        **{rater: f"{folder}/annotations_10hz/Task{task}_{rater}.csv" for rater in RATERS},
    }


def load(*, root: Path = FOLDER, task: Literal["A", "B"] = "A", rate_hz: float = 1.0) -> Dataset:
    """One task as a corpus of one clip. Ratings, truth and intensity are all binned in the same way."""
    require(0.1 <= rate_hz <= SOURCE_HZ, f"data.rate_hz is {rate_hz:g}; give 0.1 to {SOURCE_HZ:g} for green.")
    logs = {name: _read(root / path) for name, path in files(task).items()}
    samples = int(_end_s(logs["truth"]) * rate_hz + 1e-6)
    binned = {
        name: hold(log[0], log[1], _end_s(log), rate_hz=rate_hz, start_s=0.0, samples=samples)
        for name, log in logs.items()
    }
    clip, values = f"Task{task}", np.array([binned[rater] for rater in RATERS])
    account = f"Read green task {task}: {len(RATERS)} raters, {samples / rate_hz:g} s at {rate_hz:g} Hz."
    if (extra_s := max(map(_end_s, logs.values())) - samples / rate_hz) > 0.5 / SOURCE_HZ:
        account += f" Up to {extra_s:.1f} s of ratings after the truth's last whole sample are left out."
    return Dataset(
        name=f"green {task}",
        corpus={clip: Ratings(values, raters=RATERS, rate_hz=rate_hz, scale=(0, 1))},
        truth={clip: Signal(binned["truth"], names=("truth",), rate_hz=rate_hz)},
        features={clip: Signal(binned["intensity"], names=("intensity",), rate_hz=rate_hz)},
        account=(account,),
    )


def _read(path: Path) -> Array:
    """Times and values, as two rows."""
    remedy = "Fetch the green data with `raterfuse download`, or point data.root at its folder."
    require(path.is_file(), f"{path} does not exist. {remedy}")
    try:
        log = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(0, 1), ndmin=2).T
    except ValueError as error:
        raise InputError(f"{path} is damaged ({error}). {remedy}") from None
    require(log.size and (np.diff(log[0]) > 0).all(), f"{path} is empty or out of order. {remedy}")
    return log


def _end_s(log: Array) -> float:
    return float(log[0, -1]) + 1 / SOURCE_HZ
