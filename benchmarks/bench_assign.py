"""`rf.assign`: how long a choice takes, and what four chosen ratings a clip are worth on real raters."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

import raterfuse as rf
from benchmarks.harness import CLIP_S, Row, best_of, real_data
from raterfuse.metrics import pearson
from raterfuse.ratings import Array, Corpus, Gold, panel
from raterfuse.simulation.raters import SimulatedRater, hidden_trace, rate_clip
from raterfuse.timegrid import advance, bridge, resample

RATERS, CLIPS = 500, 1000
ON_CALL, EACH, BATCH, PANELS = 14, 4, 4, 30


def crowd(each: int) -> Corpus:
    rng = np.random.default_rng(0)
    raters = {f"sim{i}": SimulatedRater(noise=rng.uniform(0.2, 1.2)) for i in range(RATERS)}
    corpus = {}
    for index, samples in enumerate(rng.integers(CLIP_S // 2, 3 * CLIP_S // 2, CLIPS)):
        chosen = {name: raters[name] for name in rng.choice(list(raters), each, replace=False).tolist()}
        corpus[f"clip{index}"] = rate_clip(hidden_trace(samples, 1.0, rng), 1.0, rng, chosen)
    return corpus


def choice(each: int) -> Iterator[Row]:
    corpus = crowd(each)
    raters = panel(corpus)

    def choose(ratings: Corpus) -> None:
        rf.assign(ratings, clips=list(ratings), raters=raters, count=BATCH)

    # Copies, because assign remembers the clips that it has measured.
    unseen = [{name: replace(clip) for name, clip in corpus.items()} for _ in range(5)]
    first = best_of(lambda: choose(unseen.pop()), 5)
    later = best_of(lambda: choose({**corpus, "clip0": replace(corpus["clip0"])}), 6)
    size = f"{RATERS} raters, {CLIPS:,} clips, {each} ratings a clip"
    yield Row(f"A choice after a new rating, {size}", 1000 * later, "ms", at_most=100)
    yield Row(f"The first choice, {size}", 1000 * first, "ms", at_most=100 if each == EACH else None)


def assigned(corpus: Corpus, on_call: list[str]) -> Corpus:
    """The ratings that `assign` asks for, a few at a time."""
    asked: dict[str, rf.Ratings] = {}
    for _ in range(EACH * len(corpus) // BATCH):
        for clip, rater in rf.assign(asked, clips=list(corpus), raters=on_call, count=BATCH):
            asked[clip] = corpus[clip].select([*(asked[clip].raters if clip in asked else ()), rater])
    return asked


def worth(corpus: Corpus) -> tuple[float, float]:
    """For a fixed panel and for assigned ratings: how many averaged raters come as close to the rest."""
    rng, scores = np.random.default_rng(0), []
    for _ in range(PANELS):
        order = rng.permutation(panel(corpus)).tolist()
        on_call = order[:ON_CALL]
        rest = {name: clip.select(order[ON_CALL:]).values.mean(axis=0) for name, clip in corpus.items()}
        fixed = {name: clip.select(on_call[:EACH]) for name, clip in corpus.items()}
        results = [rf.fuse(fixed), rf.fuse(assigned(corpus, on_call))]
        results += [
            rf.fuse({name: clip.select(on_call[:k]) for name, clip in corpus.items()}, "mean")
            for k in range(1, ON_CALL + 1)
        ]
        scores.append([closeness(golds, rest) for golds in results])
    fixed, chosen, *means = np.mean(scores, axis=0)
    return tuple(np.interp([fixed, chosen], np.maximum.accumulate(means), range(1, ON_CALL + 1)))


def closeness(golds: Mapping[str, Gold], rest: Mapping[str, Array]) -> float:
    """The mean r over clips, at the best common shift, since the rest have a lag of their own."""
    return max(
        np.mean(
            [
                pearson(advance(gold.values, shift_s * gold.rate_hz), rest[name])
                for name, gold in golds.items()
            ]
        )
        for shift_s in np.arange(-3, 3.1, 0.5)
    )


def complete(corpus: Corpus) -> Corpus:
    """At up to 2 Hz and without gaps, from the raters who rated nearly all of every clip."""
    seen = [set(np.compress(clip.rated.mean(axis=1) > 0.9, clip.raters).tolist()) for clip in corpus.values()]
    raters = sorted(set.intersection(*seen))
    clips = {name: resample(clip.select(raters), min(2.0, clip.rate_hz)) for name, clip in corpus.items()}
    return {name: replace(clip, values=[bridge(row) for row in clip.values]) for name, clip in clips.items()}


def real_sets(data: Path) -> Iterator[tuple[str, Corpus, float | None]]:
    for name, path, target in (("films", "films/valence.csv", None), ("tension", "tension/ratings", 12)):
        corpus = complete(rf.read(data / path, quiet=True))
        yield name, corpus, target
        yield f"eight clips of {name}", dict(list(corpus.items())[:8]), None
    for dimension in ("arousal", "valence"):
        yield (
            f"music {dimension}",
            complete(rf.read(data / "music/Korhonen.mat", dimension=dimension, quiet=True)),
            None,
        )


def rows() -> Iterator[Row]:
    for each in (EACH, 10):
        yield from choice(each)
    if data := real_data():
        for name, corpus, target in real_sets(data):
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # of camps in a random panel
                fixed, chosen = worth(corpus)
            what = f"Four assigned ratings a clip on {name} are worth"
            no_harm = 0.95 * fixed  # leaves room for the luck of the panels
            yield Row(
                what, chosen, "averaged raters", f"a fixed four: {fixed:.1f}", at_least=target or no_harm
            )
