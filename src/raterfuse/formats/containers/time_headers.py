"""Headers that name a time, and the unit that they state. They mark a table's header row."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from raterfuse.formats.containers.cells import TIME_UNITS, clock_time, key, words

TIME = {
    *("time", "times", "t", "zeit", "zeitpunkt", "temps", "tiempo", "tempo", "tijd", "tid", "czas"),
    *("время", "时间"),
}
START = {"start", "onset", "begin", "from", "tmin", "starttime"}
FRAME = {"frame", "frames", "sample", "samples", "bin", "step", "timestep"}
FILLER = {"id", "ids", "name", "no", "nr", "num", "number", "code", "idx", "index", "key"}

_MEDIA = {"video", "media", "relative", "rel", "elapsed", "frame", "audio", "clip", "stimulus", "playback"}
_WALL = {
    *("stamp", "timestamp", "unix", "epoch", "utc", "date", "datetime"),
    *("absolute", "system", "wall", "clock"),
}
_NUMBERED = re.compile(r"(\D*?)(\d+(?::\d\d)*(?:[.,]\d+)?)(\D*)", re.A)
_NOT_WHEN = {"end", "stop", "reaction", "response", "duration", "total"}


@lru_cache(maxsize=4096)
def time_rank(name: str) -> int:
    """How surely a column holds the time within the clip: 0 is not at all, and 1 is a count of frames."""
    parts = set(words(name))
    if key(name) in ("videotime", "frametime", "mediatime"):
        return 5
    if parts & _NOT_WHEN:
        return 0
    if parts & TIME and parts & {"index", "idx"}:
        return 1
    if parts & (TIME - {"t"}) or (parts - {"in", *TIME_UNITS}) in [
        {word} for word in {"t", "elapsed", *START}
    ]:
        return 5 if parts & _MEDIA else 2 if parts & _WALL else 4
    if key(name) in TIME_UNITS:
        return 3 if len(key(name)) > 3 or key(name) in ("sec", "ms") else 0  # S and Min may be raters
    if "timestamp" in parts or key(name) in ("timestamps", "ts", "timecode", "timems", "timesec"):
        return 2
    return int("".join(word for word in words(name) if word not in FILLER) in FRAME)


@lru_cache(maxsize=4096)
def time_unit(name: str) -> float | None:
    """The unit that a column's name states, in seconds.

    >>> time_unit("time_ms"), time_unit("Begin Time - ss.msec"), time_unit("Time (30 min video)")
    (0.001, 1.0, None)
    """
    parts = words(re.sub(r"(?<![^\s(\[])\d+ ?[a-z]+", "", name.replace("timems", "time ms")))
    if "ss" in parts:
        return 1.0
    return next((TIME_UNITS[word] for word in reversed(parts) if word in TIME_UNITS), None)


class Sequenced(NamedTuple):
    numbers: dict[str, float]  # by header
    unit: float | None  # in seconds, where the headers state it


def times_in(names: Sequence[str]) -> Sequenced:
    """The longest series of headers that differ only in a rising number.

    >>> times_in(["song", "sample_500ms", "sample_1000ms"])
    Sequenced(numbers={'sample_500ms': 500.0, 'sample_1000ms': 1000.0}, unit=0.001)
    """
    series: dict[tuple[str, str], dict[str, str]] = {}
    for found in filter(None, map(_NUMBERED.fullmatch, names)):
        series.setdefault((found[1], found[3]), {})[found[0]] = found[2].replace(",", ".")
    around, texts = max(series.items(), key=lambda item: len(item[1]), default=(("", ""), {}))
    numbers = {
        name: (clock_time(text) or 0.0) if ":" in text else float(text) for name, text in texts.items()
    }
    if any(before >= after for before, after in pairwise(numbers.values())):
        return Sequenced({}, None)
    clocked = any(":" in text for text in texts.values())
    unit = time_unit(around[1]) or (
        time_unit(around[0]) if len(key(around[0])) > 1 else None
    )  # S1 is a subject
    return Sequenced(numbers, 1.0 if clocked else unit)
