import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from raterfuse.ratings import Ratings, Signal
from raterfuse.timegrid import advance, bridge, hold, onto, resample

seeds = st.integers(0, 10_000)


def test_a_sample_is_the_time_weighted_mean_of_what_held():
    held = hold(np.array([0.0, 0.25, 1.0]), np.array([1.0, 5.0, 2.0]), 2.0, rate_hz=1, start_s=0, samples=2)
    assert held.tolist() == [4.0, 2.0]


def test_the_last_of_several_events_at_one_time_counts():
    held = hold(np.array([0.0, 0.0]), np.array([1.0, 3.0]), 1.0, rate_hz=1, start_s=0, samples=1)
    assert held.tolist() == [3.0]


def test_nothing_holds_before_the_first_event_or_in_a_gap():
    times, values = np.array([1.0, 2.0, 3.0]), np.array([4.0, np.nan, 5.0])
    np.testing.assert_array_equal(
        hold(times, values, 4, rate_hz=1, start_s=0, samples=4), [np.nan, 4, np.nan, 5]
    )


@given(seeds)
def test_holding_equals_averaging_a_millisecond_clock(seed):
    rng = np.random.default_rng(seed)
    ms = np.sort(np.append(0, rng.integers(0, 4000, 15)))
    values = rng.normal(size=len(ms))
    fine = values[np.searchsorted(ms, np.arange(4000), side="right") - 1]
    held = hold(ms / 1000, values, 4.0, rate_hz=2.5, start_s=0, samples=10)
    np.testing.assert_allclose(held, fine.reshape(10, -1).mean(axis=1), atol=1e-9)


def test_signals_meet_by_time_and_not_by_row():
    signal = Signal(np.arange(8.0), rate_hz=2, start_s=1)
    clock = Ratings(np.zeros((1, 4)), rate_hz=1)
    np.testing.assert_array_equal(onto(signal, clock), [[np.nan, 0.5, 2.5, 4.5]])


@pytest.mark.parametrize("rate_hz", [0.3, 1, 7, 25])
def test_resampling_keeps_a_held_level_exactly(rate_hz):
    clip = Ratings(np.full((1, 100), 0.1), rate_hz=10, scale=(0, 0.1))
    assert set(resample(clip, rate_hz).values[0]) == {0.1}


def test_advancing_undoes_a_lag():
    assert advance(np.array([0.0, 0, 0, 1, 0]), 2).tolist() == [0, 1, 0, 0, 0]


def test_bridging_draws_lines_and_holds_the_ends():
    assert bridge(np.array([np.nan, 1, np.nan, 3, np.nan])).tolist() == [1, 1, 2, 3, 3]
