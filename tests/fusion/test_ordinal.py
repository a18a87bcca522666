import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import raterfuse as rf
from raterfuse.metrics import pearson
from raterfuse.simulation.raters import hidden_trace, wander
from raterfuse.timegrid import advance

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

TRUTH = hidden_trace(600, 1.0, np.random.default_rng(0))


def running_sums(missed=0.0, late=0):
    """Four simulated raters, who mark each crossing of their own ladder and miss a share of the downs."""
    steps = np.diff(np.floor(advance(TRUTH, -late) / np.c_[[0.3, 0.4, 0.5, 0.6]]), prepend=np.nan)
    steps[(steps < 0) & (np.random.default_rng(1).random(steps.shape) < missed)] = 0
    return rf.Ratings(np.nancumsum(steps, axis=1), raters=tuple("abcd"), rate_hz=1.0)


def fused(values, changes=None, method="ordinal", **more):
    return rf.fuse({"clip": rf.Ratings(values, rate_hz=1.0, changes=changes, **more)}, method)["clip"]


def test_events_alone_give_the_course_of_the_truth():
    sums = running_sums()
    gold = fused(sums.values, sums, raters=sums.raters)
    assert pearson(gold.values, TRUTH) > 0.9 and not gold.notes
    assert_array_equal(fused(np.full((1, 600), np.nan), sums).values, gold.values)


def test_raters_who_mark_more_ups_than_downs_do_not_make_the_trace_climb():
    sums = running_sums(missed=0.4)
    assert pearson(sums.values.mean(axis=0), TRUTH) < 0.5
    assert pearson(fused(sums.values, sums, raters=sums.raters).values, TRUTH) > 0.8


def test_late_events_sharpen_a_noisy_trace_and_keep_its_level():
    trace = (TRUTH + 0.6 * wander(600, 2.0, np.random.default_rng(2))).clip(1, 5)
    alone, both = fused([trace], method="consensus"), fused([trace], running_sums(late=2), scale=(1, 5))
    assert pearson(both.values, TRUTH) > pearson(alone.values, TRUTH) + 0.04
    assert both.values.mean() == pytest.approx(trace.mean(), abs=0.05)


def test_events_on_their_own_clock_carry_on_where_the_traces_have_a_gap():
    sums = running_sums()
    faster = rf.Ratings(sums.values[:, 5:].repeat(5, axis=1), raters=sums.raters, rate_hz=5.0, start_s=5.0)
    gold = fused([np.where(np.arange(600) // 50 == 4, np.nan, TRUTH)], faster)
    assert not np.isnan(gold.values).any()
    assert pearson(gold.values[200:250], TRUTH[200:250]) > 0.8


def test_raters_who_marked_nothing_leave_the_traces_as_they_are():
    gold = fused([TRUTH], rf.Ratings(np.zeros((2, 600)), raters=("a", "b"), rate_hz=1.0))
    assert_allclose(gold.values, fused([TRUTH], method="consensus").values)
    assert "left out" in gold.notes[-1]


def test_without_events_only_the_order_of_each_raters_values_matters():
    other = TRUTH + wander(600, 2.0, np.random.default_rng(2))
    assert pearson(fused([TRUTH, other]).values, fused([np.exp(TRUTH), other**3]).values) > 1 - 1e-9


def test_smoothed_running_sums_are_not_mistaken_for_traces():
    sums = running_sums(missed=0.4)
    clip = rf.Ratings(sums.values, raters=sums.raters, rate_hz=1.0, changes=sums)
    assert pearson(rf.fuse({"clip": clip}, "ordinal", smooth_before_s=5)["clip"].values, TRUTH) > 0.8
