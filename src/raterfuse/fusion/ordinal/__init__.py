"""A continuous gold standard from change events, alone or together with traces."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from raterfuse.errors import require
from raterfuse.fusion.consensus import Consensus
from raterfuse.fusion.mean import weighted_mean
from raterfuse.fusion.method import Fit, Method, gold_of
from raterfuse.fusion.ordinal.preference import latent_trace
from raterfuse.fusion.smoothing import box
from raterfuse.fusion.units import at_rate, back_on, like
from raterfuse.metrics import is_flat, midranks, pearson
from raterfuse.ratings import Array, Corpus, Gold, Ratings
from raterfuse.timegrid import advance, bridge, onto

_STEP_HZ = 2.0
_RUNGS = 8  # events that take a trace from its lowest rank to its highest
_EVENT_WORTH = 0.25  # of a rater who marks changes, where one who draws a trace is worth 1
_LAGS_S = np.arange(-3, 5.1, 0.25)  # of the events behind the traces


@dataclass(frozen=True, kw_only=True)
class Ordinal(Method):
    """Reads `Ratings.changes`. Without them, the events are each trace's moves through its own ranks."""

    return_s: float = 60.0  # over which events stop saying anything about the level

    def validate(self) -> None:
        require(1 <= self.return_s <= 1e5, f"return_s is {self.return_s}; give 1 to 100000 seconds.")

    def fit(self, corpus: Corpus) -> OrdinalFit:
        traced = {name: traces for name, clip in corpus.items() if (traces := _traces_beside_events(clip))}
        return OrdinalFit(
            settings=self, traces=Consensus(correct_levels=False).fit(traced) if traced else None
        )


@dataclass(frozen=True, repr=False, kw_only=True)
class OrdinalFit(Fit):
    settings: Ordinal
    traces: Fit | None  # of the raters who drew traces in clips that also have events

    def fuse(self, clip: Ratings) -> Gold:
        if (traces := _traces_beside_events(clip)) and clip.changes:
            fit = self.traces or Consensus(correct_levels=False).fit({"clip": traces})
            return self._blended(traces, fit.fuse(traces), clip.changes)
        mean = weighted_mean(onto(clip.changes or clip, clip))
        if np.isnan(mean).all():
            return gold_of(clip, mean)
        notes = (
            ()
            if clip.changes
            else ("The clip has no change events, so its traces' moves were taken as such.",)
        )
        values = like(self._latent(clip.changes or _ranked(clip), clip), mean)
        # On the mean's samples: it has a value wherever someone gave events, with or without a trace.
        marked = Ratings(mean[None], rate_hz=clip.rate_hz, start_s=clip.start_s, comparisons=clip.comparisons)
        return gold_of(marked, values.clip(*clip.scale) if clip.scale else values, notes=notes)

    def filters(self) -> dict[str, tuple[Array, Array]]:
        return self.traces.filters() if self.traces else {}

    def _latent(self, events: Ratings, clip: Ratings) -> Array:
        """What the running sums in `events` say, on the samples of `clip`."""
        slow = at_rate(Ratings(onto(events, clip), rate_hz=clip.rate_hz), min(clip.rate_hz, _STEP_HZ))
        if slow.samples < 2:
            return np.zeros(clip.samples)
        trace = latent_trace(np.diff(slow.values), slow.rate_hz, self.settings.return_s)
        return back_on(clip, trace, slow.rate_hz)

    def _blended(self, clip: Ratings, gold: Gold, events: Ratings) -> Gold:
        """The traces give the level and the slow course. Both kinds of rater share the quicker moves."""
        latent, base = self._latent(events, clip), bridge(gold.values)
        width = 2 * self.settings.return_s * clip.rate_hz
        quick, marked = base - box(base, width), latent - box(latent, width)
        counts = (~np.isnan(onto(events, clip))).sum(axis=0)
        both = np.where(np.isnan(gold.values) | (counts == 0), np.nan, quick)
        match = np.nan_to_num([pearson(advance(marked, lag_s * clip.rate_hz), both) for lag_s in _LAGS_S])
        if match.max() <= 0 or is_flat(base):
            note = "The change events do not follow the traces, and were left out."
            return replace(gold, notes=(*gold.notes, note))
        marked = like(
            advance(marked, _LAGS_S[np.argmax(match.round(9) - 0.002 * _LAGS_S**2)] * clip.rate_hz), both
        )
        worth = _EVENT_WORTH * match.max() * counts
        with np.errstate(invalid="ignore"):
            share = worth / (worth + clip.rated.sum(axis=0))
        values = base + share * (marked - quick)
        return replace(
            gold, values=values.clip(*clip.scale) if clip.scale else values, lower=None, upper=None
        )


def _traces_beside_events(clip: Ratings) -> Ratings | None:
    """The clip's real traces, if it has events too. Rows that only repeat a running sum are not traces."""
    if clip.changes is None:
        return None
    sums = dict(zip(clip.changes.raters, onto(clip.changes, clip), strict=True))
    names = [
        name
        for name, trace, rated in zip(clip.raters, clip.values, clip.rated, strict=True)
        if rated.any() and not (name in sums and np.allclose(trace, sums[name], equal_nan=True))
    ]
    return clip.select(names) if names else None


def _ranked(clip: Ratings) -> Ratings:
    ranks = np.full(clip.values.shape, np.nan)
    for row, trace, rated in zip(ranks, clip.values, clip.rated, strict=True):
        row[rated] = _RUNGS * midranks(trace[rated]) / max(rated.sum(), 1)
    return Ratings(ranks, rate_hz=clip.rate_hz, start_s=clip.start_s)


METHOD = Ordinal
