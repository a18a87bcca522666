"""The default method: raters are timed, scaled and weighted against each other, averaged and filtered."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

from raterfuse.errors import require
from raterfuse.fusion.consensus import anchor as anchors
from raterfuse.fusion.consensus.estimation import fit_panel, moved
from raterfuse.fusion.consensus.fit import ConsensusFit
from raterfuse.fusion.consensus.raters import Rater
from raterfuse.fusion.method import Method
from raterfuse.ratings import Corpus, Ratings

__all__ = ["Consensus", "ConsensusFit", "Rater"]

_UNMEASURED = {
    "stimulus": "No feature of the stimulus clearly leads the ratings",
    "calibration": "No rater of this corpus clearly followed the calibration clip",
}


@dataclass(frozen=True, kw_only=True)
class Consensus(Method):
    """`anchor` is what fixes the lag that all raters share: "auto" is the calibration clip, or the panel."""

    anchor: Literal["auto", "panel", "stimulus", "calibration"] = "auto"
    calibration: Ratings | None = None  # its `stimulus` is the trace that the raters had to follow

    def validate(self) -> None:
        require(
            self.calibration is None or self.calibration.stimulus is not None,
            "The calibration clip has no stimulus; give it the trace that the raters had to follow.",
        )

    @property
    def needs_stimulus(self) -> bool:
        return self.anchor == "stimulus"

    def fit(self, corpus: Corpus) -> ConsensusFit:
        require(corpus, "The corpus has no clip.")
        fit = fit_panel(corpus)
        if self.anchor == "panel" or (self.anchor == "auto" and self.calibration is None):
            return fit
        panel_clock = moved(fit, -fit.shared_lag_s, "panel")
        source = "stimulus" if self.needs_stimulus else "calibration"
        lag_s = (self._from_stimulus if self.needs_stimulus else self._from_calibration)(panel_clock, corpus)
        if lag_s is None:
            return replace(fit, notes=(f"{_UNMEASURED[source]}, so the shared lag is the panel's guess.",))
        return moved(panel_clock, lag_s, source)

    def _from_stimulus(self, fit: ConsensusFit, corpus: Corpus) -> float | None:
        clips = [clip for clip in corpus.values() if clip.stimulus is not None]
        require(clips, "anchor=stimulus needs features of the stimulus; give some, or use anchor=panel.")
        channels = {clip.stimulus.names for clip in clips if clip.stimulus is not None}
        require(len(channels) == 1, "anchor=stimulus needs the same features, in one order, for every clip.")
        return anchors.from_stimulus((clip, fit.fuse(clip).values) for clip in clips)

    def _from_calibration(self, fit: ConsensusFit, corpus: Corpus) -> float | None:
        require(
            self.calibration, "anchor=calibration needs a calibration clip; give one, or use anchor=panel."
        )
        assert self.calibration is not None
        return anchors.from_calibration(self.calibration, {name: r.lag_s for name, r in fit.raters.items()})


METHOD = Consensus
