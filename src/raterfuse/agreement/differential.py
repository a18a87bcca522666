"""Signed differential agreement (Booth and Narayanan 2020): do raters move the same way at the same time?"""

from typing import Any

import numpy as np

from raterfuse.agreement.statistic import (
    Panel,
    Statistic,
    Sums,
    mean_over_pairs,
    products,
    refuse_infinite,
    values_of,
)
from raterfuse.errors import require
from raterfuse.ratings import Array

MARGIN = 0.005


def signed_differential_agreement(values: Panel, margin: float = MARGIN, *, corrected: bool = False) -> float:
    """How often raters move the same way at the same time (Booth and Narayanan 2020).

    Args:
        values: `Ratings`, an array of (raters, samples) with NaN for not rated, or a corpus to join.
        margin: The largest change between two samples that counts as none, in the units of `values`.
        corrected: Whether to correct for chance, which gives Cohen's kappa on the signs of the changes.

    Returns:
        ``2 P(same sign of change) - 1``, or kappa, averaged over pairs of raters.

    Example:
        >>> signed_differential_agreement([[0, 1, 1, 0, 1], [0, 2, 2, 1, 0]])
        0.5
    """
    require(margin >= 0, f"The margin is {margin}; give 0 or more.")
    plain, kappa = Differential(values_of(values), margin).values()
    return float(kappa if corrected else plain)


def directions(values: Array, margin: float) -> Array:
    """+1, -1 or 0 for each step from one sample to the next, and NaN at a gap."""
    refuse_infinite(values)
    steps = np.diff(values)
    # The slack keeps a step of exactly the margin, such as 0.105 - 0.1, from passing by its rounding.
    return np.sign(steps) * (np.abs(steps) > margin * (1 + 1e-9))


class Differential(Statistic):
    names = ("sda", "sda_kappa")

    def __init__(self, values: Array, margin: float) -> None:
        super().__init__(directions(values, margin))

    def prepare(self, values: Array) -> Array:
        return self.filled(values)

    def sums(self, traces: Array, span: slice) -> Sums:
        moves = np.abs(traces)
        together = (products(traces) + 3 * products(moves)) / 2
        return self.overlap(span), self.shared(traces, span), self.shared(moves, span), together

    def finish(self, *sums: Any) -> tuple[Any, ...]:
        count, net, moves, together = sums
        # Two signs a and b differ by |a| + |b| - (a b + 3 |a| |b|) / 2, which is 0 or 1.
        either, some = moves + moves.mT, np.maximum(count, 1)
        differ = either - together
        by_chance = either - (net * net.mT + 3 * moves * moves.mT) / (2 * some)
        kappa = np.where(by_chance > 0, 1 - differ / by_chance, 0.0)
        return mean_over_pairs(1 - 2 * differ / some, count), mean_over_pairs(kappa, count)
