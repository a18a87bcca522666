"""Skin conductance level: the slow part of electrodermal activity."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from raterfuse.ratings import Signal
from raterfuse.storage.cache import digest, software_version
from raterfuse.storage.snapshot import snapshot
from raterfuse.timegrid import bridge

_FEWEST_SAMPLES = 16  # NeuroKit2's filter pads each end with 9
_CUTOFF_HZ = 0.05  # NeuroKit2's default


def skin_levels(eda: Mapping[str, Signal], cache: Path | None = None) -> Mapping[str, Signal]:
    """The level of each clip, in microsiemens. A recording that is too short or too slow is left out."""

    def compute() -> dict[str, Signal]:
        return {clip: level for clip, signal in eda.items() if (level := _level(signal)) is not None}

    if cache is None:
        return compute()
    # Importing NeuroKit2 takes longer than a cell of a sweep does.
    key = digest(dict(eda), software_version())
    return snapshot(cache / "skin", key, compute)


def _level(eda: Signal) -> Signal | None:
    # A wristband writes 0 at its start and whenever it is off the skin. Filtered, that would be a slope.
    touching = eda.values[0] > 0
    if touching.sum() < _FEWEST_SAMPLES or eda.rate_hz <= 2 * _CUTOFF_HZ:
        return None
    import neurokit2

    trace = bridge(np.where(touching, eda.values[0], np.nan))
    tonic = neurokit2.eda_phasic(trace, sampling_rate=eda.rate_hz, cutoff=_CUTOFF_HZ)["EDA_Tonic"]
    return replace(eda, values=np.where(touching, tonic, np.nan), names=("scl",))
