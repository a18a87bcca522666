"""Audio files to eGeMAPS, on several threads, with each file's result cached by its content."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

import numpy as np
from tqdm import tqdm

from raterfuse.acoustics import smile
from raterfuse.acoustics.smile import AUDIO_HZ, Sound, open_smile, windows
from raterfuse.errors import require
from raterfuse.formats import audio
from raterfuse.ratings import Signal
from raterfuse.storage.cache import Arrays, digest, recall, remember

_BAR = "{l_bar}{bar}| {n:.1f}/{total} clips [{elapsed}<{remaining}]"


def egemaps(
    files: Mapping[str, Path], window_s: float, hop_s: float, threads: int, cache: Path | None
) -> Iterator[tuple[str, Signal]]:
    """Each clip's features, with one sample for each hop. The cached clips come first."""
    recipe = digest(Path(smile.__file__), Path(audio.__file__), version("opensmile"), window_s, hop_s)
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
    with (
        open_smile() as measure,
        ThreadPoolExecutor(threads) as pool,
        tqdm(
            total=len(missing), desc="Extracting eGeMAPS", bar_format=_BAR, leave=False, mininterval=0.5
        ) as bar,
    ):
        for clip, sound in zip(missing, _decoded([files[clip] for clip in missing], pool), strict=True):
            pieces, rows = windows(sound, window_s, hop_s), []
            for row in pool.map(measure, pieces):
                rows.append(row)
                bar.update(0.999999 / len(pieces))  # a clip counts 1, and rounding must not pass the total
            require(
                not np.isnan(rows).all(),
                f"{files[clip]} is silent, or shorter than {smile.SHORTEST_S} s. Replace or remove it.",
            )
            arrays = {"values": np.array(rows), "names": np.array(measure.names)}
            yield clip, signal(remember(cache, keys[clip], arrays.copy))


def _decoded(paths: list[Path], pool: Executor) -> Iterator[Sound]:
    """Decode one file ahead, so that no core idles and at most two recordings are in memory."""
    coming = pool.submit(audio.decode, paths[0], AUDIO_HZ)
    for path in paths[1:]:
        sound, coming = coming.result(), pool.submit(audio.decode, path, AUDIO_HZ)
        yield sound
    yield coming.result()
