"""selective, ewe, dba and raaw against hand calculations and independent implementations."""

import runpy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import minimize

import raterfuse as rf
from raterfuse.fusion import dba
from raterfuse.fusion.ewe import EWE
from raterfuse.fusion.raaw import RAAW
from raterfuse.fusion.simplex import on_simplex
from raterfuse.metrics import pearson


def gold(values, method, **settings):
    return rf.fuse({"clip": rf.Ratings(values, rate_hz=1.0)}, method, **settings)["clip"]


def test_selective_leaves_out_the_rater_who_agrees_with_nobody_and_says_so():
    result = gold([[1, 2, 3, 4], [3, 4, 5, 8], [9, 1, 9, 0]], "selective")
    assert_allclose(result.values, [2, 3, 4, 6])
    assert len(result.notes) == 1 and "'rater3'" in result.notes[0]


def test_selective_is_the_mean_when_nobody_agrees():
    assert_allclose(gold([[1, 2, 3], [5, 2, 1]], "selective").values, [3, 2, 2])


@given(st.integers(0, 999))
def test_ewe_weights_by_the_correlation_with_the_mean(seed):
    values = np.random.default_rng(seed).normal(size=(4, 9))
    weights = np.corrcoef(values, values.mean(axis=0))[-1, :-1].clip(0)
    assert_allclose(gold(values, "ewe").values, np.average(values, axis=0, weights=weights))


@given(st.integers(0, 999))
def test_muse_ewe_weights_by_the_mean_concordance_with_the_others(seed):
    rng = np.random.default_rng(seed)
    values = 1e6 + rng.normal(size=(4, 30)) + 2 * rng.normal(size=30) + rng.normal(size=(4, 1))
    values[rng.random(values.shape) < 0.2] = np.nan
    wanted = [np.mean([rf.ccc(values[i], other) for other in np.delete(values, i, 0)]) for i in range(4)]
    assert_allclose(EWE(definition="muse").weights(values), np.clip(wanted, 0, None), atol=1e-8)


def textbook_dtw(x, y, reach):
    cost = np.full((len(x) + 1, len(y) + 1), np.inf)
    cost[0, 0] = 0
    for i, j in np.ndindex(len(x), len(y)):
        if abs(i - j) <= reach:
            cost[i + 1, j + 1] = (x[i] - y[j]) ** 2 + min(cost[i, j], cost[i, j + 1], cost[i + 1, j])
    path = [(len(x), len(y))]
    while path[-1] != (1, 1):
        i, j = path[-1]
        path.append(min([(i - 1, j - 1), (i - 1, j), (i, j - 1)], key=cost.__getitem__))
    return cost[-1, -1], np.array(path) - 1


@given(st.integers(0, 999), st.integers(2, 20), st.sampled_from([None, 0, 1, 3, 8, 15]))
def test_dba_equals_the_textbook_algorithm(seed, samples, window_s):
    values = np.random.default_rng(seed).normal(size=(3, samples))
    reach = samples if window_s is None else window_s
    center = min(values, key=lambda x: sum(textbook_dtw(x, y, reach)[0] for y in values))
    for _ in range(2):
        paths = [textbook_dtw(center, y, reach)[1] for y in values]
        matched = np.concatenate([y[path[:, 1]] for y, path in zip(values, paths, strict=True)])
        own = np.concatenate(paths)[:, 0]
        center = np.array([matched[own == i].mean() for i in range(samples)])
    assert_allclose(gold(values, "dba", max_iter=2, window_s=window_s).values, center)


def test_dba_narrows_its_band_on_a_long_clip_and_says_so(monkeypatch):
    values = np.random.default_rng(0).normal(size=(3, 100))
    banded = gold(values, "dba", window_s=5)
    monkeypatch.setattr(dba, "MAX_CELLS", 1000)
    narrowed = gold(values, "dba")
    assert_allclose(narrowed.values, banded.values)
    assert not banded.notes and "at most 5 s apart" in narrowed.notes[0]


def wave(share):
    return np.sin(14 * share) + 0.6 * np.sin(31 * share + 1)


@pytest.mark.parametrize("samples", [200, 5000])
@pytest.mark.parametrize(
    "warp", [lambda u: u**1.2, lambda u: u**0.85, lambda u: u + 0.03 * np.sin(2 * np.pi * u)]
)
def test_raaw_undoes_a_known_smooth_warp(samples, warp):
    share = np.linspace(0, 1, samples)
    clip = rf.Ratings([wave(share), 2 * wave(share) + 1, wave(warp(share))], rate_hz=1.0)
    assert pearson(clip.values[2], wave(share)) < 0.92
    assert pearson(RAAW().aligned(clip).values[2], wave(share)) > 0.995
    assert pearson(RAAW().fuse(clip).values, wave(share)) > 0.999


def test_raaw_meets_two_oppositely_warped_raters_in_the_middle():
    share = np.linspace(0, 1, 300)
    values = np.array([wave(share**1.1), wave(share ** (1 / 1.1))])
    assert pearson(*values) < 0.6
    assert pearson(gold(values, "raaw").values, wave(share)) > 0.997


@given(st.integers(0, 999))
def test_shares_equal_those_of_a_general_solver(seed):
    rng = np.random.default_rng(seed)
    a, y, start = rng.normal(size=(9, 5)), rng.normal(size=9), np.full(5, 0.2)
    wanted = minimize(
        lambda x: np.sum((a @ x - y) ** 2),
        start,
        bounds=[(0, 1)] * 5,
        constraints={"type": "eq", "fun": lambda x: x.sum() - 1},
        tol=1e-12,
    )
    assert_allclose(on_simplex(a.T @ a, a.T @ (y - a @ start), start), wanted.x, atol=1e-5)


def test_dba_works_where_numba_has_nowhere_to_cache(monkeypatch):
    from numba.core import caching

    from raterfuse.fusion.dba import dtw

    monkeypatch.setattr(caching.CacheImpl, "_locator_classes", [])
    module = runpy.run_path(dtw.__file__)
    assert module["distance"](np.array([0.0, 4, 0, 0]), np.array([0.0, 0, 2, 0]), 1) == 4
