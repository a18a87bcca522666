import sys

import numpy as np
import pytest
from scipy import stats

import raterfuse as rf
from raterfuse.dataset import Dataset
from raterfuse.evaluation.trial import Trial
from raterfuse.fusion.mean import Mean
from raterfuse.physiology.association import Association
from raterfuse.physiology.skin import skin_levels
from raterfuse.simulation.raters import simulate

TIMES = np.arange(0, 300, 0.25)
SLOW = 2 + np.sin(2 * np.pi * TIMES / 150)


def evaluate(corpus, **known):
    dataset = Dataset(name="test", corpus=corpus, **known)
    return Association().evaluate(
        Trial(dataset=dataset, method=Mean(), gold=rf.fuse(corpus, "mean"), folds=())
    )


def test_the_level_keeps_slow_change_and_loses_quick_responses_and_dropouts():
    eda = SLOW + 0.3 * np.sin(2 * np.pi * TIMES / 3)
    eda[0] = eda[600:612] = 0
    level = skin_levels({"clip": rf.Signal(eda, rate_hz=4.0)})["clip"].values[0]
    assert np.array_equal(np.isnan(level), eda == 0)
    assert np.nanmax(np.abs(level - SLOW)[40:-40]) < 0.03
    assert level[1] == pytest.approx(SLOW[1], abs=0.3)


def test_a_cached_level_needs_no_neurokit_and_is_not_served_for_other_data(tmp_path, monkeypatch):
    eda = {"clip": rf.Signal(SLOW, rate_hz=4.0), "short": rf.Signal(SLOW[:8], rate_hz=4.0)}
    first = skin_levels(eda, tmp_path)
    assert list(first) == ["clip"]
    monkeypatch.setitem(sys.modules, "neurokit2", None)
    np.testing.assert_array_equal(skin_levels(eda, tmp_path)["clip"].values, first["clip"].values)
    with pytest.raises(ImportError):
        skin_levels({"clip": rf.Signal(SLOW + 1, rate_hz=4.0)}, tmp_path)


def test_windows_meet_by_time_and_a_part_of_one_is_left_out():
    rng = np.random.default_rng(0)
    gold, skin = rng.normal(size=65), rng.normal(size=400)
    found = Association().windowed_r(rf.Gold(gold, rate_hz=1.0, start_s=5.0), rf.Signal(skin, rate_hz=4.0))
    expected = stats.pearsonr(gold[:60].reshape(6, 10).mean(1), skin[20:260].reshape(6, 40).mean(1))
    assert found == pytest.approx(expected.statistic)


def test_both_figures_follow_their_definitions():
    corpus, truth = simulate(5, 200)
    reports = dict(zip(list(corpus)[1:], [30.0, 70.0, 45.0, 50.0], strict=True))
    eda = {clip: rf.Signal(trace, rate_hz=1.0) for clip, trace in list(truth.items())[:3]}
    outcome = evaluate(corpus, self_reports=reports, eda=eda)
    expected = stats.pearsonr([corpus[clip].values.mean() for clip in reports], list(reports.values()))
    assert outcome.metrics["self_report_r"] == pytest.approx(expected.statistic)
    assert outcome.metrics["scl_r"] == sorted(outcome.tables["clips"]["scl_r"][:3])[1] > 0.7
    assert (outcome.metrics["self_report_clips"], outcome.metrics["scl_clips"]) == (4, 3)


def test_missing_inputs_give_notes_and_no_figure():
    outcome = evaluate(simulate(1, 25)[0], eda={"clip01": rf.Signal(SLOW, rate_hz=4.0)})
    assert outcome.metrics == {"self_report_clips": 0, "scl_clips": 0}
    assert len(outcome.notes) == 2
