"""Choosing a rater's clips so that the design stays balanced and connected."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import block_array, csr_array
from scipy.sparse.csgraph import connected_components


class Handout(NamedTuple):
    rater: str
    clip: str
    done: bool = False
    abandoned: bool = False  # unfinished, and its rater has been away for too long


def balanced_clips(
    rater: str,
    clips: Sequence[str],
    handouts: Sequence[Handout],
    *,
    count: int,
    per_clip: int | None,
    seed: int,
) -> list[str]:
    """Up to `count` more clips for the rater. Each is the best that is left by these rules, in order:

    1. It has fewer than `per_clip` raters. Only if there is no such clip is an abandoned one taken.
    2. It has the fewest raters, so that all clips fill at the same pace.
    3. No chain of raters connects it with this rater's clips yet, so that all raters can be compared.
    4. Its raters share the fewest clips with this one.
    """
    column = {clip: index for index, clip in enumerate(clips)}
    handouts = [handout for handout in handouts if handout.clip in column]
    row = {name: index for index, name in enumerate(dict.fromkeys(handout.rater for handout in handouts))}
    cells = [row[h.rater] for h in handouts], [column[h.clip] for h in handouts]
    holds = csr_array((np.ones(len(handouts)), cells), shape=(len(row), len(clips)))
    group = _groups(holds)

    held = holds.sum(axis=0)
    abandoned = Counter(handout.clip for handout in handouts if handout.abandoned)
    active = held - [abandoned[clip] for clip in clips]
    full = held >= (per_clip or np.inf)
    raters = np.where(full, active, held) if per_clip else active
    mine = np.zeros(len(clips), dtype=bool)
    mine[[column[handout.clip] for handout in handouts if handout.rater == rater]] = True
    chance = np.random.default_rng(seed).random(len(clips))

    chosen: list[str] = []
    while len(chosen) < count and (free := np.flatnonzero(~mine & (active < (per_clip or np.inf)))).size:
        connected, shared = np.isin(group, group[mine]), holds.T @ (holds @ mine)
        rules = full, raters, connected, shared, chance
        best = free[np.lexsort([rule[free] for rule in reversed(rules)])[0]]  # lexsort's last key leads
        mine[best] = True
        chosen.append(clips[best])
    return chosen


def _groups(holds: csr_array) -> np.ndarray:
    """For each clip, a number that it shares with all clips to which a chain of raters leads."""
    _, labels = connected_components(block_array([[None, holds.T], [holds, None]]), directed=False)
    return labels[: holds.shape[1]]
