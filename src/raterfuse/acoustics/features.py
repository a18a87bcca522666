"""Where a model's input comes from: the choices of the config group ``features``."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from raterfuse.acoustics.smile import SHORTEST_S
from raterfuse.dataset import Dataset
from raterfuse.errors import require
from raterfuse.ratings import Signal
from raterfuse.settings import Settings
from raterfuse.standardize import Scale
from raterfuse.storage.cache import digest
from raterfuse.timegrid import onto

_LONGEST_S, _SHORTEST_HOP_S = 60, 0.01  # openSMILE's own frames are 10 ms apart


@dataclass(frozen=True, kw_only=True)
class Features(Settings, ABC):
    @abstractmethod
    def extract(self, dataset: Dataset, cache: Path) -> Mapping[str, Signal]:
        """The features of each clip that has any."""


@dataclass(frozen=True, kw_only=True)
class EGeMAPS(Features):
    """openSMILE's 88 eGeMAPS functionals of short windows, averaged onto the ratings' clock."""

    window_s: float = 0.6
    hop_s: float = 0.5
    threads: int | None = None  # None: one for each core that the process may use

    def validate(self) -> None:
        require(
            SHORTEST_S <= self.window_s <= _LONGEST_S,
            f"features.window_s is {self.window_s:g}; give {SHORTEST_S} to {_LONGEST_S} seconds.",
        )
        require(
            _SHORTEST_HOP_S <= self.hop_s <= _LONGEST_S,
            f"features.hop_s is {self.hop_s:g}; give {_SHORTEST_HOP_S} to {_LONGEST_S} seconds.",
        )
        require(self.threads is None or self.threads >= 1, "features.threads must be at least 1, or null.")

    def extract(self, dataset: Dataset, cache: Path) -> Mapping[str, Signal]:
        files = {clip: dataset.audio[clip] for clip in dataset.corpus if clip in dataset.audio}
        require(
            files,
            f"{dataset.name} has no audio to take features from. Put a recording or a table of features "
            "beside each clip's ratings, or use evaluation=held_out, which needs only ratings.",
        )
        from raterfuse.acoustics.extraction import egemaps

        found = {}
        threads = self.threads or _cores()
        for name, signal in egemaps(files, self.window_s, self.hop_s, threads, cache / "egemaps"):
            clip = dataset.corpus[name]
            found[name] = replace(
                signal, values=onto(signal, clip), rate_hz=clip.rate_hz, start_s=clip.start_s
            )
        return {name: found[name] for name in files}


@dataclass(frozen=True, kw_only=True)
class Auto(EGeMAPS):
    """The features that came with the data, if any did; otherwise eGeMAPS."""

    def extract(self, dataset: Dataset, cache: Path) -> Mapping[str, Signal]:
        own = {clip: dataset.features[clip] for clip in dataset.corpus if clip in dataset.features}
        return own or super().extract(dataset, cache)


@dataclass(frozen=True, kw_only=True)
class Shuffled(Auto):
    """A control: each clip's features in random order. What a model scores on them is chance.

    A clip's mean and spread survive shuffling and would predict its level, so they are removed too.
    Nothing moves between clips, which keeps the test clips out of the training.
    """

    seed: int = 0

    def extract(self, dataset: Dataset, cache: Path) -> Mapping[str, Signal]:
        return {clip: self._shuffle(clip, signal) for clip, signal in super().extract(dataset, cache).items()}

    def _shuffle(self, clip: str, signal: Signal) -> Signal:
        measured = np.flatnonzero(~np.isnan(signal.values).all(axis=0))  # gaps stay where they are
        order = np.random.default_rng(int(digest(self.seed, clip), 16)).permutation(measured)
        values = signal.values.copy()
        values[:, measured] = Scale.of(values.T).apply(values.T[order]).T
        return replace(signal, values=values)


@dataclass(frozen=True, kw_only=True)
class Time(Features):
    """A control: elapsed time as the only feature. What a model scores on it owes nothing to the sound."""

    def extract(self, dataset: Dataset, cache: Path) -> Mapping[str, Signal]:
        return {
            name: Signal(clip.times, rate_hz=clip.rate_hz, start_s=clip.start_s, names=("elapsed_s",))
            for name, clip in dataset.corpus.items()
        }


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
