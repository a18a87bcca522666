"""A sweep reads each data set and extracts its features once. Its jobs find both in the cache."""

import json
import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from raterfuse.app.config.instantiate import arguments, build
from raterfuse.app.config.own_code import own_code
from raterfuse.dataset import Dataset
from raterfuse.errors import InputError, require
from raterfuse.settings import checked
from raterfuse.storage.cache import digest, software_version
from raterfuse.storage.snapshot import snapshot


@dataclass(frozen=True, kw_only=True)
class Input:
    """Where a job finds its data, and what they are."""

    folder: Path
    ratings_hash: str  # of all but the features
    features_hash: str | None
    file_key: str  # also of what changes no number, such as where the recordings are
    feature_recipe: Mapping[str, Any]  # how a saved model gets its features from a new recording
    account: tuple[str, ...]
    own_features: bool  # whether the data came with features

    @property
    def key(self) -> str:
        return digest(self.ratings_hash, self.features_hash)

    def load(self) -> Dataset:
        return _load(self.folder, self.file_key)


@dataclass
class Reader:
    """Reads each data set once, and prints its reading summary unless `quiet`."""

    quiet: bool = False
    _datasets: dict[str, Dataset] = field(default_factory=dict)
    _inputs: dict[str, Input] = field(default_factory=dict)

    def dataset(self, data: Mapping[str, Any], cache: Path) -> Dataset:
        key = json.dumps([data, str(cache)])
        if key not in self._datasets:
            self._datasets[key] = _read(data, cache)
            for line in () if self.quiet else self._datasets[key].account:
                print(line, file=sys.stderr)
        return self._datasets[key]

    def input(self, data: Mapping[str, Any], features: Mapping[str, Any] | None, cache: Path) -> Input:
        key = json.dumps([data, features, str(cache)])
        if key not in self._inputs:
            dataset = self.dataset(data, cache)
            source = build("features", features) if features else None
            signals = source.extract(dataset, cache) if source else {}
            bare = replace(dataset, audio={}, features={}, account=(), settings={})
            ratings_hash = digest(replace(bare, name="", recordings={}))
            features_hash = digest(dict(signals)) if source else None
            recordings = {clip: str(path.absolute()) for clip, path in dataset.recordings.items()}
            found = Input(
                folder=cache / "inputs",
                ratings_hash=ratings_hash,
                features_hash=features_hash,
                file_key=digest(ratings_hash, features_hash, dataset.name, recordings, software_version()),
                feature_recipe=source.recipe(dataset) if source else {},
                account=dataset.account,
                own_features=bool(dataset.features),
            )
            snapshot(found.folder, found.file_key, lambda: replace(bare, features=signals))
            self._inputs[key] = found
        return self._inputs[key]


@lru_cache(maxsize=1)  # a worker's next job mostly has the same data
def _load(folder: Path, key: str) -> Dataset:
    def gone() -> Dataset:
        raise InputError(f"{folder} was emptied during the run, or this machine does not share it.")

    return snapshot(folder, key, gone)


def _read(data: Mapping[str, Any], cache: Path) -> Dataset:
    loader, given = arguments("data", data, cache)
    settings = checked(loader, given, "data.")

    def load() -> Dataset:
        dataset = loader(**settings)
        require(isinstance(dataset, Dataset), f"{data['_target_']} must return a raterfuse.dataset.Dataset.")
        return dataset

    # Only a loader that lists the files it depends on can be skipped safely.
    sources = getattr(sys.modules[loader.__module__], "sources", None)
    if sources is None:
        return load()
    code = software_version(), own_code(dict(data))
    return snapshot(cache / "read", digest(data, code, _stamps(sources(**settings), cache)), load)


def _stamps(paths: Iterable[Path], cache: Path) -> list[tuple[object, ...]]:
    """What changes when a file does. The change time is there because a copy can keep its old date."""
    stamps: list[tuple[object, ...]] = []
    for path in paths:
        files = [path]
        for folder, folders, names in os.walk(path, followlinks=True):
            folders[:] = sorted(name for name in folders if Path(folder, name).absolute() != cache)
            files += [Path(folder, name) for name in sorted(names)]
        for file in filter(Path.is_file, files):
            state = file.stat()
            stamps.append((str(file.absolute()), state.st_size, state.st_mtime_ns, state.st_ctime_ns))
    return stamps
