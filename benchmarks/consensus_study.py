"""The tables of docs/consensus.md: ``RATERFUSE_DATA=... python -m benchmarks.consensus_study [table]``."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
from tqdm import tqdm

import raterfuse as rf
from benchmarks.harness import real_data
from raterfuse import fusion
from raterfuse.dataset import Dataset
from raterfuse.evaluation.referee import HeldOut, SplitHalf
from raterfuse.evaluation.trial import Trial
from raterfuse.fusion.consensus import anchor, denoise, lags, trust
from raterfuse.metrics import spearman
from tests.support.real_raters import HEADLINE, Draw, Panel

Table = Iterator[Sequence[object]]

VARIANTS = (
    *(Draw(source, 3, 30, variant="crowd") for source in ("green A", "green B")),
    *(Draw(source, 4, 30, rate_hz=0.5, variant="fast") for source in ("green A", "green B")),
    Draw("green A", 4, 30, rate_hz=10.0),
    Draw("green B", 4, 30, rate_hz=0.5),
    Draw("green B", 4, 30, variant="gaps"),
    Draw("green A", 3, 200, variant="excerpts"),
    Draw("pitch", 3, 100),
    Draw("pitch", 12, 40),
    Draw("pitch", 5, 100, rate_hz=50.0),
    *(
        draw
        for source, rate_hz in (("films", 1.0), ("tension", 2.0))
        for draw in (
            Draw(source, 2, 40, 10, rate_hz),
            Draw(source, 12, 20, 10, rate_hz),
            Draw(source, 4, 200, 1, rate_hz),
            *(Draw(source, 4, 20, None, rate_hz, v) for v in ("excerpts", "gaps", "new raters", "units")),
        )
    ),
)
CONSTANTS = {
    trust: "SLOPE_SHARE EVIDENCE_S SPREAD_AT_CHANCE SPREAD_PER_Z CLIP_SPREAD FLOOR MOVING_S EVEN_OUT",
    lags: "BLUR_S PRIOR_S TIMING_S BLOCK_S SHORT_S USUAL_SPREAD_S",
    denoise: "WIDTH PRIOR_S PRIOR_GAIN PRIOR_WEIGHT PRIOR_CLIPS",
    anchor: "REACTION_S REACTION_PER_SPREAD UNSEEN_SPREAD_S",
}
RANKED = {
    **{
        name: (name, {}) for name in ("mean", "ewe", "selective", "dba", "raaw", "em", "triplet", "consensus")
    },
    "mean, 4 s": ("mean", {"smooth_after_s": 4}),
    "mean, 20 s": ("mean", {"smooth_after_s": 20}),
}
REFEREED = (
    *(Draw(source, 6, 10) for source in ("green A", "green B")),
    Draw("pitch", 6, 30),
    Draw("films", 6, 6, 11, 1.0),
    Draw("tension", 6, 6, 18),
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
        cells = (f"{r:.3f}" + f" ({joined:.3f})" * crowd for r, joined in pairs)
        yield draw.label, "crowd" if crowd else "truth", *cells


def accuracy(root: Path) -> Table:
    return compared(root, HEADLINE, ("mean", "ewe", "selective", "dba", "raaw", "em", "consensus"))


def variants(root: Path) -> Table:
    return compared(root, VARIANTS, ("mean", "ewe", "consensus"))


def constants(root: Path) -> Table:
    """Choose each constant, from half, the same and double, on the other sets; score the one left out."""
    draws = [draw for draw in HEADLINE if draw.panels > 1]
    families = np.array([draw.source.split()[0] for draw in draws])

    def r_with(changes: Mapping[tuple[object, str], float], chosen: Iterable[Draw] = draws) -> np.ndarray:
        with ExitStack() as stack:
            for (module, name), value in changes.items():
                stack.enter_context(patch.object(module, name, value))
            return np.array([scores(root, draw, "consensus")[0] for draw in chosen])

    shipped, tried = r_with({}), {}
    for key in tqdm([(module, name) for module, names in CONSTANTS.items() for name in names.split()]):
        value = getattr(*key)
        doubled = min(2 * value, 0.95) if key[1] in ("EVEN_OUT", "PRIOR_GAIN") else 2 * value
        tried[key] = {value: shipped} | {other: r_with({key: other}) for other in (value / 2, doubled)}
    worst = np.min([r for by_value in tried.values() for r in by_value.values()], axis=0)

    yield (
        "Set left out",
        "mean",
        "ewe",
        "As shipped",
        "Chosen on the others",
        "Constants moved",
        "Worst change",
    )
    for row, draw in enumerate(draws):
        others = families != families[row]
        best = {key: max(r, key=lambda v, r=r: np.arctanh(r[v][others]).mean()) for key, r in tried.items()}
        moved = sum(value != getattr(*key) for key, value in best.items())
        figures = *(scores(root, draw, m)[0] for m in ("mean", "ewe")), shipped[row], r_with(best, [draw])[0]
        yield draw.label, *(f"{r:.3f}" for r in figures), f"{moved} of {len(best)}", f"{worst[row]:.3f}"


def referee(root: Path) -> Table:
    """Spearman's rho, over methods, between a referee's score and the score against the reference."""
    methods = [fusion.build(*spec) for spec in RANKED.values()]
    yield (
        "Panel",
        "Referee",
        "Rho, one panel",
        "Rho, mean of panels",
        "Same, any shift",
        "Loss",
        "Loss of mean",
    )
    for draw in REFEREED:
        drawn = panels(root, draw)
        gold = [[rf.fuse(one.corpus, method) for method in methods] for one in drawn]
        true, shifted = (
            np.array([[one.score(g, shift)[0] for g in own] for one, own in zip(drawn, gold, strict=True)])
            for shift in (False, True)
        )
        for judge in (HeldOut(), SplitHalf()):
            datasets = [Dataset(name=draw.source, corpus=one.corpus) for one in drawn]
            trials = [[Trial(dataset=d, method=m, gold={}, folds=()) for m in methods] for d in datasets]
            said = np.array([[judge.evaluate(trial).metrics["r"] for trial in own] for own in trials])
            lost = true.max(axis=1) - true[np.arange(len(true)), said.argmax(axis=1)]
            rhos = (
                np.mean(list(map(spearman, said, true))),
                *(spearman(said.mean(axis=0), r.mean(axis=0)) for r in (true, shifted)),
            )
            losses = lost.mean(), np.mean(true.max(axis=1) - true[:, 0])
            yield draw.label, judge.name, *(f"{rho:.2f}" for rho in rhos), *(f"{r:.3f}" for r in losses)


def main() -> None:
    tables = {table.__name__: table for table in (accuracy, variants, constants, referee)}
    root = real_data()
    if root is None or not set(sys.argv[1:]) <= set(tables):
        sys.exit(f"Set RATERFUSE_DATA to the folder of real ratings, and name any of: {', '.join(tables)}.")
    for name in sys.argv[1:] or tables:
        print(f"\n### {name}\n")
        for number, row in enumerate(tables[name](root)):
            print(
                "|",
                " | ".join(map(str, row)),
                "|" + ("\n" + "|---" * len(row) + "|") * (not number),
                flush=True,
            )


if __name__ == "__main__":
    main()
