"""The tables of docs/evidence/fusion.md: ``RATERFUSE_DATA=... python -m benchmarks.consensus_study``."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

import raterfuse as rf
from benchmarks.harness import real_data
from raterfuse import fusion
from raterfuse.dataset import Dataset
from raterfuse.evaluation.referee import HeldOut
from raterfuse.evaluation.trial import Trial
from raterfuse.metrics import spearman
from tests.support.real_raters import HEADLINE, Draw, Panel

Table = Iterator[Sequence[object]]

VARIANTS = (
    Draw("green A", 3, 200, variant="excerpts"),
    Draw("green B", 4, 30, rate_hz=0.5),
    Draw("pitch", 12, 40),
    *(
        draw
        for source, rate_hz in (("films", 1.0), ("tension", 2.0), ("music arousal", 1.0))
        for draw in (
            Draw(source, 2, 30, 6, rate_hz),
            Draw(source, 12, 15, 6, rate_hz),
            Draw(source, 4, 150, 1, rate_hz),
            *(Draw(source, 4, 20, 6, rate_hz, variant) for variant in ("excerpts", "gaps", "new raters")),
        )
    ),
)
RANKED = {
    **{name: (name, {}) for name in ("mean", "ewe", "selective", "em", "consensus")},
    "mean, 4 s": ("mean", {"smooth_after_s": 4}),
    "mean, 20 s": ("mean", {"smooth_after_s": 20}),
}
RANKED_ON = (
    *(Draw(source, 6, 10) for source in ("green A", "green B")),
    Draw("pitch", 6, 30),
    Draw("films", 6, 6, 8, 1.0),
    Draw("tension", 6, 6, 8),
)


@cache
def panels(root: Path, draw: Draw) -> list[Panel]:
    return list(draw.draw(root))


def scores(root: Path, draw: Draw, method: str) -> np.ndarray:
    return np.mean([one.score(rf.fuse(one.corpus, method)) for one in panels(root, draw)], axis=0)


def compared(root: Path, draws: Iterable[Draw], methods: Sequence[str]) -> Table:
    yield "Panel", "Reference", *methods
    for draw in draws:
        crowd = panels(root, draw)[0].is_crowd
        pairs = (scores(root, draw, method) for method in methods)
        cells = (f"{r:.3f} ({joined:.3f})" if crowd else f"{r:.3f}" for r, joined in pairs)
        yield draw.label, "crowd" if crowd else "truth", *cells


def accuracy(root: Path) -> Table:
    return compared(root, HEADLINE, ("mean", "ewe", "em", "consensus"))


def variants(root: Path) -> Table:
    return compared(root, VARIANTS, ("mean", "ewe", "consensus"))


def held_out(root: Path) -> Table:
    """The r that is lost by taking the held-out-rater test's winner, and by always taking the mean."""
    methods = [fusion.build(*spec) for spec in RANKED.values()]
    yield "Panel", "Rho of the rankings", "Loss", "Loss of the mean"
    for draw in RANKED_ON:
        drawn = panels(root, draw)
        true = np.array([[one.score(rf.fuse(one.corpus, method))[0] for method in methods] for one in drawn])
        datasets = [Dataset(name=draw.source, corpus=one.corpus) for one in drawn]
        trials = [[Trial(dataset=d, method=m, gold={}, folds=()) for m in methods] for d in datasets]
        said = np.array([[HeldOut().evaluate(trial).metrics["r"] for trial in own] for own in trials])
        lost = true.max(axis=1, keepdims=True) - true
        losses = lost[np.arange(len(true)), said.argmax(axis=1)].mean(), lost[:, 0].mean()
        yield draw.label, f"{np.mean(list(map(spearman, said, true))):.2f}", *(f"{r:.3f}" for r in losses)


def main() -> None:
    tables = {table.__name__: table for table in (accuracy, variants, held_out)}
    root = real_data()
    if root is None or not set(sys.argv[1:]) <= set(tables):
        sys.exit(f"Set RATERFUSE_DATA to the folder of real ratings, and name any of: {', '.join(tables)}.")
    for name in sys.argv[1:] or tables:
        print(f"\n### {name}\n")
        for number, row in enumerate(tables[name](root)):
            print("|", " | ".join(map(str, row)), "|", flush=True)
            if number == 0:
                print("|---" * len(row) + "|")


if __name__ == "__main__":
    main()
