"""Audio files to features, on several threads, with each file's result cached by its content."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager
from importlib.metadata import version
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from raterfuse import timegrid
from raterfuse.errors import require
from raterfuse.formats import audio
from raterfuse.ratings import Signal
from raterfuse.storage.cache import Arrays, digest, recall, remember

AUDIO_HZ = 16_000  # the features depend on the sample rate, so all audio is brought to this one

Sound = NDArray[np.float32]

_BAR = "{l_bar}{bar}| {n:.1f}/{total} clips [{elapsed}<{remaining}]"


class Extractor(Protocol):
    """Cuts a recording into pieces, and gives one or more rows of features for each, from any thread."""

    names: tuple[str, ...]

    def pieces(self, sound: Sound) -> list[Sound]: ...

    def __call__(self, piece: Sound, /) -> NDArray[np.float32]: ...


def hop_count(sound: Sound, hop_s: float) -> int:
    """The last hop may be a part of one."""
    # Rounded first, so that a whole number of hops gains none from the division's last bit.
    return max(1, int(np.ceil(round(len(sound) / AUDIO_HZ / hop_s, 6))))


def extract_files(
    files: Mapping[str, Path],
    open_extractor: Callable[[], AbstractContextManager[Extractor]],
    *,
    name: str,
    depends_on: object,
    hop_s: float,
    threads: int,
    cache: Path | None,
) -> Iterator[tuple[str, Signal]]:
    """Each clip's features, with one sample for each hop. The cached clips come first.

    `depends_on` holds the extractor's settings and versions. It is opened only if a clip is not cached.
    """
    # Narrower than `software_version`: hours of extraction should outlive an upgrade of anything else.
    code = sorted(Path(__file__).parent.glob("*.py")), Path(audio.__file__), Path(timegrid.__file__)
    recipe = digest(code, version("av"), version("numpy"), depends_on, hop_s)
    keys = {clip: digest(recipe, path) for clip, path in files.items()}

    def signal(stored: Arrays) -> Signal:
        return Signal(stored["values"].T, rate_hz=1 / hop_s, names=tuple(stored["names"]))

    missing = []
    for clip, key in keys.items():
        if stored := recall(cache, key):
            yield clip, signal(stored)
        else:
            missing.append(clip)
    if not missing:
        return
    from tqdm import tqdm

    with (
        open_extractor() as extractor,
        ThreadPoolExecutor(threads) as pool,
        tqdm(
            total=len(missing), desc=f"Extracting {name}", bar_format=_BAR, leave=False, mininterval=0.5
        ) as bar,
    ):
        for clip, sound in zip(missing, _decoded([files[clip] for clip in missing], pool), strict=True):
            pieces, rows = extractor.pieces(sound), []
            for row in pool.map(extractor, pieces):
                rows.append(row)
                bar.update(0.999999 / len(pieces))  # a clip counts 1, and rounding must not pass the total
            arrays = {"values": np.vstack(rows), "names": np.array(extractor.names)}
            require(
                not np.isnan(arrays["values"]).all(),
                f"{files[clip]} is silent, or too short for {name}. Replace or remove it.",
            )
            yield clip, signal(remember(cache, keys[clip], arrays.copy))


def _decoded(paths: list[Path], pool: Executor) -> Iterator[Sound]:
    """Decode one file ahead, so that no core idles and at most two recordings are in memory."""
    coming = pool.submit(audio.decode, paths[0], AUDIO_HZ)
    for path in paths[1:]:
        sound, coming = coming.result(), pool.submit(audio.decode, path, AUDIO_HZ)
        yield sound
    yield coming.result()
