"""A trace's errors of level as a Gaussian process, and the most probable errors given some answers.

The process is a sum of tent functions with independent weights. Some are tents over the trace's value,
which bend the rating scale. The others are tents of several widths over time, where time runs faster
while the trace moves: raters misjudge the size of a change, and then hold the wrong level.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from raterfuse.fusion.comparisons.answers import margins, surprise
from raterfuse.fusion.smoothing import box
from raterfuse.metrics import is_flat
from raterfuse.ratings import Array, Comparisons, Gold
from raterfuse.timegrid import bridge

_TENTS = {2.0: 0.5, 8.0: 0.55, 32.0: 0.5}  # seconds between tents, and the size of their weights
_VALUE_TENTS = 0.45  # the size of those over the value, which stand a standard deviation apart
_MOST_TENTS = 1000  # of one width; in a long clip they stand further apart
_DIRECTIONS = 12
_POINTS = 8  # at which an excerpt is read
TYPICAL = (0.6, 0.4)  # the size of errors and the softness of a judge, before any answer is known


class Levels:
    """`trace` is the gold standard in standard deviations, and `tents` is (samples, weights)."""

    def __init__(self, gold: Gold) -> None:
        self.clock = gold
        trace = np.nan_to_num(bridge(gold.values))
        self.trace = (trace - trace.mean()) / (np.inf if is_flat(trace) else trace.std())
        travelled = np.cumsum(np.abs(np.diff(box(self.trace, gold.rate_hz), prepend=self.trace[0])))
        elapsed = np.arange(gold.samples) / gold.rate_hz
        if travelled[-1] > 0:
            elapsed = (elapsed + travelled * elapsed[-1] / travelled[-1]) / 2
        stretch = max(1.0, gold.duration_s / min(_TENTS) / _MOST_TENTS)
        blocks = [size * _tents(elapsed / (gap_s * stretch)) for gap_s, size in _TENTS.items()]
        blocks.append(_VALUE_TENTS * _tents(self.trace - self.trace.min()))
        self.tents = sparse.hstack(blocks, format="csr")

    def excerpts(self, starts_s: Array, lengths_s: Array | float) -> sparse.csr_array:
        """The matrix that takes a trace to its mean over each excerpt."""
        times = starts_s[:, None] + np.reshape(lengths_s, (-1, 1)) * (np.arange(_POINTS) + 0.5) / _POINTS
        middles = ((times - self.clock.start_s) * self.clock.rate_hz - 0.5).clip(0, self.clock.samples - 1)
        points = _tents(middles.ravel(), self.clock.samples)
        return (
            sparse.kron(sparse.eye_array(len(starts_s)), np.full((1, _POINTS), 1 / _POINTS)).tocsr() @ points
        )


class Judgements:
    """The answers of one clip, read `lag_s` later on the trace than on the stimulus."""

    def __init__(self, levels: Levels, answers: Comparisons, lag_s: float = 0.0) -> None:
        asked = np.stack([answers.starts_s.ravel(), answers.lengths_s.ravel()])
        (starts_s, lengths_s), which = np.unique(asked, axis=1, return_inverse=True)
        self.rows = which.reshape(3, -1)  # each answer's reference, nearer and farther excerpt
        means = levels.excerpts(starts_s + lag_s, lengths_s)
        self.base, self.tents = means @ levels.trace, means @ levels.tents
        self._across = self.tents.T.tocsr()

    def rough_weights(self, count: int) -> list[Array]:
        """Starts from the answers alone: the traces for which farther most exceeds nearer, in squares."""
        reference, nearer, farther = (self.tents[row] for row in self.rows)
        near, far = nearer - reference, farther - reference
        best = np.linalg.eigh((far.T @ far - near.T @ near).toarray())[1][:, : -_DIRECTIONS - 1 : -1]
        # The best direction alone is often one bump. Mixes of the best few cover more of the clip.
        mixes = np.random.default_rng(0).standard_normal((count, best.shape[1]))
        mixes[0, 1:] = 0
        starts = []
        for direction in mixes @ best.T:
            levels = self.tents @ direction
            starts.append(direction * (3 if levels @ self.base >= 0 else -3) / (levels.std() or 1.0))
        return starts

    def solve(self, size: float, softness: float, start: Array | None = None) -> Solution:
        """The most probable weights, if errors are of this `size` and judges of this `softness`."""

        def cost(scaled: Array) -> tuple[float, Array]:
            margin, near, far = margins(*(self.base + self.tents @ (size * scaled))[self.rows])
            costs, slope, _ = surprise(margin / softness)
            pulls = np.bincount(self.rows.ravel(), (np.stack([-near - far, near, far]) * slope).ravel())
            return costs.sum() + scaled @ scaled / 2, self._across @ pulls * (size / softness) + scaled

        start = np.zeros(self.tents.shape[1]) if start is None else start / size
        found = minimize(cost, start, jac=True, method="L-BFGS-B", options={"maxiter": 200, "ftol": 1e-6})
        return Solution(self, size, softness, size * found.x, float(found.fun))


@dataclass(frozen=True, eq=False)
class Solution:
    judgements: Judgements
    size: float
    softness: float
    weights: Array
    cost: float

    def precision(self) -> Array:
        """Of the weights, in Laplace's approximation."""
        tents, rows = self.judgements.tents, self.judgements.rows
        margin, near, far = margins(*(self.judgements.base + tents @ self.weights)[rows])
        root = np.sqrt(surprise(margin / self.softness)[2]) / self.softness
        slopes = (np.stack([-near - far, near, far]) * root).ravel()
        shape = (rows.shape[1], tents.shape[0])
        design = sparse.csr_array((slopes, (np.tile(np.arange(shape[0]), 3), rows.ravel())), shape) @ tents
        return (design.T @ design).toarray() + np.eye(len(self.weights)) / self.size**2

    def evidence(self) -> float:
        """The log-probability of the answers, whatever the weights."""
        return -self.cost - float(np.log(self.size * np.linalg.cholesky(self.precision()).diagonal()).sum())


def _tents(places: Array, count: int | None = None) -> sparse.csr_array:
    """(places, knots): linear interpolation between knots at 0, 1, 2 and so on."""
    count = count or int(places.max()) + 2
    below = places.astype(np.intp)
    columns = np.stack([below, np.minimum(below + 1, count - 1)], axis=1)
    shares = np.stack([1 - (places - below), places - below], axis=1)
    return sparse.csr_array(
        (shares.ravel(), columns.ravel(), 2 * np.arange(len(places) + 1)), (len(places), count)
    )
