"""Steps before and after fusing, which `raterfuse.fusion.build` offers for every method."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from raterfuse.errors import require
from raterfuse.fusion.method import Fit, Method
from raterfuse.fusion.progress import counted
from raterfuse.fusion.smoothing import box, savgol
from raterfuse.metrics import is_flat
from raterfuse.ratings import Array, Corpus, Gold, Golds, Ratings
from raterfuse.settings import Settings

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True)
class Norm:
    """Takes a rater's mean and spread to the panel's: ``offset + gain * rating``."""

    offset: float = 0.0
    gain: float = 1.0


@dataclass(frozen=True, kw_only=True)
class Treatment(Settings):
    smooth_before_s: float = 0.0  # a cubic Savitzky-Golay filter this long, on each rater's trace
    standardize: Literal["none", "clip", "corpus"] = "none"  # over what a rater's mean and spread are taken
    correct_levels: bool = False  # with the clip's `Ratings.comparisons`
    smooth_after_s: float = 0.0  # a moving average this long, on the gold standard

    def validate(self) -> None:
        for name in ("smooth_before_s", "smooth_after_s"):
            require(getattr(self, name) >= 0, f"{name} is {getattr(self, name)}; give 0 or more seconds.")

    def before(self, clip: Ratings, norms: dict[str, Norm]) -> Ratings:
        """`norms` are those of the corpus. A rater who has none there gets the clip's."""
        treated = self._traces_treated(clip, norms)
        if clip.changes and np.array_equal(clip.values, clip.changes.values, equal_nan=True):
            # The traces only repeat the running sums, and `ordinal` must still see that they do.
            return replace(treated, changes=replace(clip.changes, values=treated.values, scale=None))
        return treated

    def _traces_treated(self, clip: Ratings, norms: dict[str, Norm]) -> Ratings:
        if self.smooth_before_s:
            window = 2 * int(min(self.smooth_before_s * clip.rate_hz, clip.samples) / 2) + 1
            smooth = np.array([savgol(trace, window) for trace in clip.values])
            clip = replace(clip, values=smooth.clip(*clip.scale) if clip.scale else smooth)
        if self.standardize == "none":
            return clip
        known = _norms([clip]) | norms
        rows = [known.get(name, Norm()) for name in clip.raters]
        values = np.array([n.offset + n.gain * trace for n, trace in zip(rows, clip.values, strict=True)])
        return replace(clip, values=values, scale=None)  # a stretched trace may leave the scale

    def after(self, clip: Ratings, gold: Gold) -> Gold:
        if self.correct_levels and clip.comparisons is None:
            gold = replace(gold, notes=(*gold.notes, "There are no comparisons to correct the levels with."))
        elif self.correct_levels and clip.comparisons and gold.unused_comparisons:
            from raterfuse.fusion.comparisons.correct import correct_levels  # SciPy is slow to import

            gold = correct_levels(gold, clip.comparisons, clip.scale)

        def finished(trace: Array) -> Array:
            smooth = box(trace, self.smooth_after_s * gold.rate_hz)
            return smooth.clip(*clip.scale) if clip.scale else smooth

        lower, upper = (None if edge is None else finished(edge) for edge in (gold.lower, gold.upper))
        return replace(gold, values=finished(gold.values), lower=lower, upper=upper)


@dataclass(frozen=True, kw_only=True)
class Treated(Method):
    method: Method
    treatment: Treatment

    @property
    def needs_stimulus(self) -> bool:
        return self.method.needs_stimulus

    @property
    def source(self) -> str:
        return self.method.source

    def fit(self, corpus: Corpus) -> TreatedFit:
        norms = {}
        if self.treatment.standardize == "corpus":
            smoothing = replace(self.treatment, standardize="none")
            norms = _norms(smoothing.before(clip, {}) for clip in corpus.values())
        fit = self.method.fit({name: self.treatment.before(clip, norms) for name, clip in corpus.items()})
        return TreatedFit(fit=fit, treatment=self.treatment, norms=norms)


@dataclass(frozen=True, repr=False, kw_only=True)
class TreatedFit(Fit):
    fit: Fit
    treatment: Treatment
    norms: dict[str, Norm]

    def fuse(self, clip: Ratings) -> Gold:
        return self.fuse_all({"clip": clip})["clip"]

    def fuse_all(self, corpus: Corpus) -> Golds:
        golds = self.fit.fuse_all({name: self.treatment.before(c, self.norms) for name, c in corpus.items()})
        return Golds(
            (name, self.treatment.after(corpus[name], gold))
            for name, gold in counted(golds.items(), "Finishing", "clip")
        )

    def aligned(self, clip: Ratings) -> Ratings:
        return self.fit.aligned(self.treatment.before(clip, self.norms))

    def filters(self) -> dict[str, tuple[Array, Array]]:
        return self.fit.filters()

    def curves(self) -> dict[str, tuple[float, ...]]:
        return self.fit.curves()

    @property
    def needs_stimulus(self) -> bool:
        return self.fit.needs_stimulus

    def plot(self, ax: Axes | None = None) -> Axes:
        return self.fit.plot(ax)

    def _headline(self) -> str:
        return self.fit._headline()

    def _rows(self) -> Iterable[Mapping[str, object]]:
        return self.fit._rows()


def _norms(clips: Iterable[Ratings]) -> dict[str, Norm]:
    """Z-scores, put back on the average rater's mean and spread so that the result keeps its scale."""
    pieces = defaultdict(list)
    for clip in clips:
        for name, trace, rated in zip(clip.raters, clip.values, clip.rated, strict=True):
            if rated.any():
                pieces[name].append(trace[rated])
    if not pieces:
        return {}
    traces = [np.concatenate(parts) for parts in pieces.values()]
    means = np.array([trace.mean() for trace in traces])
    spreads = np.array([0.0 if is_flat(trace) else trace.std() for trace in traces])
    gains = np.divide(spreads.mean(), spreads, out=np.ones(len(traces)), where=spreads > 0)
    offsets = means.mean() - gains * means
    return {n: Norm(offset=float(o), gain=float(g)) for n, o, g in zip(pieces, offsets, gains, strict=True)}
