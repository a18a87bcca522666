"""How likely an answer is, given the levels of its three excerpts."""

import numpy as np

from raterfuse.ratings import Array

LAPSE = 0.1  # the share of answers taken to be wrong however clear the case


def margins(reference: Array, nearer: Array, farther: Array) -> tuple[Array, Array, Array]:
    """By how much `nearer` is nearer, and the margin's slopes by `nearer` and `farther`.

    The slope by `reference` is minus their sum.

    >>> margins(np.array([0.0]), np.array([1.0]), np.array([-3.0]))
    (array([2.]), array([-1.]), array([-1.]))
    """
    near, far = nearer - reference, farther - reference
    return np.abs(far) - np.abs(near), -np.sign(near), np.sign(far)


def surprise(clarity: Array) -> tuple[Array, Array, Array]:
    """Minus the log-probability of answers whose margins are `clarity` times the judge's softness.

    With it come its slope and the Fisher information. The chance is a logistic curve from `LAPSE` to
    ``1 - LAPSE``, so that no single wrong answer can pull far.
    """
    bend = np.tanh(clarity / 2)
    chance, rise = 0.5 + (0.5 - LAPSE) * bend, (0.5 - LAPSE) * (1 - bend**2) / 2
    return -np.log(chance), -rise / chance, rise**2 / (chance * (1 - chance))
