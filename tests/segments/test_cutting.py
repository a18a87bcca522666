import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from raterfuse.ratings import Gold
from raterfuse.segments.cutting import cut_at_changes, cut_evenly, describe


@pytest.mark.parametrize("rate_hz", [1, 4, 25])
def test_steps_are_found_at_any_rate_and_a_gap_ends_a_segment(rate_hz):
    levels = np.repeat([1, 4, np.nan, 4, 2], np.array([20, 15, 3, 12, 30]) * rate_hz)
    gold = Gold(levels + np.random.default_rng(0).normal(0, 0.1, len(levels)), rate_hz=rate_hz, start_s=10)
    assert cut_at_changes(gold, 5, step=1).tolist() == [[10, 30], [30, 45], [48, 60], [60, 90]]


def test_a_short_rest_joins_the_last_even_segment():
    assert cut_evenly(Gold(np.ones(24), rate_hz=1), 10).tolist() == [[0, 10], [10, 24]]
    assert cut_evenly(Gold(np.ones(26), rate_hz=1), 10).tolist() == [[0, 10], [10, 20], [20, 26]]


@given(st.integers(0, 1000))
def test_descriptions_equal_numpys_on_each_segment(seed):
    rng = np.random.default_rng(seed)
    values = np.where(rng.random(60) < 0.1, np.nan, rng.normal(size=60))
    first = rng.integers(0, 45, 4)
    after = first + rng.integers(8, 15, 4)
    found = describe(Gold(values, rate_hz=2, start_s=3), 3 + np.column_stack([first, after]) / 2)
    for row, (start, end) in enumerate(zip(first, after, strict=True)):
        index = start + np.flatnonzero(~np.isnan(values[start:end]))
        piece, slope = values[index], np.polyfit(index, values[index], 1)[0]
        expected = [piece.mean(), piece.std(), piece.min(), piece.max(), slope * (end - start - 1)]
        np.testing.assert_allclose([column[row] for column in found], expected, atol=1e-9)
