import audmetric
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import raterfuse as rf
from raterfuse.metrics import mse, pearson, spearman


@given(st.integers(0, 10_000))
def test_metrics_equal_independent_implementations_on_the_shared_samples(seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(1, 6, 60).astype(float)
    y = np.round(x + rng.normal(1, 2, 60))
    gappy = np.where(rng.random(60) < 0.2, np.nan, x)
    a, b = x[~np.isnan(gappy)], y[~np.isnan(gappy)]
    assert rf.ccc(gappy, y) == pytest.approx(audmetric.concordance_cc(a, b))
    assert pearson(gappy, y) == pytest.approx(stats.pearsonr(a, b).statistic)
    assert spearman(gappy, y) == pytest.approx(stats.spearmanr(a, b).statistic)
    assert mse(gappy, y) == pytest.approx(audmetric.mean_squared_error(a, b))


@pytest.mark.parametrize("metric", [rf.ccc, pearson, spearman])
def test_a_constant_agrees_with_nothing(metric):
    assert metric([0.1] * 3, [1, 2, 3]) == 0


@pytest.mark.parametrize("metric", [rf.ccc, pearson, spearman, mse])
def test_traces_that_never_overlap_have_no_score(metric):
    assert np.isnan(metric([1, np.nan], [np.nan, 1]))


def test_traces_of_unequal_length_are_refused():
    with pytest.raises(rf.InputError, match="must be equal"):
        rf.ccc([1, 2, 3], [1, 2])
