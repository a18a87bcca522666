"""The fitted panel, which fuses any clip."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from raterfuse.fusion.consensus import band, shared_lag, trust
from raterfuse.fusion.consensus.blend import Blend, clip_level, errors, level_offsets
from raterfuse.fusion.consensus.constants import Constants
from raterfuse.fusion.consensus.denoise import Denoiser
from raterfuse.fusion.consensus.moves import Moves
from raterfuse.fusion.consensus.raters import Rater, column
from raterfuse.fusion.method import Fit, gold_of
from raterfuse.fusion.units import advance_ratings, extremes
from raterfuse.messages import plural
from raterfuse.ratings import Array, Gold, Ratings, shift_note
from raterfuse.ratings.gold import inverted_note
from raterfuse.timegrid import advance

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHOWN = ("lag_s", "lag_error_s", "gain", "bias", "noise", "agreement", "weight", "inverted")


@dataclass(frozen=True, repr=False, kw_only=True)
class ConsensusFit(Fit):
    raters: dict[str, Rater]
    anchor: str  # where `shared_lag_s` came from, as in `Gold.anchor`
    shared_lag_s: float  # by how much the typical (median) rater trails the gold standard
    level: float  # the mean level of the clips
    used: tuple[float, float]  # the lowest and the highest rating
    stretch: float  # restores the size of moves that filtering took
    spread: float  # the prior standard deviation of the raters' trust
    scatter: float | None  # the usual variance of raters about the gold standard; None if none had company
    denoiser: Denoiser
    constants: Constants
    correct_levels: bool = False
    notes: tuple[str, ...] = ()

    @property
    def shift_note(self) -> str:
        """`shared_lag_s` and its source in a sentence."""
        return shift_note(self.shared_lag_s, self.anchor)

    def with_shared_lag(self, lag_s: float, anchor: str) -> ConsensusFit:
        extra_s = lag_s - self.shared_lag_s
        raters = {name: replace(rater, lag_s=rater.lag_s + extra_s) for name, rater in self.raters.items()}
        return replace(self, raters=raters, shared_lag_s=lag_s, anchor=anchor)

    def aligned(self, clip: Ratings) -> Ratings:
        raters = self._raters_in(clip, Moves.of(clip, self.constants))
        return replace(clip, values=self._aligned(clip, raters))

    def fuse(self, clip: Ratings) -> Gold:
        moves = Moves.of(clip, self.constants)
        raters = self._raters_in(clip, moves)
        # Blended on the typical rater's clock, where the filter was learned, and only then shifted.
        blend = Blend.of(clip, moves, raters, self.spread)
        offsets = level_offsets(clip, blend, raters, self.level)
        trace = clip_level(clip, raters, offsets) + self.stretch * self.denoiser.apply(blend)
        shift_s, ends = self._shift_s(clip), self._ends(clip)
        values = self.level + advance(trace, shift_s * clip.rate_hz)
        values = values.clip(*extremes(self._aligned(clip, raters)))
        values[~clip.rated.any(axis=0)] = np.nan

        details = {"shift_s": shift_s, "anchor": self.anchor} | self._remarks(clip, moves, raters)
        if self.scatter is not None:
            half = band.half_width(blend.even, errors(blend, raters, offsets, trace), self.scatter)
            half = advance(half, shift_s * clip.rate_hz)
            details |= {"lower": (values - half).clip(*ends), "upper": (values + half).clip(*ends)}
        gold = gold_of(clip, values, **details)
        if not (self.correct_levels and clip.comparisons):
            return gold
        from raterfuse.fusion.comparisons.correct import correct_levels  # SciPy is slow to import

        return correct_levels(gold, clip.comparisons, ends, retime=False)

    def filters(self) -> dict[str, tuple[Array, Array]]:
        return {name: (np.array([r.lag_s]), np.array([r.gain])) for name, r in self.raters.items()}

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each rater's gain against their lag, on `ax` or in a new figure."""
        ax = super().plot(ax)
        ax.set_ylabel("gain; negative is inverted")
        return ax

    def _remarks(self, clip: Ratings, moves: Moves, raters: Sequence[Rater]) -> dict[str, Any]:
        """The fields of `Gold` that say who was turned over or left out."""
        inverted, left_out, notes = [], [], list(self.notes)
        for row in np.flatnonzero(clip.rated.any(axis=1)).tolist():
            name = clip.raters[row]
            if name not in self.raters:
                notes.append(f"Rater {name!r} was not in the fitted panel, and counts as an average rater.")
            if raters[row].inverted:
                inverted.append(name)
                notes.append(inverted_note(name))
            if moves.variance[row] == 0 and moves.variance.any():
                left_out.append(name)
                notes.append(f"Rater {name!r} never moves, and has no part in the shape of the result.")
        return {"inverted": tuple(inverted), "left_out": tuple(left_out), "notes": tuple(notes)}

    def _shift_s(self, clip: Ratings) -> float:
        if self.anchor != "panel":
            return self.shared_lag_s
        longest_s = self.constants.shift_share_of_clip * clip.duration_s
        return shared_lag.at_most(self.shared_lag_s, longest_s, self.constants)

    def _ends(self, clip: Ratings) -> tuple[float, float]:
        """The scale, or without one the lowest and the highest rating that anyone gave."""
        low, high = self.used
        return clip.scale or (np.nanmin(clip.values, initial=low), np.nanmax(clip.values, initial=high))

    def _raters_in(self, clip: Ratings, moves: Moves) -> list[Rater]:
        """The clip's raters as they are treated in it, with their lags behind the typical rater.

        What holds for a rater over the corpus gives way where this clip shows otherwise.
        """
        raters = self._known_or_average(clip, moves)
        lowest, highest = extremes(clip.values)
        if not (lowest < highest).any():
            # Nobody is later than anybody here. Nor is anyone upside down, unless all of them are.
            present = [
                rater for rater, rated in zip(raters, clip.rated, strict=True) if rated.any()
            ] or raters
            turned, bias = all(rater.inverted for rater in present), float(column(present, "bias").mean())
            return [replace(rater, lag_s=0.0, inverted=turned, bias=bias) for rater in raters]
        longest_s = self.constants.lag_share_of_clip * clip.duration_s
        lags_s = (column(raters, "lag_s") - self.shared_lag_s).clip(-longest_s, longest_s)
        return [
            # An inverted rater who holds still may be idle, and turning them over would invent a level.
            replace(rater, lag_s=lag_s, inverted=False, level_weight=0.0)
            if rater.inverted and variance == 0
            else replace(rater, lag_s=lag_s)
            for rater, lag_s, variance in zip(raters, lags_s.tolist(), moves.variance, strict=True)
        ]

    def _known_or_average(self, clip: Ratings, moves: Moves) -> list[Rater]:
        if self.raters.keys() >= set(clip.raters):
            return [self.raters[name] for name in clip.raters]
        z = float(column(list(self.raters.values()), "trust").mean())
        return [
            self.raters.get(name) or Rater(lag_s=self.shared_lag_s, size=size, trust=z, agreement=np.tanh(z))
            for name, size in zip(clip.raters, trust.size_of(trust.sizes(moves), self.constants), strict=True)
        ]

    def _aligned(self, clip: Ratings, raters: Sequence[Rater]) -> Array:
        lags_s = column(raters, "lag_s") + self._shift_s(clip)
        values = advance_ratings(clip, lags_s, self.constants.dropout_s)
        for row, rater in enumerate(raters):
            if rater.inverted:
                values[row] = (2 * self.level + rater.bias - values[row]).clip(*self._ends(clip))
        return values

    def _headline(self) -> str:
        return f"Consensus of {plural(len(self.raters), 'rater')}. {self.shift_note}"

    def _rows(self) -> Iterable[Mapping[str, object]]:
        for name, rater in self.raters.items():
            yield {"rater": name} | {field: getattr(rater, field) for field in _SHOWN}
