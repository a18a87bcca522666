"""The plain mean of whoever rated each sample."""

from dataclasses import dataclass

import numpy as np

from raterfuse.fusion.method import PerClip, gold_of
from raterfuse.ratings import Array, Gold, Ratings


def weighted_mean(values: Array, weights: Array | None = None) -> Array:
    """The mean over raters. Where only raters of weight 0 rated, it is their plain mean."""
    rated = ~np.isnan(values)
    filled = np.where(rated, values, 0.0)
    with np.errstate(invalid="ignore"):
        plain = filled.sum(axis=0) / rated.sum(axis=0)
        if weights is None:
            return plain
        total = weights @ rated
        return np.where(total > 0, weights @ filled / total, plain)


@dataclass(frozen=True, kw_only=True)
class Mean(PerClip):
    def fuse(self, clip: Ratings) -> Gold:
        return gold_of(clip, weighted_mean(clip.values))


METHOD = Mean
