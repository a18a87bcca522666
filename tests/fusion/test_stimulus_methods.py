from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import raterfuse as rf
from raterfuse.fusion.feature_em import FeatureEM
from raterfuse.fusion.lagged_mean import LaggedMean
from raterfuse.metrics import pearson
from raterfuse.simulation.raters import SimulatedRater, simulate

LAGS_S = {"a": 0.6, "b": 2.0, "c": 3.4}
PANEL = {name: SimulatedRater(lag_s=lag_s, noise=0.1, likert=False) for name, lag_s in LAGS_S.items()}


def with_features(rate_hz):
    """Features on a clock of their own: the truth in odd units with noise, noise alone, and a constant."""
    corpus, truth = simulate(4, 200, rate_hz=rate_hz, raters=PANEL)
    rng = np.random.default_rng(1)
    for name, trace in truth.items():
        noise = rng.normal(size=(2, len(trace)))
        values = np.array([-1e4 * (trace + 0.1 * noise[0]), noise[1], np.full(len(trace), 0.1)])
        values[:, 40:45] = np.nan
        stimulus = rf.Signal(values[:, 3:].repeat(2, axis=1), rate_hz=2 * rate_hz, start_s=3 / rate_hz)
        corpus[name] = replace(corpus[name], stimulus=stimulus)
    return corpus, truth


@pytest.mark.parametrize("rate_hz", [1.0, 10.0])
def test_lagged_mean_finds_each_lag_to_a_fraction_of_a_second(rate_hz):
    corpus, truth = with_features(rate_hz)
    fit = LaggedMean().fit(corpus)
    assert fit.lags_s == pytest.approx(LAGS_S, abs=0.15)
    gold = fit.fuse(replace(corpus["clip01"], stimulus=None))
    assert gold.anchor == "stimulus" and rf.ccc(gold.values, truth["clip01"]) > 0.99


def test_feature_em_has_causal_averages_near_each_lag():
    corpus, truth = with_features(1.0)
    fit = FeatureEM().fit(corpus)
    for name, (lags_s, weights) in fit.filters().items():
        assert lags_s.min() == 0 and weights.min() >= 0
        assert_allclose(weights.sum(), 1)
        assert lags_s @ weights == pytest.approx(LAGS_S[name], abs=0.7)
    assert rf.ccc(fit.fuse(corpus["clip01"]).values, truth["clip01"]) > 0.97


def test_feature_em_follows_the_raters_when_the_features_say_nothing():
    corpus, _ = simulate(3, 200, raters=PANEL)
    rng = np.random.default_rng(0)
    noisy = {
        n: replace(c, stimulus=rf.Signal(rng.normal(size=(9, c.samples)), rate_hz=1.0))
        for n, c in corpus.items()
    }
    assert pearson(rf.fuse(noisy, "feature_em")["clip01"].values, corpus["clip01"].values[0]) > 0.85


@pytest.mark.parametrize("method", ["lagged_mean", "feature_em"])
@pytest.mark.parametrize(
    ("stimulus", "cause"),
    [(None, "'clip02' has no stimulus"), (rf.Signal([1, 2], rate_hz=1.0), "'clip02' has 1 feat")],
)
def test_missing_or_mismatched_features_are_refused_by_clip(method, stimulus, cause):
    corpus, _ = with_features(1.0)
    with pytest.raises(rf.InputError, match=cause):
        rf.fuse(corpus | {"clip02": replace(corpus["clip02"], stimulus=stimulus)}, method)
