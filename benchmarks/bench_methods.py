"""The fusion methods: peak memory, the cost of EM, DBA against its peers, and ordinal data."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import raterfuse as rf
from benchmarks.harness import CLIP_S, VERBIO_CLIPS, Row, best_of, python, real_data
from raterfuse import fusion
from raterfuse.datasets import green
from raterfuse.fusion.comparisons.choose import choose_comparisons
from raterfuse.fusion.comparisons.correct import correct_levels
from raterfuse.metrics import pearson
from raterfuse.simulation.raters import simulate
from tests.support.judges import simulated_answers

SIZES = {"ten times VerBIO": (10 * VERBIO_CLIPS, CLIP_S, 1.0), "one hour at 25 Hz": (1, 3600, 25.0)}
FEATURES = 88
SEEDS = 10


def rows() -> Iterator[Row]:
    yield from memory()  # first: a child process starts from its parent's peak
    yield from em_time()
    if data := real_data():
        yield from dba_peers(data)
        yield real_comparisons(data)
        yield from comparisons(data)
        yield from events(data)


def em_time() -> Iterator[Row]:
    corpus, _ = simulate(VERBIO_CLIPS, CLIP_S)
    for name in ("gaussian", "skew_normal"):
        seconds = best_of(lambda name=name: rf.fuse(corpus, "em", distribution=name), 1)
        yield Row(f"em, {name}: fit and fuse at VerBIO's size", seconds, "s")


def fuse_simulated(
    name: str, settings: dict[str, object], clips: int, seconds: float, rate_hz: float
) -> None:
    method, rng = fusion.build(name, settings), np.random.default_rng(0)
    corpus, truth = simulate(clips, seconds, rate_hz=rate_hz)
    for clip, trace in truth.items() if method.needs_stimulus else ():
        features = rf.Signal(trace + 5 * rng.random((FEATURES, len(trace))), rate_hz=rate_hz)
        corpus[clip] = replace(corpus[clip], stimulus=features)
    assert not any(np.isnan(gold.values).any() for gold in rf.fuse(corpus, method).values())


def memory() -> Iterator[Row]:
    """Peak memory does not grow with the rounds, so methods that have them stop after the first."""
    for name, settings in [*((name, {}) for name in fusion.names()), ("em", {"distribution": "skew_normal"})]:
        label = ", ".join([name, *settings.values()])
        short = {"max_iter": 1} if "max_iter" in fusion.settings_of(fusion.find(name)) else {}
        for size, shape in SIZES.items():
            call = f"fuse_simulated({name!r}, {settings | short}, *{shape})"
            cost = python(f"from benchmarks.bench_methods import fuse_simulated; {call}")
            detail = f"{cost.seconds:.1f} s with start-up and simulation{', one round' if short else ''}"
            yield Row(f"{label}: {size}", cost.peak_mb, "MB", detail, at_most=4000)


def dba_peers(data: Path) -> Iterator[Row]:
    from dtaidistance.dtw_barycenter import dba_loop

    with warnings.catch_warnings(action="ignore"):
        from tslearn.barycenters import dtw_barycenter_averaging

    corpus = green.load(root=data / "green", task="A").corpus
    values = corpus["TaskA"].values.copy()
    ours = best_of(lambda: rf.fuse(corpus, "dba"))
    peers = {
        "tslearn": lambda: dtw_barycenter_averaging(values, max_iter=10, tol=0),
        "dtaidistance": lambda: dba_loop(values, max_it=10, thr=None, use_c=True),
    }
    for peer, work in peers.items():
        theirs = best_of(work)
        detail = (
            f"{1e3 * ours:.0f} ms with the medoid search, against {1e3 * theirs:.0f} ms without; ten rounds"
        )
        yield Row(f"dba on green A against {peer}", theirs / ours, "x", detail, at_least=2)


def real_comparisons(data: Path) -> Row:
    dataset, table = green.load(root=data / "green", task="A"), pd.read_csv(data / "green-comparisons.csv")
    parts = ("reference", "nearer", "farther")
    lengths = [table[f"{part}_end_s"] - table[f"{part}_s"] for part in parts]
    answers = rf.Comparisons(**{f"{part}_s": table[f"{part}_s"] for part in parts}, excerpt_s=lengths)
    gold = rf.fuse(replace(dataset.corpus["TaskA"], comparisons=answers))["clip"]
    r = pearson(gold.values, dataset.truth["TaskA"].values[0])
    return Row(f"Green A with {answers.count} real comparisons", r, "r", gold.shift_note, at_least=0.96)


def comparisons(data: Path) -> Iterator[Row]:
    """Real ratings, corrected by a simulated judge who answers 300 questions and is wrong one time in ten."""
    dataset = green.load(root=data / "green", task="A")
    clip, truth = replace(dataset.corpus["TaskA"], stimulus=dataset.features["TaskA"]), dataset.truth["TaskA"]
    gold = rf.fuse(clip, anchor="stimulus")["clip"]
    for how in ("chosen", "random"):
        scores = []
        for seed in range(SEEDS):
            drawn = np.random.default_rng([1, seed]).random((300, int(gold.duration_s / 2))).argsort()[:, :3]
            questions = choose_comparisons(gold, 300, seed=seed) if how == "chosen" else 2.0 * drawn
            answers = simulated_answers(truth, questions, excerpt_s=2.0, seed=seed)
            scores.append(pearson(correct_levels(gold, answers, (0, 1)).values, truth.values[0]))
        detail = f"{min(scores):.3f} to {max(scores):.3f} over {SEEDS} seeds"
        yield Row(f"Green A, simulated comparisons, {how}", np.mean(scores), "r", detail, at_least=0.95)


def events(data: Path) -> Iterator[Row]:
    """Change events simulated from four real traces, fused by `ordinal` and by averaging their sums."""
    for task, missed in product("AB", (0.0, 0.3)):
        dataset = green.load(root=data / "green", task=task)
        ((name, clip),) = dataset.corpus.items()
        scores = []
        for rng in map(np.random.default_rng, range(SEEDS)):
            traces = rng.choice(clip.values, 4, replace=False)
            steps = np.diff(np.floor(traces / (0.5 * traces.std(axis=1, keepdims=True))), prepend=np.nan)
            sums = rf.Ratings(np.nancumsum(steps * (rng.random(steps.shape) >= missed), axis=1), rate_hz=1.0)
            golds = [
                rf.fuse({name: replace(sums, changes=sums)}, method)[name] for method in ("ordinal", "mean")
            ]
            scores.append([pearson(gold.values, dataset.truth[name].values[0]) for gold in golds])
        ordinal, mean = np.mean(scores, axis=0)
        what = f"Green {task}, ordinal on simulated events, {missed:.0%} missed"
        yield Row(what, ordinal, "r", f"the mean of the running sums has {mean:.3f}")
