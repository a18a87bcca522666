"""The six intraclass correlations of Shrout and Fleiss (1979), and Cronbach's alpha."""

from typing import Any

import numpy as np

from raterfuse.agreement.statistic import ROUNDING, WHOLE, Panel, Statistic, Sums, row_sums, values_of
from raterfuse.ratings import Array

STEPPED_UP = {"icc_1_k": "icc_1_1", "icc_2_k": "icc_2_1", "icc_3_k": "icc_3_1"}


def icc(values: Panel) -> dict[str, float]:
    """The six intraclass correlations of Shrout and Fleiss (1979), with samples as the targets.

    Model 1 treats raters as interchangeable, model 2 counts their biases as error, and model 3 does not.
    With gaps, the variances are Henderson's method I estimates, so that no rater or sample is dropped,
    and k is the harmonic mean of the raters per sample.

    Args:
        values: `Ratings`, an array of (raters, samples) with NaN for not rated, or a corpus to join.

    Returns:
        ``icc_1_1``, ``icc_2_1`` and ``icc_3_1`` for one rater; ``icc_1_k`` to ``icc_3_k`` for their mean.

    Example:
        >>> icc([[1, 2, 3], [2, 3, 4]])["icc_3_1"]
        1.0
    """
    panel = Intraclass(values_of(values))
    single = dict(zip(panel.names, panel.values().tolist(), strict=True))
    raters = panel.raters_per_sample()
    return single | {name: float(spearman_brown(single[one], raters)) for name, one in STEPPED_UP.items()}


def cronbach_alpha(values: Panel) -> float:
    """Cronbach's (1951) alpha, with raters as items.

    Args:
        values: `Ratings`, an array of (raters, samples) with NaN for not rated, or a corpus to join.

    Returns:
        ``k / (k - 1) (1 - sum of variances / variance of the sum)``, which is ICC(3,k), also with gaps.

    Example:
        >>> round(cronbach_alpha([[1, 2, 3, 4], [1, 3, 2, 4]]), 6)
        0.888889
    """
    return icc(values)["icc_3_k"]


def spearman_brown(single: Any, raters: Any) -> Array:
    """The reliability of the mean of `raters` raters, from that of one. It has no lower bound.

    >>> float(spearman_brown(0.5, 3))
    0.75
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        return raters * single / np.maximum(1 + (raters - 1) * single, 0.0)


class Intraclass(Statistic):
    names = ("icc_1_1", "icc_2_1", "icc_3_1")

    def sums(self, traces: Array, span: slice) -> Sums:
        rated = self.rated[:, span]
        by_rater = np.full(len(rated), rated.shape[1]) if self.complete else rated.sum(axis=1)
        squares = _dot(traces, traces).sum(axis=-1)
        totals, (raters, samples) = np.einsum("...rt->...t", traces), rated.shape
        if self.complete:
            by_sample: Sums = samples, float(raters * raters * samples), _dot(totals, totals) / raters
        else:
            by_sample = _by_sample(self.per_sample(span), totals)
        return *by_sample, by_rater, row_sums(traces), squares

    def finish(self, *sums: Any) -> tuple[Any, ...]:
        samples, squared_counts, of_samples, by_rater, totals, squares = sums
        count, raters = by_rater.sum(axis=-1), (by_rater > 0).sum(axis=-1)
        of_raters = (totals * totals / np.maximum(by_rater, 1)).sum(axis=-1)
        of_mean = totals.sum(axis=-1) ** 2 / count
        across_samples = count - squared_counts / count
        across_raters = count - (by_rater * by_rater).sum(axis=-1) / count

        in_sample = (squares - of_samples) / (count - samples)  # rater variance + error
        in_rater = (squares - of_raters) / (count - raters)  # sample variance + error
        error = (across_samples * in_rater + across_raters * in_sample - (squares - of_mean)) / (
            across_samples + across_raters - (count - 1)
        )
        signal = in_rater - np.maximum(error, 0)  # with gaps, the estimate can fall below 0
        one_way = (of_samples - of_mean - (samples - 1) * in_sample) / across_samples
        varies = (squares - of_mean > ROUNDING * squares) & (samples > 1)
        moves = squares - of_raters > ROUNDING * squares
        return (
            np.where(varies, one_way / (one_way + in_sample), np.nan),
            np.where(varies, signal / (signal + in_sample), np.nan),
            np.where(moves, signal / in_rater, np.nan),
        )

    def raters_per_sample(self) -> float:
        if not self.traces.size:
            return np.nan
        return float(len(self.rows) if self.complete else 1 / np.mean(1 / self.per_sample(WHOLE)))

    def without_each(self) -> Array:
        """ICC(3,k) with each of `rows` left out in turn."""
        raters, traces = self.per_sample(WHOLE) - self.rated, self.traces
        others = 1 - np.eye(len(traces))
        sums = (
            *_by_sample(raters, traces.sum(axis=0) - traces),
            others * self.rated.sum(axis=1),
            others * traces.sum(axis=1),
            others @ np.vecdot(traces, traces),
        )
        return spearman_brown(self.of(sums)[2], 1 / np.mean(1 / raters, axis=1))


def _by_sample(raters: Array, totals: Array) -> Sums:
    return raters.shape[-1], _dot(raters, raters), _dot(totals, totals / raters)


def _dot(left: Array, right: Array) -> Array:
    # BLAS would wake its threads for a long row, which on a busy machine takes far longer than the sum.
    product: Array = np.einsum("...t,...t->...", left, right)
    return product
