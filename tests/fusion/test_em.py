from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.signal import savgol_filter
from scipy.stats import skewnorm

import raterfuse as rf
from raterfuse.fusion.em import banded
from raterfuse.fusion.em.gaussian import RaterFilter
from raterfuse.simulation.raters import hidden_trace, simulate

CORPUS, _ = simulate(4, 60)


def filter_matrix(taps, samples, w_d):
    return sum(tap * np.eye(samples, k=k - w_d) for k, tap in enumerate(taps))


def dense_em(clips, w_d, w_a, rounds, savgol):
    """Eqs. 7 to 10 of the stress paper as written, on clips of (raters, samples)."""
    raters, units = len(clips[0]), np.eye(w_d + w_a + 1)
    golds = [clip.mean(axis=0) for clip in clips]
    taps, biases, sigmas = np.tile(units[w_d], (raters, 1)), np.zeros(raters), np.zeros(raters)
    for _ in range(rounds):
        a = np.vstack([np.array([filter_matrix(u, len(g), w_d) @ g for u in units]).T for g in golds])
        for n, y in enumerate(np.hstack(clips)):
            residual = y - a @ taps[n]
            taps[n] = np.linalg.solve(a.T @ a, a.T @ (y - biases[n]))
            biases[n] = residual.mean()
            sigmas[n] = np.sqrt(np.mean((residual - biases[n]) ** 2))
        for s, clip in enumerate(clips):
            f = [filter_matrix(tap, clip.shape[1], w_d) for tap in taps]
            gold = np.linalg.solve(
                sum(m.T @ m for m in f), sum(m.T @ (y - b) for m, y, b in zip(f, clip, biases, strict=True))
            )
            golds[s] = savgol_filter(gold, 5, 3).clip(0, 1) if savgol else gold
    return golds, taps, biases, sigmas


@given(st.integers(0, 999), st.integers(0, 6), st.integers(0, 3), st.integers(2, 5), st.booleans())
def test_banded_rounds_equal_the_dense_equations(seed, w_d, w_a, raters, savgol):
    rng = np.random.default_rng(seed)
    clips = [rng.random((raters, samples)) for samples in (25, *rng.integers(5, 40, 2))]
    corpus = {str(s): rf.Ratings(clip, rate_hz=1.0, scale=(0, 1)) for s, clip in enumerate(clips)}
    fit = rf.EM(w_d=w_d, w_a=w_a, max_iter=3, tol=0, savgol=savgol, clamp=savgol).fit(corpus)
    golds, taps, biases, sigmas = dense_em(clips, w_d, w_a, 3, savgol)
    assert_allclose([rater.taps for rater in fit.raters.values()], taps, atol=1e-7)
    assert_allclose([(r.bias, r.sigma) for r in fit.raters.values()], np.c_[biases, sigmas], atol=1e-7)
    for gold, wanted in zip(fit.fuse_all(corpus).values(), golds, strict=True):
        assert_allclose(gold.values, wanted.clip(0, 1), atol=1e-7)


@pytest.mark.parametrize("setting", ["mean_6_2", "selective_6_2", "selective_4_0", "mean_0_2"])
def test_ten_rounds_equal_the_output_of_the_authors_code(real_data, setting):
    ratings = pd.read_csv(real_data / "em-reference/ratings.csv").groupby("clip")
    corpus = {name: rf.Ratings(rows.iloc[:, 2:].T, rate_hz=1.0, scale=(0, 1)) for name, rows in ratings}
    start, w_d, w_a = setting.split("_")
    golds = rf.fuse(corpus, "em", initialization=start, w_d=int(w_d), w_a=int(w_a), max_iter=10, tol=0)
    wanted = pd.read_csv(real_data / "em-reference/gold_after_10_rounds.csv")[setting]
    assert_allclose(np.concatenate([gold.values for gold in golds.values()]), wanted, atol=1e-8)


@given(st.integers(0, 999), st.booleans())
def test_with_gaps_and_partial_panels_both_steps_use_the_rated_samples_alone(seed, steady):
    rng = np.random.default_rng(seed)
    values = rng.random((3, 3, 20))
    values[rng.random(values.shape) < 0.2] = values[1, 0] = np.nan
    joined = rf.EM(w_d=3, w_a=1).join([rf.Ratings(v, rate_hz=1.0) for v in values], 1.0, (0, 1), 3)
    taps, rated = rng.random((3, 5)), ~np.isnan(np.hstack(values))
    weights = [t.rated * (2.0 if steady else rng.random(len(t.rated))) for t in joined.tracks]
    gram, moment = np.diag(joined.pull[joined.inside]), (joined.pull * joined.start)[joined.inside]
    for track, tap, weight, kept in zip(joined.tracks, taps, weights, rated, strict=True):
        f = np.kron(np.eye(3), filter_matrix(tap, 20, 3))[kept]
        own = track.rated > 0
        gram, moment = gram + f.T * weight[own] @ f, moment + f.T @ (weight * track.values)[own]
        a = np.array(
            [
                np.kron(np.eye(3), filter_matrix(u, 20, 3))[kept] @ joined.start[joined.inside]
                for u in np.eye(5)
            ]
        )
        assert_allclose(track.gram(joined.seen(track, joined.start)), a @ a.T, atol=1e-10)
    gold = joined.solve(taps, weights, [track.values for track in joined.tracks], steady=steady)
    assert_allclose(gold[joined.inside], np.linalg.solve(gram, moment), atol=1e-7)


def test_solving_in_blocks_changes_nothing(monkeypatch):
    whole = rf.fuse(CORPUS, "em", max_iter=3)
    monkeypatch.setattr(banded, "_BAND_CELLS", 700)
    for name, gold in rf.fuse(CORPUS, "em", max_iter=3).items():
        assert_allclose(gold.values, whole[name].values, atol=1e-10)


def test_a_late_rater_has_the_later_filter_with_windows_in_seconds():
    truth = hidden_trace(600, 2.0, np.random.default_rng(0)) + np.random.default_rng(1).normal(0, 0.3, 600)
    clip = rf.Ratings([truth, truth, truth, np.roll(truth, 4)], raters=tuple("abcd"), rate_hz=2.0)
    filters = rf.EM(w_d=3, w_a=1, max_rate_hz=2, savgol=False).fit({"clip": clip}).filters()
    assert_allclose(filters["a"][0], np.arange(-1, 3.1, 0.5))
    assert [lags[weights.argmax()] for lags, weights in filters.values()] == [0, 0, 0, 2]


def test_fast_ratings_are_fitted_at_the_papers_rate_and_come_back_on_their_own_clock():
    slow = CORPUS["clip01"]
    fast = replace(slow, values=slow.values.repeat(9, axis=1), rate_hz=9.0)
    gold = rf.fuse(fast, "em")["clip"]
    assert (gold.rate_hz, gold.samples) == (9, fast.samples)
    assert_allclose(gold.values[4::9], rf.fuse(slow, "em")["clip"].values, atol=1e-6)
    assert "Fused at 1 Hz" in gold.notes[0]


def test_the_notes_say_when_the_rounds_ran_out():
    assert rf.fuse(CORPUS, "em", max_iter=2).notes == [
        "em had not settled after 2 rounds; fusion.max_iter allows more."
    ]
    assert not rf.fuse(CORPUS, "em", tol=1).notes


def test_converged_is_false_when_the_rounds_run_out():
    assert not rf.EM(max_iter=2, tol=1e-9).fit(CORPUS).converged
    fit = rf.EM(tol=1e-2).fit(CORPUS)
    assert fit.converged and len(fit.curves()["loss"]) < len(rf.EM(tol=1e-4).fit(CORPUS).losses)


def test_a_stranger_is_named_in_the_notes():
    clip = replace(CORPUS["clip01"], raters=("sim1", "sim2", "sim3", "new"))
    (note,) = rf.EM().fit(CORPUS).fuse(clip).notes
    assert "'new'" in note


@pytest.mark.parametrize("shape", [4.0, -4.0])
def test_skew_normal_recovers_the_shape_given_the_true_trace(shape):
    rng = np.random.default_rng(0)
    truth = rng.uniform(0.2, 0.8, 10_000)
    noise = skewnorm.rvs(shape, scale=0.05, size=len(truth), random_state=rng)
    clip = rf.Ratings([np.convolve(truth, [0.6, 0.4])[:-1] + noise], rate_hz=1.0)
    method = rf.EM(distribution="skew_normal", w_d=1, w_a=0)
    joined, raters = method.join([clip], 1.0, (0, 1), 1), [RaterFilter(taps=(0.0, 1.0))]
    steps, gold = method.noise(), np.append(0, truth)
    for _ in range(50):
        raters = steps.maximize(joined, gold, raters, steps.errors(joined, gold, raters))
    assert raters[0].shape == pytest.approx(shape, rel=0.25)
    assert raters[0].sigma == pytest.approx(0.05, rel=0.1)
    assert_allclose(raters[0].taps, [0.4, 0.6], atol=0.02)


@pytest.mark.parametrize("weighted", [True, False])
def test_skew_normal_with_shape_zero_equals_the_gaussian(weighted):
    skew = rf.fuse(CORPUS, "em", distribution="skew_normal", shape=0, weighted=weighted, max_iter=8)
    for name, gold in rf.fuse(CORPUS, "em", weighted=weighted, max_iter=8).items():
        assert_allclose(skew[name].values, gold.values, atol=1e-6)


def test_an_unseen_clip_maximizes_scipys_skew_normal_likelihood():
    method = rf.EM(distribution="skew_normal", w_d=1, w_a=0, savgol=False, clamp=False)
    raters = {
        "a": RaterFilter(taps=(0.2, 0.8), bias=-0.05, sigma=0.1, shape=3.0),
        "b": RaterFilter(taps=(0.4, 0.5), bias=0.1, sigma=0.2, shape=-5.0),
    }
    values = np.random.default_rng(0).uniform(0.3, 0.7, (2, 12))
    fit = replace(method.fit(CORPUS), raters=raters, span=(0.0, 1.0))

    def cost(gold):
        return -sum(
            skewnorm.logpdf(y, r.shape, filter_matrix(r.taps, 12, 1) @ gold + r.bias, r.sigma).sum()
            for y, r in zip(values, raters.values(), strict=True)
        )

    gold = fit.fuse(rf.Ratings(values, raters=("a", "b"), rate_hz=1.0))
    assert_allclose(gold.values, minimize(cost, values[0]).x, atol=1e-5)


def test_weighting_by_sigma_does_not_hand_the_gold_standard_to_one_rater():
    sigmas = [r.sigma for r in rf.EM(weighted=True, savgol=False, tol=0).fit(CORPUS).raters.values()]
    assert min(sigmas) > 0.25 * max(sigmas)


@pytest.mark.parametrize(
    "setting", [{"w_d": -1}, {"max_iter": 0}, {"distribution": "normal"}, {"w_d": 1e300}]
)
def test_a_bad_setting_is_refused_by_name(setting):
    with pytest.raises(rf.InputError, match=next(iter(setting))):
        rf.fuse(CORPUS, "em", **setting)
