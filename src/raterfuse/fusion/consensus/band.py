"""The 90% band: where the mean of an unlimited panel of such raters would lie."""

import numpy as np

from raterfuse.fusion.consensus.blend import Blend
from raterfuse.fusion.smoothing import box
from raterfuse.ratings import Array

NORMAL_95 = 1.6448536269514722
PRIOR_RATERS = 1.0  # the corpus's scatter counts as this many further raters at each moment
WINDOW_S = 5.0


def scatter(blend: Blend, errors: Array) -> tuple[Array, Array]:
    """At each sample, the raters' sum of squared `errors` and its degrees of freedom.

    The errors include each rater's bias: another panel would have had other biases.
    """
    raters = 1 / blend.crowding
    return raters * (blend.shares * errors**2).sum(axis=0), raters - 1


def reach(blend: Blend, errors: Array, usual: float) -> Array:
    """Half the band's width: a t interval whose variance is drawn towards the `usual` one."""
    squares, freedom = (box(part, WINDOW_S * blend.even.rate_hz).clip(0) for part in scatter(blend, errors))
    variance = (squares + PRIOR_RATERS * usual) / (freedom + PRIOR_RATERS)
    # Neighbouring moments and the corpus add evidence on the variance, worth about two more raters.
    return student_95(freedom + PRIOR_RATERS + 1) * np.sqrt(variance * blend.crowding)


def student_95(freedom: Array) -> Array:
    """The 95th percentile of Student's t by Fisher's series: within 1% from 2 degrees of freedom.

    >>> student_95(np.array([3.0, 10.0])).round(2)
    array([2.35, 1.81])
    """
    z = NORMAL_95
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
    )
    return z + terms[0] / freedom + terms[1] / freedom**2 + terms[2] / freedom**3
