"""The default method: raters are timed, scaled and weighted against each other, averaged and filtered."""

from __future__ import annotations

from dataclasses import dataclass, replace
from numbers import Real
from typing import ClassVar

from raterfuse.errors import require
from raterfuse.fusion.consensus import shared_lag
from raterfuse.fusion.consensus.constants import Constants
from raterfuse.fusion.consensus.estimation import estimate
from raterfuse.fusion.consensus.fit import ConsensusFit
from raterfuse.fusion.consensus.raters import PanelMoves, Rater, find_inverted
from raterfuse.fusion.method import Method
from raterfuse.ratings import Corpus, Ratings, as_corpus

__all__ = ["Consensus", "ConsensusFit", "Rater", "inverted_raters"]

_SOURCES = ("auto", "panel", "stimulus", "calibration")
_LONGEST_GIVEN_S = 30.0
_UNMEASURED = {
    "stimulus": "No feature of the stimulus clearly leads the ratings",
    "calibration": "No rater of this corpus clearly followed the calibration clip",
}


@dataclass(frozen=True, kw_only=True)
class Consensus(Method):
    """Takes rater n to give ``level + bias_n + gain_n * (gold[t - lag_n] - level)`` plus noise.

    The aligned raters are weighted by their agreement, and their mean is filtered as far as they disagree.
    At each moment the result lies between the lowest and the highest aligned rating, unless comparisons
    correct it. docs/consensus.md gives the steps.

    Args:
        anchor: The lag that all raters share, in seconds, or where to take it from: "calibration",
            "stimulus", or "panel" for an estimate of at most 1 s. "auto" is the calibration clip, or else
            the comparisons, or else the estimate.
        calibration: A clip whose `stimulus` is a trace that the raters had to follow.
        correct_levels: Whether to use the `comparisons` of the clips that have them.

    Example:
        >>> clip = Ratings([[1, 1, 4, 4, 2], [1, 1, 4, 4, 2]], rate_hz=1.0)
        >>> Consensus(anchor=1).fit({"talk": clip}).fuse(clip).values
        array([1., 4., 4., 2., 2.])
    """

    constants: ClassVar[Constants] = Constants()

    anchor: float | str = "auto"
    calibration: Ratings | None = None
    correct_levels: bool = True

    def validate(self) -> None:
        is_lag = isinstance(self.anchor, Real) and abs(float(self.anchor)) <= _LONGEST_GIVEN_S
        require(
            is_lag or self.anchor in _SOURCES,
            f"anchor is {self.anchor!r}; give the lag that all raters share, up to {_LONGEST_GIVEN_S:g} "
            f"seconds, or one of: {', '.join(_SOURCES)}.",
        )
        require(
            self.calibration is None or self.calibration.stimulus is not None,
            "The calibration clip has no stimulus; give it the trace that the raters had to follow.",
        )

    @property
    def needs_stimulus(self) -> bool:
        return self.anchor == "stimulus"

    def fit(self, corpus: Corpus) -> ConsensusFit:
        corpus = as_corpus(corpus)
        fit = self._on_the_clock(estimate(corpus, self.constants), corpus)
        # Only now: the shared lag is read from traces that the comparisons have not yet corrected.
        return replace(fit, correct_levels=self.correct_levels)

    def _on_the_clock(self, fit: ConsensusFit, corpus: Corpus) -> ConsensusFit:
        """`fit`, with its estimate of the shared lag replaced by a better figure if there is one."""
        if not isinstance(self.anchor, str):
            return fit.with_shared_lag(float(self.anchor), "given")
        source = "calibration" if self.anchor == "auto" and self.calibration else self.anchor
        if source in _UNMEASURED:
            measure = self._from_stimulus if source == "stimulus" else self._from_calibration
            if (lag_s := measure(fit.with_shared_lag(0.0, "given"), corpus)) is not None:
                return fit.with_shared_lag(lag_s, source)
            fit = replace(fit, notes=(f"{_UNMEASURED[source]}, so it does not show their reaction time.",))
        compared = [(clip, clip.comparisons) for clip in corpus.values() if clip.comparisons]
        if self.anchor == "auto" and self.correct_levels and compared:
            from raterfuse.fusion.comparisons.correct import lag_behind  # SciPy is slow to import

            estimated = fit.with_shared_lag(fit.shared_lag_s, "given")  # the same for short clips too
            if extra_s := lag_behind([(estimated.fuse(clip), answers) for clip, answers in compared]):
                return fit.with_shared_lag(fit.shared_lag_s + extra_s, "comparisons")
        return fit

    def _from_stimulus(self, fit: ConsensusFit, corpus: Corpus) -> float | None:
        clips = [clip for clip in corpus.values() if clip.stimulus is not None]
        require(clips, "anchor=stimulus needs features of the stimulus; give some, or use anchor=panel.")
        channels = {clip.stimulus.names for clip in clips if clip.stimulus is not None}
        require(len(channels) == 1, "anchor=stimulus needs the same features, in one order, for every clip.")
        return shared_lag.from_stimulus(((clip, fit.fuse(clip).values) for clip in clips), self.constants)

    def _from_calibration(self, fit: ConsensusFit, corpus: Corpus) -> float | None:
        require(
            self.calibration, "anchor=calibration needs a calibration clip; give one, or use anchor=panel."
        )
        assert self.calibration is not None
        lags_s = {name: rater.lag_s for name, rater in fit.raters.items()}
        return shared_lag.from_calibration(self.calibration, lags_s, self.constants)


def inverted_raters(corpus: Corpus) -> frozenset[str]:
    """The raters whom `Consensus` turns over, found without the rest of its fit."""
    panel = PanelMoves(corpus, Consensus.constants)
    inverted, _ = find_inverted(panel)
    return frozenset(name for name, turned in zip(panel.names, inverted, strict=True) if turned)


METHOD = Consensus
