"""DTW barycenter averaging (Petitjean et al. 2011)."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from raterfuse.errors import require
from raterfuse.fusion.mean import weighted_mean
from raterfuse.fusion.method import PerClip, gold_of
from raterfuse.fusion.units import moves
from raterfuse.ratings import Array, Gold, Ratings
from raterfuse.timegrid import bridge

MAX_CELLS = 100_000_000  # of one cost matrix, at a byte each: 10,000 samples without a band
_MEDOID_CANDIDATES = 16  # of a larger panel, those nearest to the mean; all pairs would cost its square


@dataclass(frozen=True, kw_only=True)
class DBA(PerClip):
    """From the medoid rater, each sample becomes the mean of the ratings that are matched to it.

    >>> DBA().fuse(Ratings([[0, 4, 0, 0], [0, 0, 2, 0]], rate_hz=1.0)).values.max()
    np.float64(3.0)
    """

    source = (
        "Petitjean, Ketterlin and Gançarski (2011). A global averaging method for dynamic time warping, "
        "with applications to clustering."
    )

    max_iter: int = 10
    window_s: float | None = None  # how far apart two matched moments may be; None: as far as memory allows

    def validate(self) -> None:
        require(self.max_iter >= 1, f"max_iter is {self.max_iter}; give 1 or more.")
        require((self.window_s or 0) >= 0, f"window_s is {self.window_s}; give 0 or more seconds.")

    def fuse(self, clip: Ratings) -> Gold:
        # A flat trace has no timing, and warping onto it leaves spikes: its level is averaged in afterwards.
        moving = moves(clip.values)
        if moving.sum() < 2:
            return gold_of(clip, weighted_mean(clip.values))
        mean, rated = bridge(weighted_mean(np.sort(clip.values[moving], axis=0))), clip.rated[moving]
        # In a gap a rater is matched as if following the mean, and adds nothing to the barycenter.
        traces = np.where(rated, clip.values[moving], mean)
        reach, notes = self._reach(clip)
        center = _medoid(traces, mean, reach)
        for _ in range(self.max_iter):
            previous, center = center, _averaged(center, traces, rated, reach)
            if np.array_equal(previous, center):
                break
        return gold_of(
            clip, weighted_mean(np.where(moving[:, None] & clip.rated, center, clip.values)), notes=notes
        )

    def _reach(self, clip: Ratings) -> tuple[int, tuple[str, ...]]:
        """The half-width of the band in samples."""
        wanted = round(min(clip.samples, np.inf if self.window_s is None else self.window_s * clip.rate_hz))
        if min(2 * wanted, clip.samples) * clip.samples <= MAX_CELLS:
            return wanted, ()
        reach = MAX_CELLS // (2 * clip.samples)
        return reach, (
            f"The clip is long, so dba matched moments at most {reach / clip.rate_hz:.3g} s apart. "
            "A lower rate (data.rate_hz) widens that.",
        )


def _medoid(traces: Array, mean: Array, reach: int) -> Array:
    from raterfuse.fusion.dba import dtw  # Numba is slow to import

    # Ordered by their values, so that a tie, which two raters always are, does not go by the row.
    ordered = sorted(traces, key=lambda trace: (np.float32(np.sum((trace - mean) ** 2)), trace.tobytes()))
    costs = np.zeros((min(len(ordered), _MEDOID_CANDIDATES), len(ordered)))
    for i, j in combinations(range(len(ordered)), 2):
        if i < len(costs):
            costs[i, j] = dtw.distance(ordered[i], ordered[j], reach)
    costs[:, : len(costs)] += costs[:, : len(costs)].T.copy()
    return ordered[int(np.argmin(costs.sum(axis=1).astype(np.float32)))]


def _averaged(center: Array, traces: Array, rated: NDArray[np.bool_], reach: int) -> Array:
    from raterfuse.fusion.dba import dtw  # Numba is slow to import

    totals, counts = np.zeros((2, *traces.shape))
    for row, trace in enumerate(traces):
        own, theirs = dtw.path(center, trace, reach)
        totals[row] = np.bincount(own, (trace * rated[row])[theirs], len(center))
        counts[row] = np.bincount(own, rated[row, theirs], len(center))
    # Summed in sorted order: the next round's ties between paths would otherwise go by the rounding.
    total, count = np.sort(totals, axis=0).sum(axis=0), counts.sum(axis=0)
    return np.divide(total, count, out=center.copy(), where=count > 0)


METHOD = DBA
