from dataclasses import replace

import numpy as np
import pytest

import raterfuse as rf
from raterfuse.datasets import green
from raterfuse.fusion.consensus.lags import GRID_S, lagged_products
from raterfuse.metrics import pearson
from raterfuse.ratings import with_stimulus
from raterfuse.simulation.raters import PANEL, SimulatedRater, simulate, wander

LATE = {name: replace(rater, lag_s=rater.lag_s + 2) for name, rater in PANEL.items()}


def with_features(strength, seed=0, features=88):
    """A third of the features rise with the truth, and a third fall with it."""
    (corpus, truth), rng = simulate(12, 200, raters=LATE, seed=seed), np.random.default_rng(seed)
    for name, clip in corpus.items():
        noise = np.array([wander(clip.samples, 0.3 + i % 8, rng) for i in range(features)])
        signs = 1 - np.arange(features)[:, None] % 3
        corpus[name] = replace(clip, stimulus=rf.Signal(noise + strength * signs * truth[name], rate_hz=1.0))
    return corpus, truth


def calibration(raters):
    corpus, truth = simulate(1, 90, rate_hz=10.0, raters=raters, seed=5)
    return replace(corpus["clip01"], stimulus=rf.Signal(truth["clip01"], rate_hz=10.0))


def test_lagged_products_match_numpy_at_whole_lags():
    late, early = np.random.default_rng(0).normal(size=(2, 1, 50))
    whole = np.isclose(GRID_S, np.rint(GRID_S))
    expected = np.correlate(late[0], early[0], "full")[49 + np.rint(GRID_S[whole]).astype(int)]
    assert lagged_products(late, early, 1.0)[0, whole] == pytest.approx(expected)


@pytest.mark.parametrize(("strength", "features"), [(0.3, 88), (3.0, 1)])
def test_features_measure_the_shared_lag(strength, features):
    corpus, truth = with_features(strength, features=features)
    fit = rf.Consensus(anchor="stimulus").fit(corpus)
    gold = fit.fuse(corpus["clip01"])
    assert (gold.anchor, gold.notes) == ("stimulus", ())
    assert fit.raters["sim1"].lag_s == pytest.approx(3, abs=0.3)
    assert pearson(gold.values, truth["clip01"]) > 0.93


@pytest.mark.parametrize("seed", range(5))
def test_unrelated_features_change_nothing_and_the_result_says_so(seed):
    corpus, _ = with_features(0.0, seed)
    gold, plain = rf.fuse(corpus, anchor="stimulus")["clip01"], rf.fuse(corpus)["clip01"]
    assert (gold.anchor, plain.anchor) == ("panel", "panel")
    assert "No feature" in gold.notes[0]
    assert gold.values.tolist() == plain.values.tolist()


def test_features_give_the_timing_and_nothing_else():
    corpus, _ = with_features(3.0, features=1)
    fit, blind = rf.Consensus(anchor="stimulus").fit(corpus), rf.Consensus().fit(corpus)
    assert fit.denoiser == blind.denoiser
    for name, rater in fit.raters.items():
        assert replace(rater, lag_s=0) == replace(blind.raters[name], lag_s=0)
    clip = corpus["clip01"]
    assert fit.fuse(clip).values.tolist() == fit.fuse(replace(clip, stimulus=None)).values.tolist()


def test_features_meet_ratings_by_time_and_may_be_flat_or_have_gaps():
    corpus, truth = simulate(6, 200, raters=LATE)
    for name, trace in truth.items():
        values = np.array([trace[20:].repeat(4), np.ones(4 * len(trace) - 80)])
        values[0, 100:140] = np.nan
        corpus[name] = replace(corpus[name], stimulus=rf.Signal(values, rate_hz=4.0, start_s=20.0))
    assert rf.Consensus(anchor="stimulus").fit(corpus).raters["sim1"].lag_s == pytest.approx(3, abs=0.3)


def test_a_calibration_clip_measures_the_shared_lag_without_being_asked():
    careful = {name: replace(rater, noise=0.1, likert=False) for name, rater in LATE.items()}
    clip = calibration(careful | {"sim4": SimulatedRater(gain=0.0), "absent": SimulatedRater()})
    corpus, _ = simulate(12, 200, raters=LATE)
    fit = rf.Consensus(calibration=clip).fit(corpus)
    assert fit.fuse(corpus["clip01"]).anchor == "calibration"
    assert fit.raters["sim1"].lag_s == pytest.approx(3, abs=0.3)
    assert rf.Consensus(calibration=clip, anchor="panel").fit(corpus).anchor == "panel"


def test_a_calibration_clip_that_other_people_rated_is_not_used():
    gold = rf.fuse(simulate(1, 100)[0], calibration=calibration({"other": SimulatedRater()}))["clip01"]
    assert gold.anchor == "panel"
    assert "calibration clip" in gold.notes[0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"anchor": "stimulus"}, "needs features"),
        ({"anchor": "calibration"}, "needs a calibration clip"),
        ({"calibration": rf.Ratings([[1, 2]], rate_hz=1.0)}, "has no stimulus"),
    ],
)
def test_an_anchor_without_its_input_is_refused(settings, message):
    with pytest.raises(rf.InputError, match=message):
        rf.fuse(simulate(1, 20)[0], **settings)


def test_clips_with_different_features_are_refused():
    corpus = {
        "a": with_features(1.0, features=1)[0]["clip01"],
        "b": with_features(1.0, features=2)[0]["clip01"],
    }
    with pytest.raises(rf.InputError, match="the same features"):
        rf.fuse(corpus, anchor="stimulus")


@pytest.mark.parametrize(("task", "least"), [("A", 0.895), ("B", 0.97)])
def test_on_green_the_stimulus_gives_the_shared_lag(task, least, real_data):
    data = green.load(root=real_data / "green", task=task)
    ((name, gold),) = rf.fuse(with_stimulus(data.corpus, data.features), anchor="stimulus").items()
    assert pearson(gold.values, data.truth[name].values[0]) >= least


@pytest.mark.parametrize("seconds", [0, 2, -1.0])
def test_a_number_moves_the_result_by_that_much_and_says_so(seconds):
    corpus, _ = simulate(2, 100)
    gold, still = (rf.fuse(corpus, anchor=anchor)["clip01"] for anchor in (seconds, 0))
    assert (gold.shift_s, gold.anchor) == (seconds, "given")
    assert gold.values[8:-8] == pytest.approx(np.roll(still.values, -int(seconds))[8:-8])
    assert gold.shift_note.startswith(
        {0: "Not moved", 2: "Moved 2 s earlier", -1: "Moved 1 s later"}[seconds]
    )


@pytest.mark.parametrize("anchor", ["pannel", 500, True, None, float("nan")])
def test_any_other_anchor_is_refused(anchor):
    with pytest.raises(rf.InputError, match="anchor"):
        rf.fuse(simulate(1, 20)[0], anchor=anchor)


@pytest.mark.parametrize("late_s", [3, 4, 7])
def test_one_late_rater_does_not_move_the_result(late_s):
    rng, corpus = np.random.default_rng(0), {}
    for name in "abcdef":
        felt = 0.5 * wander(260, 4, rng) + 2 * (np.arange(260) >= 140)
        traces = [felt[20 - late :][:240] + 0.1 * wander(240, 2, rng) for late in (0, 0, 0, 2 * late_s)]
        corpus[name] = rf.Ratings(traces, rate_hz=2.0)
    gold = rf.fuse(corpus)["a"]
    assert gold.times[np.diff(gold.values).argmax() + 1] == 60 - gold.shift_s >= 59.5


def test_panels_of_other_people_get_clocks_within_half_a_second():
    rng, shifts = np.random.default_rng(0), []
    for spread_s in (0.2, 0.5, 1, 2, 3):
        panel = {f"r{i}": SimulatedRater(lag_s=1 + spread_s * rng.exponential()) for i in range(6)}
        shifts.append(rf.Consensus().fit(simulate(3, 120, raters=panel)[0]).shared_lag_s)
    assert set(shifts) <= {0.5, 1.0}


def test_only_a_very_short_clip_leaves_the_common_clock():
    corpus, _ = simulate(4, 200)
    for seconds in (6, 20):
        corpus[f"{seconds} s"] = replace(corpus["clip01"], values=corpus["clip01"].values[:, :seconds])
    golds = rf.fuse(corpus)
    assert [(shift["seconds"], shift["clips"]) for shift in golds.shifts] == [(1, 5), (0.5, 1)]
    assert golds.notes[1].startswith("'6 s': Moved 0.5 s earlier")
