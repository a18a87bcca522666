"""The gold standard says only what its raters said."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import raterfuse as rf
from raterfuse.simulation.raters import SimulatedRater, simulate, wander
from raterfuse.timegrid import advance

SEEDS = range(8)


def odd_corpus(seed):
    """Six late and biased raters, the last of them inverted, at a random rate and with or without a scale."""
    rng = np.random.default_rng(seed)
    panel = {
        f"r{i}": SimulatedRater(lag_s=rng.uniform(0, 4), bias=rng.normal(0, 0.4), gain=gain, likert=seed % 2)
        for i, gain in enumerate([1, 1, 0.6, 1.2, 0.8, -1])
    }
    corpus, _ = simulate(4, 120, rate_hz=rng.choice([1.0, 2.0, 7.5]), raters=panel, seed=seed)
    return {name: replace(clip, scale=clip.scale if seed % 3 else None) for name, clip in corpus.items()}


def with_gaps(clip, rng):
    values = clip.values.copy()
    for row in values:
        start = rng.integers(clip.samples)
        row[start : start + rng.integers(clip.samples // 2)] = np.nan
    values[rng.random(values.shape) < 0.1] = np.nan
    return replace(clip, values=values)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_result_lies_within_the_aligned_ratings_and_within_its_band(seed):
    rng = np.random.default_rng(seed)
    corpus = {name: with_gaps(clip, rng) for name, clip in odd_corpus(seed).items()}
    fit = rf.Consensus().fit(corpus)
    assert fit.raters["r5"].inverted
    for clip in (*corpus.values(), corpus["clip01"].select(["r0", "r5"])):
        gold, aligned, rated = fit.fuse(clip), fit.aligned(clip).values, clip.rated.any(axis=0)
        assert (np.fmin.reduce(aligned) <= gold.values)[rated].all()
        assert (gold.values <= np.fmax.reduce(aligned))[rated].all()
        assert ((gold.lower <= gold.values) & (gold.values <= gold.upper))[rated].all()


@pytest.mark.parametrize("seed", SEEDS)
def test_aligned_ratings_are_the_raters_own_moved_by_their_lags(seed):
    corpus = odd_corpus(seed)
    fit, clip = rf.Consensus().fit(corpus), corpus["clip01"]
    aligned = fit.aligned(clip).values
    moved = [
        advance(row, fit.raters[n].lag_s * clip.rate_hz)
        for n, row in zip(clip.raters, clip.values, strict=True)
    ]
    assert_allclose(aligned[:5], moved[:5])
    assert np.corrcoef(aligned[5], moved[5])[0, 1] < -0.98


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("raters", [["r2"], ["r0", "r3"], ["r0", "r1", "r4", "r5"]], ids=len)
def test_a_unanimous_clip_is_unchanged_apart_from_the_stated_shift(seed, raters):
    corpus = odd_corpus(seed)
    clip = corpus["clip01"]
    corpus["same"] = replace(clip, values=[clip.values[0]] * len(raters), raters=raters)
    gold = rf.fuse(corpus)["same"]
    assert_allclose(gold.values, advance(clip.values[0], gold.shift_s * clip.rate_hz), atol=1e-9)
    assert not gold.inverted


@pytest.mark.parametrize("seed", SEEDS)
def test_raters_who_are_identical_throughout_are_not_moved_at_all(seed):
    rng = np.random.default_rng(seed)
    traces = [(rng.uniform(1, 5) + 0.2 * rng.normal(size=60).cumsum()).round() for _ in range(10)]
    golds = rf.fuse({str(i): rf.Ratings([trace] * 3, rate_hz=1.0) for i, trace in enumerate(traces)})
    assert_allclose([gold.values for gold in golds.values()], traces, atol=1e-9)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_clip_takes_no_shape_from_the_others(seed):
    """The other clips all rise at one moment, or all fall there. That says nothing new about the raters."""
    corpus = {name: replace(clip, scale=None) for name, clip in odd_corpus(seed).items()}
    own = corpus.pop("clip01").select(["r0", "r1", "r2", "r3"])
    shapes = []
    for sign in (1, -1):
        others = {}
        for name, clip in corpus.items():
            values = clip.values[:4] + 2 * (clip.times > 40)
            level = values.mean(axis=1, keepdims=True)
            others[name] = replace(own, values=level + sign * (values - level))
        shapes.append(rf.fuse(others | {"own": own})["own"].values)
    assert_allclose(*shapes, atol=1e-6)


def test_a_control_clip_stays_where_its_raters_hold_it():
    rng, rise = np.random.default_rng(0), 2 + 2.0 * (np.arange(120) >= 60)
    clips = [[rise + 0.6 * wander(120, 6, rng) for _ in range(4)] for _ in range(9)]
    control = np.full((4, 120), 2.0)
    control[0, 20:23] = 3
    golds = rf.fuse({str(i): rf.Ratings(values, rate_hz=1.0) for i, values in enumerate([*clips, control])})
    assert (golds["9"].values[30:] == 2).all()


def test_an_inverted_rater_who_holds_still_is_not_turned_into_another_level():
    corpus = odd_corpus(1)
    values = np.full((6, 100), 2.0)
    values[0, 20:23] = 3
    gold = rf.Consensus().fit(corpus).fuse(replace(corpus["clip01"], values=values))
    assert (gold.values[60:] == 2).all() and not gold.inverted


def test_a_brief_event_that_all_mark_keeps_its_height():
    noisy = dict.fromkeys("abcd", SimulatedRater(gain=0.3, noise=0.5, likert=False))
    corpus, _ = simulate(5, 200, rate_hz=2.0, raters=noisy)
    values = corpus["clip01"].values.copy()
    values[:, 100:104] = 5
    corpus["clip01"] = replace(corpus["clip01"], values=values)
    assert rf.fuse(corpus)["clip01"].values[95:108].max() == 5


def test_a_quick_start_that_all_make_is_not_smeared_into_the_next_seconds():
    rng, start = np.random.default_rng(0), np.where(np.arange(200) < 4, -3.0, 0.0)
    clip = rf.Ratings([start + bias + 0.4 * wander(200, 1, rng) for bias in (-3, -1, 1, 3)], rate_hz=1.0)
    gold = rf.fuse(clip, anchor=0)["clip"].values
    assert gold[5:8].mean() - gold[:3].mean() == pytest.approx(3, abs=0.6)
