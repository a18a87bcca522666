"""The mean of the raters who agree with someone."""

from dataclasses import dataclass

import numpy as np

from raterfuse.agreement.pairwise import SELECTIVE_THRESHOLD, selective_set
from raterfuse.errors import require
from raterfuse.fusion.mean import WeightedMean
from raterfuse.ratings import Array


@dataclass(frozen=True, kw_only=True)
class Selective(WeightedMean):
    """Keeps each rater whose Spearman's rho with some other rater exceeds `threshold`; all, if none does.

    >>> Selective().weights(np.array([[1.0, 2, 3], [1, 3, 4], [3, 1, 2]]))
    array([1., 1., 0.])
    """

    source = (
        "Metallinou, Grossman and Narayanan (2013). Quantifying atypicality in affective facial "
        "expressions of children with autism spectrum disorders."
    )

    threshold: float = SELECTIVE_THRESHOLD

    def validate(self) -> None:
        require(-1 <= self.threshold <= 1, f"threshold is {self.threshold}; give a correlation, -1 to 1.")

    def weights(self, values: Array) -> Array:
        return selective_set(values, self.threshold).astype(np.float64)


METHOD = Selective
