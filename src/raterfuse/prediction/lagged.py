"""A design matrix of each feature's means over stretches of the past, which is never written out whole."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from raterfuse.ratings import Array

_BLOCK = 2**21  # about the values of the design that are in memory at a time


@dataclass(frozen=True)
class Lagged:
    """A row for each sample, and a column for each span and feature."""

    features: NDArray[np.float32]  # of clips laid end to end
    lengths: NDArray[np.intp]
    spans: tuple[tuple[int, int], ...]  # (near, far): the samples that lie near to far - 1 back

    @property
    def columns(self) -> int:
        return len(self.spans) * self.features.shape[1]

    def blocks(self) -> Iterator[tuple[slice, Array]]:
        """The rows of a few clips at a time."""
        starts = np.cumsum(self.lengths) - self.lengths
        cuts = np.flatnonzero(np.diff(starts * self.columns // _BLOCK)) + 1
        for first, lengths in zip(starts[[0, *cuts]], np.split(self.lengths, cuts), strict=True):
            rows = slice(first, first + lengths.sum())
            yield rows, np.hstack([_means(self.features[rows], lengths, *span) for span in self.spans])

    def times(self, weights: Array) -> Array:
        """``design @ weights``. Weighting comes first, so that only a few columns are lagged."""
        by_span = weights.reshape(len(self.spans), -1, weights.shape[1])
        weighted = np.tensordot(self.features, by_span, (1, 1))
        return np.sum([_means(weighted[:, i], self.lengths, *s) for i, s in enumerate(self.spans)], 0)

    def against(self, target: Array) -> Array:
        """``design.T @ target``. Looking ahead in the target transposes looking back in the features."""
        backwards, lengths = target[::-1, None], self.lengths[::-1]
        ahead = np.hstack([_means(backwards, lengths, *span) for span in self.spans])[::-1]
        return (ahead.T @ self.features).ravel()


def _means(rows: NDArray[np.floating], lengths: NDArray[np.intp], near: int, far: int) -> Array:
    """For each row, the mean of the rows `near` to `far` - 1 before it. Before its start a clip is 0."""
    running = np.zeros((len(rows) + 1, rows.shape[1]))
    np.cumsum(rows, axis=0, dtype=np.float64, out=running[1:])
    first, after = np.repeat(np.cumsum(lengths) - lengths, lengths), np.arange(1, len(rows) + 1)
    return (running[np.maximum(after - near, first)] - running[np.maximum(after - far, first)]) / (far - near)
