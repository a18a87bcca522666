"""The 90% band: where the mean of an unlimited panel of such raters would lie."""

import numpy as np

from raterfuse.fusion.consensus.moves import Moves
from raterfuse.fusion.smoothing import box
from raterfuse.ratings import Array

NORMAL_95 = 1.6448536269514722


def scatter(presence: Array, errors: Array) -> tuple[Array, Array]:
    """At each sample, the raters' sum of squared `errors` and its degrees of freedom.

    Everyone counts equally, and with their bias: another panel would have had such people too.
    """
    freedom = (presence.sum(axis=0) - 1).clip(0)
    return (presence * errors**2).sum(axis=0) * freedom.clip(0, 1), freedom


def half_width(moves: Moves, errors: Array, usual: float) -> Array:
    """Half the band's width: a t interval whose variance is drawn towards the `usual` one."""
    constants = moves.constants
    squares, freedom = (
        box(part, constants.band_window_s * moves.rate_hz).clip(0) for part in scatter(moves.presence, errors)
    )
    variance = (squares + constants.band_prior_raters * usual) / (freedom + constants.band_prior_raters)
    return student_95(freedom + constants.band_freedom) * np.sqrt(variance / (freedom + 1))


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
