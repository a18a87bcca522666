"""Raters who do not follow the majority: a camp that has yet to show, or raters who add nothing.

Only putting them on the same clips can tell which, so they get such trials before anyone is released.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from raterfuse.checking.assignment.effects import TRACE_SD
from raterfuse.checking.camps import smallest_camp
from raterfuse.checking.likeness import Index, Likeness, sum_by
from raterfuse.ratings import Array

CLEAR_MAJORITY = 0.3  # the likeness that the better raters must have before dissent means anything
DISSENTING = 1 / 3  # a rater dissents below this share of the better raters' likeness
USELESS = 1 / 2  # and adds next to nothing if clearly below this share, which is a quarter of the signal
TRIALS = 2  # clips that a dissenter shares with two others
TRIAL_SIZE = 6  # the most dissenters who are put on one clip
CLIPS_TO_RELEASE = 3


@dataclass(frozen=True, eq=False, kw_only=True)
class Dissent:
    dissents: NDArray[np.bool_]  # for each rater; nobody, unless they are enough to be a camp
    untried: NDArray[np.bool_]
    adds_nothing: NDArray[np.bool_]
    on_clip: Array  # how many dissenters each clip has


def find_dissent(likeness: Likeness, camp: Index) -> Dissent:
    def by_rater(of_traces: NDArray[np.generic]) -> Array:
        return sum_by(likeness.rater, of_traces, len(likeness.raters))

    # A flat partner says nothing about a rater, but a flat rater follows none of their moving partners.
    same_camp = likeness.within(camp)
    partners = np.zeros(len(likeness.rater))
    for own, other in ((likeness.first, likeness.second), (likeness.second, likeness.first)):
        partners += sum_by(own, same_camp & likeness.moving[other], len(partners))
    judged = partners > 1
    clips = by_rater(judged)
    r = by_rater(judged * likeness.by_trace(same_camp * likeness.r) / np.maximum(partners, 1)) / clips.clip(1)
    better = np.quantile(r[clips > 0], 0.75) if clips.any() else 0.0

    dissents = (by_rater(judged & likeness.moving) > clips / 2) & (r < DISSENTING * better)
    dissents &= better >= CLEAR_MAJORITY and dissents.sum() >= smallest_camp(int(np.count_nonzero(clips)))
    on_clip = sum_by(likeness.clip, dissents[likeness.rater], len(likeness.clips))
    untried = dissents & (by_rater(on_clip[likeness.clip] >= min(dissents.sum(), 3)) < TRIALS)
    # The absolute value spares an inverted rater, whom consensus turns over.
    at_best = np.abs(r) + TRACE_SD / np.sqrt(clips.clip(1))
    adds_nothing = (clips >= CLIPS_TO_RELEASE) & (at_best < USELESS * better) & ~untried
    return Dissent(dissents=dissents, untried=untried, adds_nothing=adds_nothing, on_clip=on_clip)
