"""Standard scores of columns with gaps."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from raterfuse.ratings import Array

_BLOCK = 1024


def blocks(rows: int) -> list[slice]:
    """A few rows at a time, so that no step copies a whole corpus's features."""
    return [slice(start, start + _BLOCK) for start in range(0, rows, _BLOCK)]


@dataclass(frozen=True)
class Scale:
    mean: Array
    sd: Array  # infinite for a column that is flat or empty, which therefore scores 0

    @classmethod
    def of(cls, rows: Array) -> Scale:
        known = ~np.isnan(rows)
        count = known.sum(axis=0).clip(min=1)
        mean = rows.sum(axis=0, where=known) / count
        deviations = (np.where(known[block], rows[block] - mean, 0) for block in blocks(len(rows)))
        sd = np.sqrt(sum(np.einsum("tc,tc->c", part, part) for part in deviations) / count)
        return cls(mean, np.where(sd > 1e-9 * np.abs(mean), sd, np.inf))

    def apply(self, rows: Array) -> Array:
        """The standard scores of `rows`. NaN stays NaN.

        >>> rows = np.array([[1.0, 7.0], [3.0, 7.0], [np.nan, 7.0]])
        >>> Scale.of(rows).apply(rows).T
        array([[-1.,  1., nan],
               [ 0.,  0.,  0.]])
        """
        scores = rows - self.mean
        scores /= self.sd
        return scores
