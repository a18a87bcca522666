"""Flags on raters. Those that need no fit and no random draws are quick enough for a running study."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from raterfuse.checking.traces import centred, in_one_unit, is_flat, mean_of_others
from raterfuse.fusion.consensus import inverted_raters
from raterfuse.ratings import Corpus

FLAGS = {
    "inverted": "moves against the others, and is turned over by consensus",
    "flat": "never moves within a clip",
    "idle": "holds still while the others move, for a third of the time and twice as much as most raters",
    "weak": "follows the others no better than chance",
}
IDLE_S = 10.0  # the shortest hold that can count as idle
IDLE_SHARE = 1 / 3
# A hold is idle if the others' mean travels this many of a rater's standard deviations during it. Less
# than that is what a careful rater on a five-point scale sits through between two steps.
IDLE_TRAVEL = 1.5


class IdleStretch(NamedTuple):
    rater: str
    clip: str
    start_s: float
    end_s: float


def quick_flags(corpus: Corpus) -> dict[str, tuple[str, ...]]:
    """The raters whom `check` flags as "inverted", "flat" or "idle", with those flags."""
    if not corpus:
        return {}
    inverted = inverted_raters(corpus)
    flagged = {"inverted": inverted, "flat": flat_raters(corpus), "idle": idle_raters(corpus, inverted)}
    names = sorted(set[str]().union(*flagged.values()))
    return {name: tuple(flag for flag, holders in flagged.items() if name in holders) for name in names}


def flat_raters(corpus: Corpus) -> set[str]:
    """Who rated something, and never moved within a clip."""
    flat, moved = set[str](), set[str]()
    for clip in corpus.values():
        for name, still, rated in zip(clip.raters, is_flat(clip), clip.rated, strict=True):
            if rated.any():
                (flat if still else moved).add(name)
    return flat - moved


def idle_raters(
    corpus: Corpus, inverted: Container[str] = (), stretches: Iterable[IdleStretch] | None = None
) -> set[str]:
    """Who is idle for much of their time, but not flat. Give the `stretches` if they are at hand."""
    shares = idle_shares(corpus, idle_stretches(corpus, inverted) if stretches is None else stretches)
    bar = max(IDLE_SHARE, 2 * np.median([*shares.values()] or 0.0))
    return {name for name, share in shares.items() if share >= bar} - flat_raters(corpus)


def idle_shares(corpus: Corpus, stretches: Iterable[IdleStretch]) -> dict[str, float]:
    """The share of each rater's time that lies in `stretches`."""
    rated_s, idle_s = defaultdict[str, float](float), defaultdict[str, float](float)
    for clip in corpus.values():
        for name, samples in zip(clip.raters, clip.rated.sum(axis=1).tolist(), strict=True):
            rated_s[name] += samples / clip.rate_hz
    for stretch in stretches:
        idle_s[stretch.rater] += stretch.end_s - stretch.start_s
    return {name: idle_s[name] / seconds for name, seconds in rated_s.items() if seconds}


def idle_stretches(
    corpus: Corpus, inverted: Container[str], shortest_s: float = IDLE_S
) -> Iterator[IdleStretch]:
    """Each hold during which the other raters clearly moved."""
    for (name, clip), values in zip(corpus.items(), in_one_unit(corpus), strict=True):
        signs = np.array([[-1.0 if rater in inverted else 1.0] for rater in clip.raters])
        others = mean_of_others(signs * centred(values)).ravel()
        begins = np.ones(values.shape, dtype=bool)
        begins[:, 1:] = clip.values[:, 1:] != clip.values[:, :-1]  # a gap ends a hold, as NaN equals nothing
        starts = np.flatnonzero(begins)
        lengths = np.diff(starts, append=values.size)
        travel = np.fmax.reduceat(others, starts) - np.fmin.reduceat(others, starts)
        idle = (lengths >= shortest_s * clip.rate_hz - 1e-6) & (travel >= IDLE_TRAVEL)
        for start, length in zip(starts[idle].tolist(), lengths[idle].tolist(), strict=True):
            row, first = divmod(start, clip.samples)
            start_s, end_s = (clip.start_s + sample / clip.rate_hz for sample in (first, first + length))
            yield IdleStretch(clip.raters[row], name, start_s, end_s)
