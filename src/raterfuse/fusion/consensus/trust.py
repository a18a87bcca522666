"""How far to trust each rater: their agreement with the others, shrunk where the evidence is thin.

Agreement is Fisher's z of a correlation with the weighted mean of the *other* raters, so nobody can
earn weight by agreeing with themselves.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from raterfuse.fusion.consensus.moves import Moves, centred, dot, ratio
from raterfuse.ratings import Array

SLOPE_SHARE = 0.4  # of the agreement; the rest is the correlation of the traces themselves
EVIDENCE_S = 6.0  # seconds of ratings that are worth one independent observation
SPREAD_AT_CHANCE = 0.1  # the prior standard deviation of z among raters who hardly agree...
SPREAD_PER_Z = 0.55  # ...and its growth with the agreement of the panel's better raters
CLIP_SPREAD = 0.2  # how much one rater's z varies from clip to clip, relative to that
FLOOR = 0.3  # added to each weight, so that a panel with no agreement gives equal weights
MOVING_S = 10.0  # a rater who spends this long moving in a clip has half the weight of a busy one
EVEN_OUT = 0.8  # how far a rater's size of moves is evened out within each clip, besides over the corpus
SMALLEST_SIZE = 0.1  # of the typical rater's: the jitter of an untouched slider must not be blown up
INVERTED_Z = -0.2  # nobody above this is called inverted,
INVERTED_LOG_ODDS = 3.0  # nor without odds of 20 to 1


class Moments(NamedTuple):
    """Sums of products of each rater with the others, for the traces and for their slopes."""

    cross: Array
    own_power: Array
    others_power: Array
    slope_cross: Array
    slope_own_power: Array
    slope_others_power: Array
    seconds: Array


def sizes(moves: Moves) -> Array:
    """(raters, 2): each rater's sum of squares, and what the clip's typical rater would have had."""
    moving = np.sqrt(moves.variance[moves.variance > 0])
    typical = np.median(moving) ** 2 if moving.size else 0.0
    samples = moves.presence.sum(axis=1)
    return np.stack([moves.variance * samples, typical * samples], axis=1)


def size_of(sums: Array) -> Array:
    """How large each rater's moves are, where the typical rater's are 1."""
    own, typical = sums.T
    return np.sqrt(ratio(own, typical, 1.0)).clip(SMALLEST_SIZE)


def evening(moves: Moves, size: Array) -> Array:
    """The factors that bring each rater's moves in this clip to a common size."""
    variance = moves.variance / size**2
    relative = ratio(variance * np.count_nonzero(variance), variance.sum(), 1.0)
    return 1 / (size * np.sqrt(1 - EVEN_OUT + EVEN_OUT * relative))


def activity(moves: Moves) -> Array:
    """From 0 to 1 with the seconds that each rater spends moving.

    A trace that is one jump agrees with others by luck, and says little about any one moment. This is
    the only evidence on a rater that needs no other rater.
    """
    speed = np.abs(moves.slopes)
    moving_s = ratio(dot(speed, moves.presence) ** 2, dot(speed**2, moves.presence)) / moves.rate_hz
    return moving_s / (moving_s + MOVING_S)


def moments(moves: Moves, weights: Array) -> Moments:
    company, trace, slope = moves.others(weights, moves.values, moves.slopes)
    sums = []
    for own, rest in ((centred(moves.values, company), centred(trace, company)), (moves.slopes, slope)):
        counted = own * company
        sums += [dot(counted, rest), dot(counted, own), dot(rest * company, rest)]
    return Moments._make([*sums, moves.seconds(company)])


def agreement(sums: Moments) -> Array:
    """Each rater's z, from their `moments`."""
    traces = ratio(sums.cross, np.sqrt(sums.own_power) * np.sqrt(sums.others_power))
    slopes = ratio(sums.slope_cross, np.sqrt(sums.slope_own_power) * np.sqrt(sums.slope_others_power))
    return np.arctanh(((1 - SLOPE_SHARE) * traces + SLOPE_SHARE * slopes).clip(-0.98, 0.98))


def shrunk(sums: Moments) -> tuple[Array, float]:
    """Each rater's z drawn towards the panel's, and the prior standard deviation that did it.

    Where the better raters agree closely, a gap to a poor one is real. Where nobody agrees, it is luck.
    """
    z, judged = agreement(sums), _judged(sums)
    if not judged.any():
        return np.zeros(len(z)), 0.0
    spread = float(np.hypot(SPREAD_AT_CHANCE, SPREAD_PER_Z * _better(z[judged])))
    middle = z[judged].mean()
    return middle + _belief(spread, sums) * (z - middle), spread


def within_clip(trust: Array, usual: Array, spread: float, sums: Moments) -> Array:
    """`trust`, moved by how each rater's agreement in one clip departs from their `usual` agreement."""
    judged = _judged(sums)
    if not judged.any():
        return trust
    change = agreement(sums) - usual
    return trust + _belief(CLIP_SPREAD * spread, sums) * (change - change[judged].mean())


def weight_of(trust: Array) -> Array:
    """sinh(2z) / 2 is r / (1 - r^2), the best weight for a standardized trace with independent noise."""
    return np.sinh(2 * trust.clip(0)) + FLOOR


def suspects(sums: Moments) -> NDArray[np.bool_]:
    """The raters to try upside down. Until they are, they hide the agreement among the rest."""
    z = agreement(sums)
    return _if_minority(z < min(INVERTED_Z, z.min() / 2), sums)


def inverted(sums: Moments, tried: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Who is inverted, given the `moments` of a panel in which the raters `tried` were turned over."""
    z = np.where(tried, -1, 1) * agreement(sums)
    upright = _better(z[_judged(sums) & ~tried])
    # The log odds of a normal z centred on -upright against one centred on +upright.
    log_odds = -2 * upright * z / (INVERTED_Z**2 + ratio(EVIDENCE_S, sums.seconds, np.inf))
    return _if_minority((z < INVERTED_Z) & (log_odds > INVERTED_LOG_ODDS), sums)


def _judged(sums: Moments) -> NDArray[np.bool_]:
    """Who moved while someone else did."""
    return (sums.own_power > 0) & (sums.others_power > 0)


def _better(z: Array) -> float:
    """The upper quartile, which a few raters who are no good cannot pull down."""
    return max(0.0, float(np.sort(z)[3 * (len(z) - 1) // 4])) if len(z) else 0.0


def _belief(spread: float, sums: Moments) -> Array:
    evidence = spread**2 * sums.seconds / EVIDENCE_S * _judged(sums)
    return evidence / (1 + evidence)


def _if_minority(chosen: NDArray[np.bool_], sums: Moments) -> NDArray[np.bool_]:
    """Ratings cannot say which half of an evenly split panel is the wrong way up."""
    return chosen & (2 * chosen.sum() < _judged(sums).sum())
