"""Consensus: its cost, its accuracy on simulated raters, its shared lag and its band."""

import subprocess
import sys
import time
import timeit
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

import raterfuse as rf
from benchmarks.harness import CLIP_S, VERBIO_CLIPS, Row, python, real_data, released
from raterfuse.datasets import green
from raterfuse.metrics import pearson
from raterfuse.simulation.raters import PANEL, SimulatedRater, simulate
from tests.support.real_raters import Draw

SEEDS = 10
SHARED_LAG_S = float(np.mean([rater.lag_s for rater in PANEL.values()]))
_TIMED = f"""
import time, timeit, numpy as np, raterfuse as rf
rng = np.random.default_rng(0)
def walks(count): return rng.normal(size=(count, {CLIP_S})).cumsum(axis=1)
corpus = {{str(i): rf.Ratings(walks(1) + walks(4) / 2, rate_hz=1.0) for i in range({VERBIO_CLIPS})}}
print(min(timeit.repeat(lambda: rf.fuse(corpus), timer=time.process_time, repeat=4, number=1)))
"""
PANELS = (("films", 1.0), ("tension", 2.0), ("music arousal", 1.0))


def rows() -> Iterator[Row]:
    yield from cost()
    yield against_the_release()
    yield from simulated()
    if data := real_data():
        yield from anchored(data)
        yield from band(data)


def cost() -> Iterator[Row]:
    setup = (
        "import raterfuse as rf; from raterfuse.simulation.raters import simulate; rf.fuse(simulate({})[0])"
    )
    peak = python(setup.format(f"{10 * VERBIO_CLIPS}, {CLIP_S}")).peak_mb

    def seconds(clips: int, duration_s: float, repeats: int, **options: object) -> float:
        corpus, _ = simulate(clips, duration_s, **options)
        # CPU time: a long run is more often interrupted than a short one, which bends a ratio.
        return min(timeit.repeat(lambda: rf.fuse(corpus), timer=time.process_time, repeat=repeats, number=1))

    once, tenfold = seconds(VERBIO_CLIPS, CLIP_S, 3), seconds(10 * VERBIO_CLIPS, CLIP_S, 1)
    yield Row("consensus with its band, at VerBIO's size", once, "s", at_most=5)
    yield Row("ten times the clips", tenfold / once, "x", f"{tenfold:.1f} s, {peak:.0f} MB", at_most=13)
    short, long = (seconds(1, hours * 3600, 2, rate_hz=25.0) for hours in (0.2, 2))
    yield Row(
        "one clip at 25 Hz, ten times as long", long / short, "x", f"2 hours in {long:.2f} s", at_most=15
    )
    few, many = (
        seconds(20, CLIP_S, 2, raters=dict.fromkeys(map(str, range(n)), SimulatedRater())) for n in (20, 200)
    )
    yield Row("ten times the raters", many / few, "x", f"200 raters of 20 clips in {many:.2f} s", at_most=13)


def against_the_release() -> Row:
    with released() as (*environment, _):
        old, new = (
            float(subprocess.check_output([*e, sys.executable, "-c", _TIMED])) for e in (environment, ())
        )
    return Row(
        "consensus against version 0.1.0", new / old, "x", f"{new:.2f} s, from {old:.2f} s", at_most=1.1
    )


def simulated() -> Iterator[Row]:
    left = {method: [] for method in ("mean", "ewe", "em", "consensus")}
    errors = []
    for seed in range(SEEDS):
        corpus, truth = simulate(20, CLIP_S, seed=seed)
        for method, shares in left.items():
            gold = rf.fuse(corpus, method, **({"anchor": SHARED_LAG_S} if method == "consensus" else {}))
            shares += [1 - pearson(gold[name].values, trace) ** 2 for name, trace in truth.items()]
        fitted = rf.Consensus().fit(corpus).raters
        errors.append(np.ptp([fitted[name].lag_s - rater.lag_s for name, rater in PANEL.items()]))
    means = {method: float(np.mean(shares)) for method, shares in left.items()}
    detail = ", ".join(f"{method} {share:.3f}" for method, share in means.items())
    ratio = means.pop("consensus") / min(means.values())
    yield Row(
        "simulated, shared lag given: unexplained variance against the rest", ratio, "x", detail, at_most=0.5
    )
    detail = f"the worst pair of raters in {SEEDS} corpora; on average {np.mean(errors):.2f} s"
    yield Row("simulated: error in a difference of lags", max(errors), "s", detail, at_most=0.5)


def anchored(data: Path) -> Iterator[Row]:
    for task, target in (("A", 0.895), ("B", 0.97)):
        loaded = green.load(root=data / "green", task=task)
        ((name, clip),) = loaded.corpus.items()
        clip = replace(clip, stimulus=loaded.features[name])
        fit = rf.Consensus(anchor="stimulus").fit({name: clip})
        r = pearson(fit.fuse(clip).values, loaded.truth[name].values[0])
        yield Row(
            f"green {task}, anchor=stimulus", r, "r", f"shared lag {fit.shared_lag_s:.2f} s", at_least=target
        )


def band(data: Path) -> Iterator[Row]:
    for source, rate_hz in PANELS:
        held = []
        for one in Draw(source, 4, 60, 6, rate_hz).draw(data):
            pairs = ((gold, one.reference[name]) for name, gold in rf.fuse(one.corpus).items())
            inside = [((g.lower <= crowd) & (crowd <= g.upper))[~np.isnan(g.values)] for g, crowd in pairs]
            held.append(100 * np.concatenate(inside).mean())
        detail = "the middle half of 60 panels: {:.0f} to {:.0f}".format(*np.percentile(held, [25, 75]))
        what = f"{source}, 4 raters: the band holds the other raters' mean"
        yield Row(what, np.mean(held), "%", detail, at_least=85, at_most=95)
