"""How alike every two raters of each clip are. Camps and assignments are both read from this.

Likeness is the mean of two correlations: of the smoothed traces, and of their changes. The second keeps slow
trends, which any two raters can share by luck, from deciding alone.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from raterfuse.ratings import Array, Corpus, Ratings
from raterfuse.timegrid import bridge

Index: TypeAlias = NDArray[np.intp]

SMOOTH_S = 1.5  # the standard deviation of the Gaussian that removes jitter
WAIT_S = 20.0  # a first hold up to this long, and up to a sixth of the clip, is the tool's starting value
SHORT_S = 60.0  # in a shorter clip, the smoothing shrinks in proportion
LEAST_RATED = 0.5  # of a clip; a shorter trace is not compared


class _ClipPairs(NamedTuple):
    raters: list[str]
    moving: NDArray[np.bool_]
    r: NDArray[np.float32]  # for each pair, in the order of `np.triu_indices`
    evidence: NDArray[np.float32]


# Ratings never change, and a running study asks again after each new rating.
_MEASURED: WeakKeyDictionary[Ratings, _ClipPairs] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False, kw_only=True)
class Likeness:
    """A corpus as traces, each one rater on one clip, and as the pairs of traces that share a clip."""

    raters: tuple[str, ...]
    clips: tuple[str, ...]
    rater: Index  # of each trace
    clip: Index
    moving: NDArray[np.bool_]
    first: Index  # the two traces of each pair
    second: Index
    r: NDArray[np.float32]  # 0 if either trace is flat
    evidence: NDArray[np.float32]  # 1 / the variance of r between unrelated traces like these; 0 if flat

    @classmethod
    def of(cls, corpus: Corpus) -> Likeness:
        clips = [
            _MEASURED.get(clip) or _MEASURED.setdefault(clip, _compare(clip)) for clip in corpus.values()
        ]
        names = [name for clip in clips for name in clip.raters]
        raters = {name: row for row, name in enumerate(dict.fromkeys(names))}
        sizes = np.array([len(clip.raters) for clip in clips], dtype=np.intp)
        pairs = np.concatenate([_pairs(0), *map(_pairs, sizes.tolist())], axis=1)
        pairs += np.repeat(sizes.cumsum() - sizes, sizes * (sizes - 1) // 2)
        none = np.empty(0, dtype=np.float32)
        return cls(
            raters=tuple(raters),
            clips=tuple(corpus),
            rater=np.array([raters[name] for name in names], dtype=np.intp),
            clip=np.repeat(np.arange(len(clips)), sizes),
            moving=np.concatenate([none > 0, *(clip.moving for clip in clips)]),
            first=pairs[0],
            second=pairs[1],
            r=np.concatenate([none, *(clip.r for clip in clips)]),
            evidence=np.concatenate([none, *(clip.evidence for clip in clips)]),
        )

    def by_trace(self, of_pairs: NDArray[np.floating]) -> Array:
        """For each trace, the sum over the pairs that it is part of."""
        traces = len(self.rater)
        return sum_by(self.first, of_pairs, traces) + sum_by(self.second, of_pairs, traces)

    def within(self, camp: Index) -> NDArray[np.bool_]:
        """Which pairs are within one camp, given each rater's."""
        of_trace = camp[self.rater]
        return of_trace[self.first] == of_trace[self.second]

    def by_rater(self, raters: Index) -> tuple[Array, Array]:
        """The likeness of every two of these raters over all clips, and its evidence, as square matrices."""
        size = len(raters) + 1  # the last row collects everyone else
        row = np.full(len(self.raters), size - 1)
        row[raters] = np.arange(len(raters))
        of_trace = row[self.rater]
        cells = of_trace[self.first] * size + of_trace[self.second]

        def total(values: NDArray[np.float32]) -> Array:
            matrix = sum_by(cells, values, size * size).reshape(size, size)[:-1, :-1]
            return matrix + matrix.T

        evidence = total(self.evidence)
        return total(self.r * self.evidence) / np.maximum(evidence, 1e-9), evidence


def sum_by(index: Index, values: NDArray[Any], size: int) -> Array:
    """The sum of the `values` at each index below `size`."""
    return np.bincount(index, values, size).astype(np.float64, copy=False)  # it gives integers for no values


def _compare(clip: Ratings) -> _ClipPairs:
    values, raters, rated = clip.values, list(clip.raters), None
    if np.isnan(values).any():
        kept = np.flatnonzero(clip.rated.mean(axis=1) >= LEAST_RATED)
        raters, rated = [raters[row] for row in kept], clip.rated[kept].astype(np.float64)
        values = np.array([bridge(trace) for trace in values[kept]]).reshape(rated.shape)
    cosines = _cosines(
        _without_waiting(values, clip.rate_hz), clip.rate_hz * min(1, clip.duration_s / SHORT_S)
    )
    # A cosine's slope grows with its frequency. Each half has length 1, so that a product is a correlation.
    halves = np.stack([cosines, cosines * np.arange(cosines.shape[1])], axis=1)
    halves /= np.sqrt(2 * np.vecdot(halves, halves) + 1e-300)[..., None]
    shapes, power = halves.reshape(len(raters), 2 * cosines.shape[1]), halves[:, 0] ** 2 + halves[:, 1] ** 2
    power[:, 1:-1] = (power[:, :-2] + 2 * power[:, 1:-1] + power[:, 2:]) / 4  # a raw spectrum is too spiky
    first, second = _pairs(len(raters))
    r, variance = (shapes @ shapes.T)[first, second], (power @ power.T)[first, second]
    # No pair counts for more than white noise would, however little their spectra overlap.
    evidence = (variance > 0) / np.maximum(variance, 1 / cosines.shape[1])
    if rated is not None:
        evidence *= (rated @ rated.T)[first, second] / clip.samples
    return _ClipPairs(raters, power.sum(axis=1) > 0, r.astype(np.float32), evidence.astype(np.float32))


def _without_waiting(values: Array, rate_hz: float) -> Array:
    """Each trace as if it had begun after its first move, since a common starting value is no likeness."""
    head = values[:, : 1 + int(min(WAIT_S * rate_hz, values.shape[1] / 6))]
    waited = (head != head[:, :1]).argmax(axis=1, keepdims=True)
    start = np.where(waited, waited + 1, 0)  # the sample of the move is a mean of both values
    return values[np.arange(len(values))[:, None], np.maximum(np.arange(values.shape[1]), start)]


def _cosines(values: Array, rate_hz: float) -> Array:
    """The cosine transform of each smoothed trace, without its mean. That of a flat trace is exactly 0."""
    if (step := int(rate_hz)) > 1:
        samples = values.shape[1] // step
        values, rate_hz = values[:, : samples * step].reshape(-1, samples, step).mean(axis=2), rate_hz / step
    values = values[:, : _quick_length(values.shape[1])] - values[:, :1]
    factors = _smoothing(values.shape[1], rate_hz)
    mirrored = np.concatenate([values, values[:, ::-1]], axis=1)
    return (np.fft.rfft(mirrored)[:, : len(factors)] * factors).real


@lru_cache(maxsize=1024)
def _quick_length(samples: int) -> int:
    """The longest length up to `samples` with no prime factor above 11. The FFT of others is far slower."""
    return next(length for length in range(samples, 0, -1) if (2 * 3 * 5 * 7 * 11) ** 24 % length == 0)


@lru_cache(maxsize=1024)
def _smoothing(samples: int, rate_hz: float) -> NDArray[np.complex128]:
    """Factors that turn the FFT of a mirrored trace into the cosine transform of the smoothed trace."""
    per_sample = np.pi * np.arange(samples) / samples
    per_sample = per_sample[per_sample * rate_hz < 3 / SMOOTH_S]
    gains = np.exp(-0.5 * (SMOOTH_S * rate_hz * per_sample) ** 2)
    gains[0] = 0  # removes the mean
    return gains * np.exp(-0.5j * per_sample)


@lru_cache(maxsize=64)
def _pairs(raters: int) -> Index:
    return np.array(np.triu_indices(raters, 1))
