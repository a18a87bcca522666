"""The ratings as `fuse` uses them: lags taken out, inverted raters turned over, flat traces left out.

The verdicts rest on these, so that a fault that `fuse` mends is no reason to rate a clip again.
"""

from __future__ import annotations

from collections.abc import Collection, Container
from dataclasses import dataclass, replace

import numpy as np

from raterfuse.checking.camps import Camps
from raterfuse.checking.traces import in_one_unit
from raterfuse.fusion.consensus import Consensus, ConsensusFit
from raterfuse.ratings import Corpus, Ratings, panel


@dataclass(frozen=True, eq=False, kw_only=True)
class AlignedPanel:
    """All the raters or, where there are camps, one camp."""

    given: Corpus
    fit: ConsensusFit
    corpus: Corpus  # aligned, in units of each rater's standard deviation

    @classmethod
    def of(cls, given: Corpus, fit: ConsensusFit) -> AlignedPanel:
        aligned = {name: fit.aligned(clip) for name, clip in given.items()}
        corpus = {
            name: Ratings(values, raters=clip.raters, rate_hz=clip.rate_hz, start_s=clip.start_s)
            for (name, clip), values in zip(aligned.items(), in_one_unit(aligned), strict=True)
        }
        return cls(given=given, fit=fit, corpus=corpus)

    def without(self, raters: Container[str]) -> Corpus:
        """`corpus` with these raters left out of each clip that keeps two others."""
        corpus = {}
        for name, clip in self.corpus.items():
            kept = np.array([rater not in raters for rater in clip.raters]) & clip.rated.any(axis=1)
            values = np.where(kept[:, None], clip.values, np.nan)
            corpus[name] = replace(clip, values=values) if 1 < kept.sum() < len(kept) else clip
        return corpus


def aligned_panels(corpus: Corpus, camps: Camps, method: Consensus) -> list[AlignedPanel]:
    """One panel, or one for each camp. Raters in no camp go with the largest."""
    smaller = [set(camp) for camp in camps.members[1:]]
    largest = set(panel(corpus)).difference(*smaller)
    parts = [_only(corpus, raters) for raters in (largest, *smaller)] if smaller else [corpus]
    return [AlignedPanel.of(part, method.fit(part)) for part in parts]


def _only(corpus: Corpus, raters: Collection[str]) -> Corpus:
    present = {name: [rater for rater in clip.raters if rater in raters] for name, clip in corpus.items()}
    return {name: corpus[name].select(chosen) for name, chosen in present.items() if chosen}
