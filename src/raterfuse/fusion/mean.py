"""The plain mean of whoever rated each sample."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from raterfuse.fusion.method import PerClip, gold_of
from raterfuse.ratings import Array, Gold, Ratings


def weighted_mean(values: Array, weights: Array | None = None) -> Array:
    """The mean over the raters who rated each sample.

    Args:
        values: An array of (raters, samples), with NaN for a gap.
        weights: One for each rater. Where only raters of weight 0 rated, their plain mean is taken.

    Returns:
        One value for each sample, and NaN where nobody rated.

    Example:
        >>> weighted_mean(np.array([[1.0, 2.0], [3.0, np.nan]]))
        array([2., 2.])
    """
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


@dataclass(frozen=True, kw_only=True)
class WeightedMean(PerClip):
    """A mean with one weight for each rater and clip."""

    @abstractmethod
    def weights(self, values: Array) -> Array:
        """A weight of 0 or more for each row."""

    def fuse(self, clip: Ratings) -> Gold:
        values = self.aligned(clip).values
        weights = self.weights(values)
        left_out = tuple(
            name
            for name, weight, rated in zip(clip.raters, weights, clip.rated, strict=True)
            if weight == 0 and rated.any()
        )
        notes = tuple(
            f"Rater {name!r} has no weight, for lack of agreement with the others." for name in left_out
        )
        return gold_of(clip, weighted_mean(values, weights), left_out=left_out, notes=notes)


METHOD = Mean
