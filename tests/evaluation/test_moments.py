import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from raterfuse.evaluation.moments import ccc_of_sums, sums_of
from raterfuse.metrics import ccc


@given(st.integers(0, 1000), st.integers(0, 30))
def test_added_sums_give_the_ccc_of_the_joined_traces(seed, cut):
    x, y = np.random.default_rng(seed).normal([[0], [1]], 1, (2, 30))
    y[seed % 30] = np.nan
    assert ccc_of_sums(sums_of(x[:cut], y[:cut]) + sums_of(x[cut:], y[cut:])) == pytest.approx(ccc(x, y))


def test_flat_traces_score_0_and_empty_ones_nan():
    flat, empty = np.full(7, 0.1), np.empty(0)
    np.testing.assert_equal(ccc_of_sums(np.array([sums_of(flat, flat), sums_of(empty, empty)])), [0, np.nan])
