"""How the reliability of the mean grows with the number of raters."""

import numpy as np

from raterfuse.agreement.statistic import ROUNDING
from raterfuse.ratings import Array, Corpus

_DIVISIONS = 200  # of a panel into two halves, shared among the clips
_FEWEST_DIVISIONS = 6


def raters_needed(single: float, target: float) -> float:
    """The fewest raters whose mean reaches the reliability `target`, by Spearman and Brown.

    It is NaN where one rater's reliability `single` is not positive, as no number would then do.

    >>> raters_needed(0.5, 0.8)
    4.0
    """
    if not single > 0:
        return np.nan
    return max(1.0, float(np.ceil(target * (1 - single) / (single * (1 - target)) - 1e-9)))


def between_panels(corpus: Corpus, largest: int, rng: np.random.Generator) -> Array:
    """For k from 1, Pearson's r between the means of two panels of k raters that share nobody.

    It measures what Spearman and Brown predict. The result is a mean over clips and random panels, and
    ends at `largest`, or at the k that half of the clips can still supply.
    """
    divisions = max(_FEWEST_DIVISIONS, _DIVISIONS // len(corpus))
    found = np.full((len(corpus), largest), np.nan)
    for row, clip in enumerate(corpus.values()):
        present = clip.values[clip.rated.any(axis=1)]
        if size := min(largest, len(present) // 2):
            moves = np.nan_to_num(present - np.nanmean(present, axis=1, keepdims=True))
            moves[np.nanmax(present, axis=1) == np.nanmin(present, axis=1)] = 0
            orders = rng.permuted(np.tile(np.arange(len(moves)), (divisions, 1)), axis=1)
            found[row, :size] = _correlations(moves @ moves.T, orders[:, :size], orders[:, -size:]).mean(
                axis=0
            )
    supply = np.isfinite(found).sum(axis=0)
    return np.nanmean(found[:, (supply > 0) & (2 * supply >= supply[0])], axis=0)


def _correlations(covariance: Array, first: np.ndarray, second: np.ndarray) -> Array:
    def of_sums(a: np.ndarray, b: np.ndarray) -> Array:
        return covariance[a[:, :, None], b[:, None, :]].cumsum(axis=1).cumsum(axis=2).diagonal(0, 1, 2)

    spread = np.sqrt(np.abs(of_sums(first, first) * of_sums(second, second)))
    moving = spread > ROUNDING * np.median(covariance.diagonal())
    return np.divide(of_sums(first, second), spread, out=np.zeros_like(spread), where=moving)
