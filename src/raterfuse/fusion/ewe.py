"""The evaluator weighted estimator: a mean in which raters count as far as they agree."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from raterfuse.fusion.mean import WeightedMean, weighted_mean
from raterfuse.metrics import pearson
from raterfuse.ratings import Array


@dataclass(frozen=True, kw_only=True)
class EWE(WeightedMean):
    """A negative weight becomes 0, and where none is positive all are equal.

    >>> EWE().weights(np.array([[0.0, 2, 4], [0, 1, 2], [2, 1, 0]]))
    array([1., 1., 0.])
    """

    source = "Grimm and Kroschel (2005). Evaluation of natural emotions using self assessment manikins."

    # paper: Pearson's r with the mean of all raters. muse: the mean CCC with each other rater.
    definition: Literal["paper", "muse"] = "paper"

    def weights(self, values: Array) -> Array:
        if self.definition == "paper":
            mean = weighted_mean(values)
            agreement = np.array([pearson(trace, mean) for trace in values])
        else:
            agreement = weighted_mean(_concordances(values))
        # Not `> 0`: the rounding of an exact 0 must not hand the whole clip to one rater.
        weights = np.where(agreement > 1e-9, agreement, 0.0)
        return weights if weights.any() else np.ones(len(values))


def _concordances(values: Array) -> Array:
    """`metrics.ccc` of all pairs in four matrix products; NaN on the diagonal and for no shared sample."""
    rated = ~np.isnan(values)
    levels = weighted_mean(values.T)[:, None]  # taken out first, or the moments would cancel
    mask, moves = rated.astype(np.float64), np.where(rated, values - levels, 0.0)
    with np.errstate(invalid="ignore", divide="ignore"):
        shared = mask @ mask.T
        means = moves @ mask.T / shared
        variances = moves**2 @ mask.T / shared - means**2
        covariances = moves @ moves.T / shared - means * means.T
        total = variances + variances.T + (means + levels - means.T - levels.T) ** 2
        result = np.where(total > 1e-24 * (levels + means) ** 2, 2 * covariances / total, 0.0)
    result[shared == 0] = np.nan
    np.fill_diagonal(result, np.nan)
    return result


METHOD = EWE
