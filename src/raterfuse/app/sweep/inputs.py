"""A sweep reads each data set and extracts its features once. Its jobs find both in the cache."""

import json
import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from raterfuse.app.config.instantiate import arguments, build, own_code
from raterfuse.dataset import Dataset
from raterfuse.errors import InputError, require
from raterfuse.settings import checked
from raterfuse.storage.cache import code_version, digest
from raterfuse.storage.snapshot import snapshot


@dataclass(frozen=True, kw_only=True)
class Input:
    """Where a job finds its data, and what they are."""

    folder: Path
    ratings_hash: str  # of all but the features
    features_hash: str | None
    account: tuple[str, ...]
    own_features: bool  # whether the data came with features

    @property
    def key(self) -> str:
        return digest(self.ratings_hash, self.features_hash)

    @lru_cache(maxsize=1)  # noqa: B019 (a worker's next job mostly has the same data)
    def load(self) -> Dataset:
        def gone() -> Dataset:
            raise InputError(f"{self.folder} was emptied during the run, or this machine does not share it.")

        return snapshot(self.folder, self.key, gone)


@dataclass
class Reader:
    _datasets: dict[str, Dataset] = field(default_factory=dict)
    _inputs: dict[str, Input] = field(default_factory=dict)

    def dataset(self, data: Mapping[str, Any], cache: Path) -> Dataset:
        key = json.dumps([data, str(cache)])
        if key not in self._datasets:
            self._datasets[key] = _read(data, cache)
            for line in self._datasets[key].account:
                print(line, file=sys.stderr)
        return self._datasets[key]

    def input(self, data: Mapping[str, Any], features: Mapping[str, Any] | None, cache: Path) -> Input:
        key = json.dumps([data, features, str(cache)])
        if key not in self._inputs:
            dataset = self.dataset(data, cache)
            signals = build("features", features).extract(dataset, cache) if features else {}
            bare = replace(dataset, audio={}, features={}, account=())
            found = Input(
                folder=cache / "inputs",
                ratings_hash=digest(bare),
                features_hash=digest(dict(signals)) if features else None,
                account=dataset.account,
                own_features=bool(dataset.features),
            )
            snapshot(found.folder, found.key, lambda: replace(bare, features=signals))
            self._inputs[key] = found
        return self._inputs[key]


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
    code = code_version("datasets", "formats"), own_code(dict(data))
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
