"""One clip's raters, aligned, evened out and weighted."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from raterfuse.fusion.consensus import trust
from raterfuse.fusion.consensus.moves import Moves, mean_where, plain_moves, ratio
from raterfuse.fusion.consensus.raters import Rater, column, signs
from raterfuse.ratings import Array, Ratings

NO_SAY = 1e-9  # the weight of a rater who counts only where nobody else does


@dataclass(frozen=True, kw_only=True)
class Blend:
    even: Moves  # aligned, the right way up and of a common size, about the clip's level
    sizes: Array  # `even` times these is in each rater's own units again
    weights: Array  # they sum to 1, or to 0 if nobody moves
    shares: Array  # (raters, samples): the weights among those who are there
    trace: Array  # the weighted mean of `even`

    @classmethod
    def of(cls, clip: Ratings, moves: Moves, raters: Sequence[Rater], spread: float) -> Blend:
        """`spread` is the prior standard deviation of the raters' trust."""
        constants = moves.constants
        factors = trust.evening(moves, column(raters, "size"))
        even = moves.scaled(factors * signs(raters)).advanced(column(raters, "lag_s"))
        thin, usual = even.thinned(), column(raters, "trust")
        active = trust.activity(thin)
        sums = trust.moments(thin, trust.weight_of(usual, constants) * active)
        here = trust.within_clip(usual, np.arctanh(column(raters, "agreement")), spread, sums, constants)
        weights = trust.weight_of(here, constants) * active
        weights = ratio(weights, weights.sum())
        if not even.complete:
            even = even.joined(weights, plain_moves(clip.values))
        shares = even.shares(weights)
        trace = (shares * even.values).sum(axis=0)
        return cls(even=even, sizes=1 / factors, weights=weights, shares=shares, trace=trace)

    @cached_property
    def crowding(self) -> Array:
        """One over the effective number of raters, at each sample."""
        return (self.shares**2).sum(axis=0)

    @cached_property
    def unevened(self) -> Array:
        """The raters' aligned moves in their own units."""
        return self.even.values * self.sizes[:, None]

    def levels(self, clip: Ratings, raters: Sequence[Rater]) -> Array:
        """What each rater's mean would have been, had they rated the whole clip."""
        means = mean_where(np.nan_to_num(clip.values), clip.rated.astype(np.float64))
        return means - signs(raters) * mean_where(self.unevened, self.even.presence)


def level_offsets(clip: Ratings, blend: Blend, raters: Sequence[Rater], level: float) -> Array:
    """How far above the corpus's `level` each rater puts this clip, once their bias is taken out."""
    return signs(raters) * (blend.levels(clip, raters) - column(raters, "bias") - level)


def clip_level(clip: Ratings, raters: Sequence[Rater], offsets: Array) -> float:
    """The clip's level: a weighted mean of the raters' offsets. Flat raters count too."""
    weights = column(raters, "level_weight").clip(NO_SAY) * clip.rated.sum(axis=1)
    return float(ratio(weights @ offsets, weights.sum()))


def errors(blend: Blend, raters: Sequence[Rater], offsets: Array, trace: Array) -> Array:
    """(raters, samples): how far each aligned rater is from `trace`. An inverted rater's bias is no error."""
    bias = np.where(signs(raters) > 0, column(raters, "bias"), 0.0)
    return blend.unevened + (offsets + bias)[:, None] - trace
