"""The fitted panel, which fuses any clip."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from raterfuse.fusion.consensus import band, trust
from raterfuse.fusion.consensus.blend import Blend, column, signs
from raterfuse.fusion.consensus.denoise import Denoiser
from raterfuse.fusion.consensus.moves import Moves, ratio
from raterfuse.fusion.consensus.raters import Rater
from raterfuse.fusion.method import Fit, gold_of
from raterfuse.ratings import Array, Gold, Ratings
from raterfuse.timegrid import advance


@dataclass(frozen=True, kw_only=True)
class ConsensusFit(Fit):
    raters: dict[str, Rater]
    anchor: str  # "panel", "stimulus" or "calibration"
    shared_lag_s: float  # by how much the panel as a whole trails the gold standard
    level: float  # the mean level of the clips
    used: tuple[float, float]  # the lowest and the highest rating
    stretch: float  # restores the size of moves that filtering took
    spread: float  # the prior standard deviation of the raters' trust
    scatter: float | None  # the usual variance of raters about the gold standard; None if none had company
    denoiser: Denoiser
    notes: tuple[str, ...] = ()

    def fuse(self, clip: Ratings) -> Gold:
        moves = Moves.of(clip)
        raters = self._raters_of(clip, moves)
        # Blended on the panel's clock, where the filter was learned, and only then moved to the stimulus's.
        blend = Blend.of(clip, moves, raters, self.spread, self.shared_lag_s)
        offsets = level_offsets(clip, blend, raters, self.level)
        level = clip_level(clip, raters, offsets)
        trace = level + self.stretch * self.denoiser.apply(blend)
        shift = self.shared_lag_s * clip.rate_hz
        # Without a stated scale, the result still stays within the ratings that anyone gave.
        ends = clip.scale or (
            np.nanmin(clip.values, initial=self.used[0]),
            np.nanmax(clip.values, initial=self.used[1]),
        )
        values = np.where(clip.rated.any(axis=0), self.level + advance(trace, shift), np.nan).clip(*ends)
        details = {"anchor": self.anchor, "notes": (*self.notes, *self._remarks(clip, moves))}
        if self.scatter is None:
            return gold_of(clip, values, **details)
        reach = advance(band.reach(blend.even, errors(blend, raters, offsets, trace), self.scatter), shift)
        lower, upper = ((values + side * reach).clip(*ends) for side in (-1, 1))
        return gold_of(clip, values, lower=lower, upper=upper, **details)

    def filters(self) -> dict[str, tuple[Array, Array]]:
        return {name: (np.array([r.lag_s]), np.array([r.gain])) for name, r in self.raters.items()}

    def _raters_of(self, clip: Ratings, moves: Moves) -> list[Rater]:
        """A rater whom the fit does not know counts as an average one."""
        if self.raters.keys() >= set(clip.raters):
            return [self.raters[name] for name in clip.raters]
        z = float(column(list(self.raters.values()), "trust").mean())
        return [
            self.raters.get(name) or Rater(lag_s=self.shared_lag_s, size=size, trust=z, agreement=np.tanh(z))
            for name, size in zip(clip.raters, trust.size_of(trust.sizes(moves)), strict=True)
        ]

    def _remarks(self, clip: Ratings, moves: Moves) -> list[str]:
        remarks = []
        for name, rated, variance in zip(clip.raters, clip.rated, moves.variance, strict=True):
            if not rated.any():
                continue
            if name not in self.raters:
                remarks.append(f"Rater {name!r} was not in the fitted panel, and counts as an average rater.")
            elif self.raters[name].inverted:
                remarks.append(f"Rater {name!r} moves against the others, and was turned over.")
            if variance == 0 and moves.variance.any():
                remarks.append(f"Rater {name!r} never moves, and has no part in the shape of the result.")
        return remarks


def level_offsets(clip: Ratings, blend: Blend, raters: Sequence[Rater], level: float) -> Array:
    """How far above the corpus's `level` each rater puts this clip, once their bias is taken out."""
    return signs(raters) * (blend.levels(clip, raters) - column(raters, "bias") - level)


def clip_level(clip: Ratings, raters: Sequence[Rater], offsets: Array) -> float:
    """The clip's level: a weighted mean of the raters' offsets. Flat raters count too."""
    weights = column(raters, "level_weight") * clip.rated.sum(axis=1)
    return float(ratio(weights @ offsets, weights.sum()))


def errors(blend: Blend, raters: Sequence[Rater], offsets: Array, trace: Array) -> Array:
    """(raters, samples): how far each aligned rater is from `trace`. An inverted rater's bias is no error."""
    bias = column(raters, "bias") * (signs(raters) > 0)
    return blend.unevened + (offsets + bias)[:, None] - trace
