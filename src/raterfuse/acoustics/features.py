"""Where a model's input comes from: the choices of the config group ``features``."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from raterfuse.acoustics.encoder import CHUNK_S, open_encoder
from raterfuse.acoustics.extraction import extract_files
from raterfuse.acoustics.smile import SHORTEST_S, open_smile
from raterfuse.dataset import Dataset
from raterfuse.errors import require
from raterfuse.messages import some
from raterfuse.ratings import Signal
from raterfuse.settings import Settings
from raterfuse.standardize import Scale
from raterfuse.storage.cache import digest
from raterfuse.timegrid import onto

_LONGEST_S, _SHORTEST_HOP_S = 60, 0.01  # openSMILE's own frames are 10 ms apart
_ENCODER_THREADS = 4  # by default, since each holds the states of a chunk


@dataclass(frozen=True, kw_only=True)
class Features(Settings, ABC):
    @abstractmethod
    def extract(self, dataset: Dataset, cache: Path) -> Mapping[str, Signal]:
        """The features of each clip that has any."""

    def recipe(self, dataset: Dataset) -> dict[str, Any]:
        """What a stored model records of its input: a `name` for people, and the `kind` and its `settings`.

        The kind ``tables`` means that new clips must come as tables with the same columns.
        """
        return {"name": type(self).__name__, "kind": "tables"}


@dataclass(frozen=True, kw_only=True)
class FromAudio(Features):
    """Features of the sound, one row for each hop, averaged onto the ratings' clock."""

    hop_s: float = 0.5
    threads: int | None = None  # None: one for each core that the process may use

    def validate(self) -> None:
        require(
            _SHORTEST_HOP_S <= self.hop_s <= _LONGEST_S,
            f"features.hop_s is {self.hop_s:g}; give {_SHORTEST_HOP_S} to {_LONGEST_S} seconds.",
        )
        require(self.threads is None or self.threads >= 1, "features.threads must be at least 1, or null.")

    @abstractmethod
    def of_files(self, files: Mapping[str, Path], cache: Path | None) -> Iterator[tuple[str, Signal]]:
        """Each recording's features, with a sample for each hop."""

    def extract(self, dataset: Dataset, cache: Path) -> Mapping[str, Signal]:
        files = {clip: dataset.audio[clip] for clip in dataset.corpus if clip in dataset.audio}
        require(
            files,
            f"{dataset.name} has no audio to take features from. Put a recording or a table of features "
            "beside each clip's ratings, or use evaluation=held_out, which needs only ratings.",
        )
        found = {}
        for name, signal in self.of_files(files, cache):
            clip = dataset.corpus[name]
            found[name] = replace(
                signal, values=onto(signal, clip), rate_hz=clip.rate_hz, start_s=clip.start_s
            )
        return {name: found[name] for name in files}


@dataclass(frozen=True, kw_only=True)
class EGeMAPS(FromAudio):
    """openSMILE's 88 eGeMAPS functionals of a short window around each hop."""

    window_s: float = 0.6

    def validate(self) -> None:
        super().validate()
        require(
            SHORTEST_S <= self.window_s <= _LONGEST_S,
            f"features.window_s is {self.window_s:g}; give {SHORTEST_S} to {_LONGEST_S} seconds.",
        )

    def recipe(self, dataset: Dataset) -> dict[str, Any]:
        settings = {"window_s": self.window_s, "hop_s": self.hop_s}
        return {"name": "eGeMAPS", "kind": "egemaps", "settings": settings}

    def of_files(self, files: Mapping[str, Path], cache: Path | None) -> Iterator[tuple[str, Signal]]:
        threads = self.threads or _cores()
        return extract_files(
            files,
            partial(open_smile, self.window_s, self.hop_s, threads),
            name="eGeMAPS",
            depends_on=(version("opensmile"), self.window_s),
            hop_s=self.hop_s,
            threads=threads,
            cache=cache and cache / "egemaps",
        )


@dataclass(frozen=True, kw_only=True)
class Encoder(FromAudio):
    """The states of a pretrained speech encoder that Hugging Face's `transformers` loads, averaged by hop."""

    name: str  # on the hub, or a folder
    revision: str = "main"  # on the hub; a commit's hash pins the weights
    layer: int = -1  # 0 is the input of the first transformer layer, and -1 the last output

    @property
    def label(self) -> str:
        return Path(self._source).name

    @property
    def _source(self) -> str:
        folder = Path(self.name).expanduser()
        return str(folder.resolve()) if folder.is_dir() else self.name

    def validate(self) -> None:
        super().validate()
        require(self.name, "features.name is empty; give an encoder's name on the hub, or its folder.")
        require(self.hop_s <= CHUNK_S, f"features.hop_s is {self.hop_s:g}; give at most {CHUNK_S} seconds.")
        require(
            find_spec("transformers"),
            "Pretrained encoders need an extra. In raterfuse's clone, run: pip install '.[encoders]'",
        )

    def recipe(self, dataset: Dataset) -> dict[str, Any]:
        settings = {"name": self._source, "revision": self.revision, "layer": self.layer, "hop_s": self.hop_s}
        return {"name": self.label, "kind": "encoder", "settings": settings}

    def of_files(self, files: Mapping[str, Path], cache: Path | None) -> Iterator[tuple[str, Signal]]:
        own_files = sorted(filter(Path.is_file, Path(self._source).glob("*")))
        weights = own_files or (self.name, self.revision)
        return extract_files(
            files,
            partial(open_encoder, self._source, self.revision, self.layer, self.hop_s),
            name=self.label,
            depends_on=(version("transformers"), version("torch"), weights, self.layer),
            hop_s=self.hop_s,
            threads=self.threads or min(_cores(), _ENCODER_THREADS),
            cache=cache and cache / "encoder",
        )


@dataclass(frozen=True, kw_only=True)
class Whisper(Encoder):
    """The encoder of Whisper (Radford et al. 2023)."""

    name: str = "openai/whisper-base"


@dataclass(frozen=True, kw_only=True)
class Wav2Vec2(Encoder):
    """wav2vec 2.0 (Baevski et al. 2020), at its middle layer: the last ones were tuned to spell words."""

    name: str = "facebook/wav2vec2-base-960h"
    layer: int = 6


@dataclass(frozen=True, kw_only=True)
class Auto(EGeMAPS):
    """The features that came with the data, if any did; otherwise eGeMAPS."""

    def recipe(self, dataset: Dataset) -> dict[str, Any]:
        if not dataset.features:
            return super().recipe(dataset)
        folder = dataset.settings.get("features")
        clock = {key: value for key, value in dataset.settings.items() if key.startswith("signal_")}
        return {"name": Path(folder).name if folder else "own tables", "kind": "tables", "settings": clock}

    def extract(self, dataset: Dataset, cache: Path) -> Mapping[str, Signal]:
        if not dataset.features and not dataset.settings.get("features"):
            return super().extract(dataset, cache)
        own = {clip: dataset.features[clip] for clip in dataset.corpus if clip in dataset.features}
        require(
            own,
            f"The data's features belong to none of the clips {some(dataset.corpus, 3)}. "
            "Name them like the clips, or use features=egemaps.",
        )
        return own


@dataclass(frozen=True, kw_only=True)
class Shuffled(Auto):
    """A control: each clip's features in random order. What a model scores on them is chance.

    A clip's mean and spread survive shuffling and would predict its level, so they are removed too.
    Nothing moves between clips, which keeps the test clips out of the training.
    """

    seed: int = 0

    def recipe(self, dataset: Dataset) -> dict[str, Any]:
        return {"name": f"shuffled {super().recipe(dataset)['name']}", "kind": "control"}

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

    def recipe(self, dataset: Dataset) -> dict[str, Any]:
        return {"name": "elapsed time", "kind": "control"}

    def extract(self, dataset: Dataset, cache: Path) -> Mapping[str, Signal]:
        return {
            name: Signal(clip.times, rate_hz=clip.rate_hz, start_s=clip.start_s, names=("elapsed_s",))
            for name, clip in dataset.corpus.items()
        }


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
