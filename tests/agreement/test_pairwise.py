import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from raterfuse.agreement.pairwise import agreeing, fisher_mean, pairs, selective_set, spearman_matrix
from raterfuse.metrics import spearman


@given(
    arrays(
        float,
        array_shapes(min_dims=2, max_dims=2, max_side=9),
        elements=st.sampled_from([0, 1, 2, 7, np.nan]),
    )
)
def test_the_matrix_equals_spearman_pair_by_pair_with_ties_gaps_and_flat_raters(values):
    expected = [[spearman(x, y) for y in values] for x in values]
    np.testing.assert_allclose(spearman_matrix(values), expected, atol=1e-12)


def test_the_matrix_equals_scipy():
    from scipy.stats import spearmanr

    values = np.random.default_rng(0).integers(1, 6, (4, 50)).astype(float)
    np.testing.assert_allclose(spearman_matrix(values), spearmanr(values, axis=1).statistic)


def test_the_fisher_mean_survives_perfect_and_missing_pairs():
    assert fisher_mean([1.0, -1.0, np.nan]) == pytest.approx(0)
    assert np.isnan(fisher_mean(pairs(np.ones((1, 1)))))


def test_the_selective_set_is_everyone_when_nobody_agrees():
    values = np.array([[1, 2, 3], [3, 2, 1], [2, 2, 2.0]])
    assert not agreeing(values).any()
    assert selective_set(values).all()
