"""Successive halving over seeds: many cells train a few seeds, and only the best train them all."""

from itertools import groupby
from math import ceil
from typing import NamedTuple

_SHARES_OF_SEEDS = (0.1, 0.25, 0.5, 1.0)


class Round(NamedTuple):
    cells: int  # the best of the round before, by their mean validation CCC
    seeds: int  # in all; those of earlier rounds are not trained again


def rounds(cells: int, seeds: int, finalists: int) -> list[Round]:
    """From all `cells` on a tenth of the seeds to the `finalists` on all, by an equal factor each round.

    >>> [tuple(step) for step in rounds(65, seeds=20, finalists=4)]
    [(65, 2), (26, 5), (10, 10), (4, 20)]
    >>> rounds(3, seeds=20, finalists=4)
    [Round(cells=3, seeds=20)]
    """
    ladder = sorted({ceil(share * seeds) for share in _SHARES_OF_SEEDS})
    factor = (min(finalists, cells) / cells) ** (1 / max(len(ladder) - 1, 1))
    steps = [Round(round(cells * factor**number), count) for number, count in enumerate(ladder)]
    # A round after which nobody drops out decides nothing.
    return [[*same][-1] for _, same in groupby(steps, key=lambda step: step.cells)]
