"""The 90% band: where the mean of an unlimited panel of such raters would lie."""

import numpy as np

from raterfuse.fusion.consensus.moves import Moves
from raterfuse.fusion.smoothing import box
from raterfuse.ratings import Array

NORMAL_95 = 1.6448536269514722
PRIOR_RATERS = 2.0  # the corpus's scatter counts as this many further raters at each moment
WINDOW_S = 5.0  # over which the scatter of a moment is measured
FURTHER_FREEDOM = 5.0  # what the corpus and the neighbouring moments add to a moment's degrees of freedom


def scatter(presence: Array, errors: Array) -> tuple[Array, Array]:
    """At each sample, the raters' sum of squared `errors` and its degrees of freedom.

    Everyone counts equally, and with their bias: another panel would have had such people too.
    """
    freedom = (presence.sum(axis=0) - 1).clip(0)
    return (presence * errors**2).sum(axis=0) * freedom.clip(0, 1), freedom


def reach(moves: Moves, errors: Array, usual: float) -> Array:
    """Half the band's width: a t interval whose variance is drawn towards the `usual` one."""
    squares, freedom = (
        box(part, WINDOW_S * moves.rate_hz).clip(0) for part in scatter(moves.presence, errors)
    )
    variance = (squares + PRIOR_RATERS * usual) / (freedom + PRIOR_RATERS)
    return student_95(freedom + FURTHER_FREEDOM) * np.sqrt(variance / (freedom + 1))


def student_95(freedom: Array) -> Array:
    """The 95th percentile of Student's t by Fisher's series: within 1% from 3 degrees of freedom.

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
