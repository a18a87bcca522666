"""Small panels drawn from sets of real raters, each with a reference that the panel had no part in."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from scipy.io import loadmat

import raterfuse as rf
from raterfuse.datasets import green
from raterfuse.fusion.mean import weighted_mean
from raterfuse.messages import plural
from raterfuse.metrics import ccc, pearson
from raterfuse.ratings import Array, Gold, panel
from raterfuse.timegrid import advance, onto, resample

CROWD_SHIFTS_S = np.arange(-3, 3.1, 0.5)  # a crowd is late too, by an unknown amount


@dataclass(frozen=True)
class Pool:
    corpus: rf.Corpus
    truth: Mapping[str, Array] | None = None


@dataclass(frozen=True)
class Panel:
    corpus: rf.Corpus
    reference: Mapping[str, Array]
    is_crowd: bool  # the reference is the mean of all other raters, not a truth

    def score(self, gold: Mapping[str, Gold]) -> tuple[float, float]:
        """The mean r over clips, and the CCC over the clips joined."""
        shifts = CROWD_SHIFTS_S if self.is_crowd else [0.0]
        moved = ([advance(g.values, shift * g.rate_hz) for g in gold.values()] for shift in shifts)
        references = [self.reference[name] for name in gold]
        scored = ((np.nanmean(list(map(pearson, traces, references))), traces) for traces in moved)
        r, best = max(scored, key=lambda pair: pair[0])
        return float(r), ccc(np.concatenate(best), np.concatenate(references))


@dataclass(frozen=True)
class Draw:
    """A way to draw panels from one set."""

    source: str
    raters: int
    panels: int
    clips: int | None = None  # None: all
    rate_hz: float = 2.0
    variant: str = ""  # "excerpts", "gaps" or "new raters"

    @property
    def label(self) -> str:
        clips = f", {plural(self.clips, 'clip')}" if self.clips else ""
        rate = f", {self.rate_hz:g} Hz" if self.rate_hz != 2 else ""
        return f"{self.source}, {self.raters} raters{clips}{rate}{self.variant and ', '}{self.variant}"

    def draw(self, root: Path, seed: int = 1) -> Iterator[Panel]:
        pool, rng = load(root, self.source, self.rate_hz), np.random.default_rng(seed)
        everyone, crowd = (
            panel(pool.corpus),
            pool.truth is None or self.variant == "excerpts",
        )
        for _ in range(self.panels):
            corpus, reference = {}, {}
            chosen = rng.choice(everyone, self.raters, replace=False).tolist()
            for name in rng.permutation(list(pool.corpus))[: self.clips].tolist():
                if self.variant == "new raters":
                    chosen = rng.choice(everyone, self.raters, replace=False).tolist()
                clip = pool.corpus[name]
                others = clip.select([rater for rater in everyone if rater not in chosen]) if crowd else None
                trace = weighted_mean(others.values) if others else pool.truth[name]
                corpus[name], reference[name] = self._altered(clip.select(chosen), trace, rng)
            yield Panel(corpus, reference, crowd)

    def _altered(self, clip: rf.Ratings, trace: Array, rng: np.random.Generator) -> tuple[rf.Ratings, Array]:
        values = clip.values.copy()
        if self.variant == "excerpts":  # 30 s, past the slider's first climb
            samples = round(30 * clip.rate_hz)
            start = rng.integers(clip.samples // 5, clip.samples - samples)
            values, trace = values[:, start : start + samples], trace[start : start + samples]
        elif self.variant == "gaps":  # each rater misses a quarter in one piece, and a tenth at random
            for row in values:
                start = rng.integers(clip.samples * 3 // 4)
                row[start : start + clip.samples // 4] = np.nan
            values[rng.random(values.shape) < 0.1] = np.nan
        return replace(clip, values=values, scale=None), trace


HEADLINE = (
    Draw("green A", 10, 1),
    Draw("green A", 4, 30),
    Draw("green B", 10, 1),
    Draw("green B", 4, 30),
    Draw("pitch", 5, 100),
    Draw("films", 4, 40, rate_hz=1.0),
    Draw("tension", 4, 40),
    Draw("music arousal", 4, 100, rate_hz=1.0),
    Draw("music valence", 4, 100, rate_hz=1.0),
)


@cache
def load(root: Path, source: str, rate_hz: float) -> Pool:
    if source.startswith("green"):
        data = green.load(root=root / "green", task=source[-1], rate_hz=rate_hz)
        return Pool(data.corpus, {name: signal.values[0] for name, signal in data.truth.items()})
    if source == "pitch":  # the traces that move, each stretched to the range 0 to 1
        ((name, clip),) = rf.read(
            root / "pitch/ratings.csv", rate_hz=rate_hz, stretch=True, quiet=True
        ).items()
        moving = [
            rater for rater, trace in zip(clip.raters, clip.values, strict=True) if np.nanstd(trace) > 0
        ]
        hertz = np.genfromtxt(root / "pitch/truth.csv", delimiter=",", names=True)["Value"]
        return Pool({name: clip.select(moving)}, {name: onto(rf.Signal(hertz, rate_hz=60.0), clip)[0]})
    if source.startswith("music"):
        pieces = loadmat(root / "music/Korhonen.mat", squeeze_me=True, struct_as_record=False)["Kor"]
        clips = [rf.Ratings(p.Data.T, rate_hz=1.0) for p in pieces if source.endswith(p.Measure.lower())]
        return Pool({f"piece {number}": resample(clip, rate_hz) for number, clip in enumerate(clips, 1)})
    path = {"films": "films/valence.csv", "tension": "tension/ratings"}[source]
    corpus = rf.read(root / path, rate_hz=rate_hz, quiet=True)
    throughout = sorted(set.intersection(*(set(clip.raters) for clip in corpus.values())))
    return Pool({name: clip.select(throughout) for name, clip in corpus.items()})
