"""How far to trust each rater: their agreement with the others, shrunk where the evidence is thin.

Agreement is Fisher's z of a correlation with the weighted mean of the *other* raters, so nobody can
earn weight by agreeing with themselves.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from raterfuse.fusion.consensus.constants import Constants
from raterfuse.fusion.consensus.moves import Moves, centred, dot, ratio
from raterfuse.ratings import Array


class Moments(NamedTuple):
    """Sums of products of each rater with the others, for the traces and for their slopes."""

    cross: Array
    own_power: Array
    others_power: Array
    slope_cross: Array
    slope_own_power: Array
    slope_others_power: Array
    seconds: Array


class Chance(NamedTuple):
    """The variances that `Moments.cross` and `Moments.slope_cross` have if a rater ignores the others."""

    cross: Array
    slope_cross: Array


def sizes(moves: Moves) -> Array:
    """(raters, 2): each rater's sum of squares, and what the clip's typical rater would have had."""
    moving = np.sqrt(moves.variance[moves.variance > 0])
    typical = np.median(moving) ** 2 if moving.size else 0.0
    samples = moves.presence.sum(axis=1)
    return np.stack([moves.variance * samples, typical * samples], axis=1)


def size_of(sums: Array, constants: Constants) -> Array:
    """How large each rater's moves are, where the typical rater's are 1."""
    own, typical = sums.T
    return np.sqrt(ratio(own, typical, 1.0)).clip(constants.smallest_size)


def evening(moves: Moves, size: Array) -> Array:
    """The factors that bring each rater's moves in this clip to a common size."""
    variance = moves.variance / size**2
    relative = ratio(variance * np.count_nonzero(variance), variance.sum(), 1.0)
    return 1 / (size * np.sqrt(1 - moves.constants.even_out + moves.constants.even_out * relative))


def activity(moves: Moves) -> Array:
    """From 0 to 1 with the seconds that each rater spends moving.

    A trace that is one jump agrees with others by luck, and says little about any one moment. This is
    the only evidence on a rater that needs no other rater.
    """
    speed = np.abs(moves.slopes)
    moving_s = ratio(dot(speed, moves.presence) ** 2, dot(speed**2, moves.presence)) / moves.rate_hz
    return moving_s**2 / (moving_s**2 + moves.constants.moving_s**2)


def moments(moves: Moves, weights: Array) -> Moments:
    company, trace, slope = moves.others(weights, moves.values, moves.slopes)
    sums = []
    for own, rest in ((centred(moves.values, company), centred(trace, company)), (moves.slopes, slope)):
        counted = own * company
        sums += [dot(counted, rest), dot(counted, own), dot(rest * company, rest)]
    return Moments._make([*sums, moves.seconds(company)])


def chance_variances(moves: Moves, weights: Array) -> Array:
    """(raters, 2): the fields of `Chance`, as the variance of the products over all shifts in time.

    Slow traces hold few independent moments, and this allows for however slow they are.
    """
    company, trace, slope = moves.others(weights, moves.values, moves.slopes)
    variances = []
    for pair in ((centred(moves.values, company), centred(trace, company)), (moves.slopes, slope)):
        own, rest = (np.abs(np.fft.rfft(part * company)) ** 2 for part in pair)
        variances.append(ratio(2 * dot(own, rest), moves.samples * company.sum(axis=1)))
    return np.column_stack(variances)


def agreement(sums: Moments, constants: Constants) -> Array:
    """Each rater's z."""
    traces = ratio(sums.cross, np.sqrt(sums.own_power) * np.sqrt(sums.others_power))
    slopes = ratio(sums.slope_cross, np.sqrt(sums.slope_own_power) * np.sqrt(sums.slope_others_power))
    share = constants.slope_share
    return np.arctanh(((1 - share) * traces + share * slopes).clip(-0.98, 0.98))


def shrunk(sums: Moments, constants: Constants) -> tuple[Array, float]:
    """Each rater's z drawn towards the panel's, and the prior standard deviation that did it.

    Where the better raters agree closely, a gap to a poor one is real. Where nobody agrees, it is luck.
    """
    z, judged = agreement(sums, constants), _judged(sums)
    if not judged.any():
        return np.zeros(len(z)), 0.0
    spread = float(np.hypot(constants.spread_at_chance, constants.spread_per_z * _better(z[judged])))
    middle = z[judged].mean()
    return middle + _belief(spread, sums, constants) * (z - middle), spread


def within_clip(trust: Array, usual: Array, spread: float, sums: Moments, constants: Constants) -> Array:
    """`trust`, moved by how each rater's agreement in one clip departs from their `usual` agreement."""
    judged = _judged(sums)
    if not judged.any():
        return trust
    change = agreement(sums, constants) - usual
    return trust + _belief(constants.clip_spread * spread, sums, constants) * (change - change[judged].mean())


def weight_of(trust: Array, constants: Constants) -> Array:
    """sinh(2z) / 2 is r / (1 - r^2), the best weight for a standardized trace with independent noise."""
    return np.sinh(2 * trust.clip(0)) + constants.weight_floor


def suspects(sums: Moments, constants: Constants) -> NDArray[np.bool_]:
    """The raters to try upside down. Until they are, they hide the agreement among the rest."""
    z = agreement(sums, constants)
    return _if_minority(z < min(-constants.inverted_z, z.min() / 2), sums)


def inverted(
    sums: Moments, chance: Chance, tried: NDArray[np.bool_], constants: Constants
) -> NDArray[np.bool_]:
    """Who is inverted, from a panel in which the raters `tried` were turned over.

    Such a rater must be told both from an upright rater and from one who follows nothing.
    """
    sign, judged = np.where(tried, -1, 1), _judged(sums)
    z = sign * agreement(sums, constants)
    upright = _better(z[judged & ~tried])
    # The log odds of a normal z centred on -upright against one centred on +upright.
    log_odds = (
        -2 * upright * z / (constants.inverted_z**2 + ratio(constants.evidence_s, sums.seconds, np.inf))
    )
    not_upright = (z < -constants.inverted_z) & (log_odds > constants.inverted_log_odds)
    limit = NormalDist().inv_cdf(constants.inverted_by_chance / judged.sum())
    beyond_chance = sign * _standard_score(sums, chance) < limit
    # A short, smooth clip has too few independent moments for that test. But where the others agree
    # closely they show its true course, and a trace that runs against that is better turned over.
    opposed = (upright > constants.close_z) & (z < -constants.opposed_z)
    return _if_minority(not_upright & (beyond_chance | opposed), sums)


def _standard_score(sums: Moments, chance: Chance) -> Array:
    """Each rater's agreement in standard errors: about standard normal for one who ignores the others."""
    total = np.zeros(len(sums.seconds))
    for cross, power, variance in (
        (sums.cross, sums.own_power * sums.others_power, chance.cross),
        (sums.slope_cross, sums.slope_own_power * sums.slope_others_power, chance.slope_cross),
    ):
        independent = ratio(power, variance)
        total += np.arctanh(ratio(cross, np.sqrt(power)).clip(-0.99, 0.99)) * np.sqrt(
            (independent - 2).clip(0)
        )
    return total / np.sqrt(3)  # the two scores are taken to correlate by one half


def _judged(sums: Moments) -> NDArray[np.bool_]:
    """Who moved while someone else did."""
    return (sums.own_power > 0) & (sums.others_power > 0)


def _better(z: Array) -> float:
    """The upper quartile, which a few raters who are no good cannot pull down."""
    return max(0.0, float(np.sort(z)[3 * (len(z) - 1) // 4])) if len(z) else 0.0


def _belief(spread: float, sums: Moments, constants: Constants) -> Array:
    evidence = spread**2 * sums.seconds / constants.evidence_s
    return np.where(_judged(sums), evidence / (1 + evidence), 0.0)


def _if_minority(chosen: NDArray[np.bool_], sums: Moments) -> NDArray[np.bool_]:
    """Ratings cannot say which half of an evenly split panel is the wrong way up."""
    return chosen & (2 * chosen.sum() < _judged(sums).sum())
