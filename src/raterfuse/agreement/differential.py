"""Signed differential agreement (Booth and Narayanan 2020): do raters move the same way at the same time?"""

from typing import Any

import numpy as np

from raterfuse.agreement.statistic import (
    Panel,
    Statistic,
    Sums,
    mean_over_pairs,
    products,
    quotient,
    refuse_infinite,
    values_of,
)
from raterfuse.errors import require
from raterfuse.ratings import Array

MARGIN = 0.005


def signed_differential_agreement(values: Panel, margin: float = MARGIN, *, corrected: bool = False) -> float:
    """``2 P(same sign of change) - 1``, averaged over pairs of raters. `values` is (raters, samples).

    A change from one sample to the next of at most `margin`, in the units of `values`, counts as none.
    With `corrected`, the result is Cohen's kappa on the signs.

    >>> signed_differential_agreement([[0, 1, 1, 0, 1], [0, 2, 2, 1, 0]])
    0.5
    """
    require(margin >= 0, f"The margin is {margin}; give 0 or more.")
    return float(Differential(values_of(values), margin).values()[int(corrected)])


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
        kappa = quotient(by_chance - differ, by_chance, by_chance > 0)
        return mean_over_pairs(1 - 2 * differ / some, count), mean_over_pairs(kappa, count)
