"""All clips end to end, so that a step of EM is a few long array operations and one banded solve.

Each clip has zeros before and after it, as far as a filter reaches: the model's gold standard is zero
outside the clip. A rating is stored at the first sample that its filter sees, which makes a rater's
prediction a plain correlation of the gold standard with the taps.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from raterfuse.ratings import Array, Ratings

Index = NDArray[np.intp]

_BAND_CELLS = 20_000_000  # more than this is solved in blocks of whole clips
_CHUNK_CELLS = 200_000  # windows are copied a cacheful at a time
_PINNED = 1e30  # on the diagonal, this holds the padding at zero
# Both are pulls towards the starting trace, as a share of one rater's weight. The first only makes the
# system solvable. The second applies as far as the panel is absent: undoing the filters of too few
# raters would otherwise blow up their noise.
_RIDGE, _ABSENCE = 1e-10, 0.05


@dataclass(frozen=True, eq=False)
class Track:
    """One rater's clips end to end."""

    rater: str
    where: Index  # the samples of all joined clips that those clips and their padding take up
    values: Array  # 0 where not rated
    rated: Array  # 1 or 0
    edges: Index  # where `rated` differs from the sample before
    count: int

    def gram(self, seen: Array) -> Array:
        """``A' A`` of Eq. 8 over the rated samples, for the gold standard `seen` on this track."""
        width = len(seen) - len(self.rated) + 1
        gram = np.zeros((width, width))
        gram[0] = np.correlate(seen, self.rated * seen[: len(self.rated)])
        # One step down a diagonal shifts the sum by a sample, which changes it only where rating starts
        # or stops. That makes the cost linear in the number of taps, not quadratic.
        padded = np.concatenate([[0.0], self.rated, [0.0]])
        windows = sliding_window_view(np.append(seen, 0.0), width)
        change = np.zeros((width, width))
        for edges in _chunks(self.edges, width):
            change += (windows[edges].T * (padded[edges] - padded[edges + 1])) @ windows[edges]
        for row in range(1, width):
            gram[row, row:] = gram[row - 1, row - 1 : -1] + change[row - 1, row - 1 : -1]
        return gram + np.triu(gram, 1).T

    def inverse_gram(self, seen: Array) -> Array:
        """A pseudo-inverse: a step then moves no taps that the ratings leave open, as flat ones do."""
        return np.linalg.pinv(self.gram(seen), rcond=1e-11, hermitian=True).astype(np.float64)


class JoinedClips:
    """`clips` on the scale 0 to 1, and the trace that each starts from, for filters of a given reach."""

    def __init__(
        self, clips: Sequence[Ratings], starts: Sequence[Array], behind: int, ahead: int, panel_size: int
    ) -> None:
        self.width = behind + ahead + 1
        lengths = np.array([clip.samples for clip in clips])
        bounds = np.append(0, np.cumsum(lengths + self.width - 1))
        self.firsts, self.stops = bounds[:-1] + behind, bounds[:-1] + behind + lengths
        self.start, self.pull = np.zeros(bounds[-1]), np.full(bounds[-1], _PINNED)
        pieces: dict[str, list[tuple[int, Array]]] = defaultdict(list)
        for clip, start, bound, first in zip(clips, starts, bounds, self.firsts, strict=False):
            rated = clip.rated
            self.start[first : first + clip.samples] = start
            absent = np.maximum(1 - rated.sum(axis=0) / panel_size, 0)
            self.pull[first : first + clip.samples] = _RIDGE + _ABSENCE * absent
            for row in np.flatnonzero(rated.any(axis=1)):
                pieces[clip.raters[row]].append((bound, clip.values[row]))
        self.inside = self.pull < _PINNED
        self.tracks = [_track(rater, pieces[rater], self.width) for rater in sorted(pieces)]
        first_of_block = np.unique(bounds[:-1] * self.width // _BAND_CELLS, return_index=True)[1]
        self._blocks = list(pairwise([*bounds[first_of_block], bounds[-1]]))
        # With one weight a rater, a row of the band repeats the one above unless an edge is within reach.
        edges = np.zeros(len(self.start) + 1)
        edges[bounds] = 1
        for track in self.tracks:
            edges[np.append(track.where, -1)[track.edges]] = 1
        self._fresh = np.convolve(edges, np.ones(self.width))[: len(self.start)] > 0

    def seen(self, track: Track, gold: Array) -> Array:
        return gold if len(track.where) == len(gold) else gold[track.where]

    def split(self, gold: Array) -> list[Array]:
        return [gold[first:stop] for first, stop in zip(self.firsts, self.stops, strict=True)]

    def solve(
        self,
        taps: Sequence[Array],
        weights: Sequence[Array],
        targets: Sequence[Array],
        *,
        steady: bool,
        prior: tuple[Array, float] | None = None,
    ) -> Array:
        """The gold standard whose filtered versions are nearest to `targets`, by weighted least squares.

        Each sequence has an entry for each track. `steady` promises one weight for all of a rater's ratings.
        `prior` is a trace and a coefficient: the result departs from that trace by an AR(1) process whose
        innovations have a weight of 1.
        """
        from scipy.linalg import solveh_banded

        pull, link, gold = self._autoregression(*prior) if prior else (self.pull, 0.0, self.pull * self.start)
        for track, tap, weight, target in zip(self.tracks, taps, weights, targets, strict=True):
            whole = len(track.where) == len(gold)
            gold[slice(None) if whole else track.where] += np.convolve(weight * target, tap)
        fresh = self._fresh if steady else np.ones(len(gold), dtype=bool)
        for first, stop in self._blocks:
            # Banded: ten minutes at 25 Hz would take 1.8 GB as a dense matrix.
            band = self._band(taps, weights, fresh, first, stop)
            band[:, 0] += pull[first:stop] + 1e-13 * band[:, 0]  # above the factorization's rounding
            band[:, 1:2] += link
            gold[first:stop] = solveh_banded(
                band.T, gold[first:stop], lower=True, overwrite_ab=True, check_finite=False
            )
        return gold * self.inside

    def _autoregression(self, mean: Array, memory: float) -> tuple[Array, float, Array]:
        """The diagonal and the off-diagonal of an AR(1) precision, and its product with `mean`."""
        diagonal = np.where(self.inside, 1 + memory**2, _PINNED)
        diagonal[self.firsts] -= memory**2
        diagonal[self.stops - 1] -= memory**2
        return diagonal, -memory, diagonal * mean - memory * np.convolve(mean, [1, 0, 1])[1:-1]

    def _band(
        self, taps: Sequence[Array], weights: Sequence[Array], fresh: NDArray[np.bool_], first: int, stop: int
    ) -> Array:
        """Rows `first` to `stop` of ``sum F' W F``, each from the diagonal outwards."""
        rows = first + np.flatnonzero(fresh[first:stop])
        table = np.zeros((len(rows), self.width))
        margin = np.zeros(self.width - 1)
        for track, tap, weight in zip(self.tracks, taps, weights, strict=True):
            low, high = np.searchsorted(track.where, [first, stop])
            products = (tap[:, None] * sliding_window_view(np.append(tap, margin), self.width))[::-1].copy()
            windows = sliding_window_view(np.concatenate([margin, weight, margin]), self.width)
            for own in _chunks(low + np.flatnonzero(fresh[track.where[low:high]]), self.width):
                top, bottom = np.searchsorted(rows, track.where[own[[0, -1]]])
                unbroken = bottom - top == len(own) - 1
                into = slice(top, bottom + 1) if unbroken else np.searchsorted(rows, track.where[own])
                table[into] += windows[own] @ products
        return table if len(rows) == stop - first else np.repeat(table, np.diff(rows, append=stop), axis=0)


def _track(rater: str, pieces: list[tuple[int, Array]], width: int) -> Track:
    padding = np.full(width - 1, np.nan)
    where = np.concatenate([np.arange(bound, bound + len(trace) + width - 1) for bound, trace in pieces])
    values = np.concatenate([part for _, trace in pieces for part in (padding, trace)][1:])
    rated = ~np.isnan(values)
    edges = np.flatnonzero(np.diff(rated, prepend=False, append=False))
    return Track(
        rater, where, np.where(rated, values, 0.0), rated.astype(np.float64), edges, int(rated.sum())
    )


def _chunks(rows: Index, width: int) -> Iterator[Index]:
    step = max(_CHUNK_CELLS // width, width)
    return (rows[first : first + step] for first in range(0, len(rows), step))
