"""One clip's raters, aligned, evened out and weighted."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from raterfuse.fusion.consensus import trust
from raterfuse.fusion.consensus.moves import Moves, mean_where, plain_moves, ratio
from raterfuse.fusion.consensus.raters import Rater
from raterfuse.ratings import Array, Ratings


@dataclass(frozen=True, kw_only=True)
class Blend:
    even: Moves  # aligned, the right way up and of a common size, about the clip's level
    sizes: Array  # `even` times these is in each rater's own units again
    weights: Array  # they sum to 1, or to 0 if nobody moves
    shares: Array  # (raters, samples): the weights among those who are there
    trace: Array  # the weighted mean of `even`

    @classmethod
    def of(
        cls, clip: Ratings, moves: Moves, raters: Sequence[Rater], spread: float, shared_s: float = 0.0
    ) -> Blend:
        """Align the raters, leaving them `shared_s` late."""
        factors = trust.evening(moves, column(raters, "size"))
        even = moves.scaled(factors * signs(raters)).advanced(column(raters, "lag_s") - shared_s)
        thin, usual = even.thinned(), column(raters, "trust")
        active = trust.activity(thin)
        sums = trust.moments(thin, trust.weight_of(usual) * active)
        here = trust.within_clip(usual, np.arctanh(column(raters, "agreement")), spread, sums)
        weights = trust.weight_of(here) * active
        weights = ratio(weights, weights.sum())
        if not even.complete:
            even = even.joined(weights, plain_moves(clip.values))
        shares = even.shares(weights)
        trace = (shares * even.values).sum(axis=0)
        return cls(even=even, sizes=1 / factors, weights=weights, shares=shares, trace=trace)

    @property
    def crowding(self) -> Array:
        """One over the effective number of raters, at each sample."""
        return (self.shares**2).sum(axis=0)

    @property
    def unevened(self) -> Array:
        """The raters' aligned moves in their own units."""
        return self.even.values * self.sizes[:, None]

    def levels(self, clip: Ratings, raters: Sequence[Rater]) -> Array:
        """What each rater's mean would have been, had they rated the whole clip."""
        means = mean_where(np.nan_to_num(clip.values), clip.rated.astype(np.float64))
        return means - signs(raters) * mean_where(self.unevened, self.even.presence)


def column(raters: Sequence[Rater], name: str) -> Array:
    return np.array([getattr(rater, name) for rater in raters], dtype=np.float64)


def signs(raters: Sequence[Rater]) -> Array:
    return 1 - 2 * column(raters, "inverted")
