from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import raterfuse as rf
from raterfuse.fusion.consensus import inverted_raters
from raterfuse.metrics import pearson
from raterfuse.simulation.raters import PANEL, SimulatedRater, simulate, wander
from raterfuse.storage.fits import load_fit, save_fit
from raterfuse.timegrid import advance
from tests.support.real_raters import Draw

GOOD = {f"good{i}": SimulatedRater(likert=False) for i in range(4)}
SHARED_LAG_S = 2.5  # of `PANEL`, whose lags are 1 to 4 s


def unexplained(corpus, truth, method="consensus", **settings):
    gold = rf.fuse(corpus, method, **settings)
    return np.mean([1 - pearson(gold[name].values, trace) ** 2 for name, trace in truth.items()])


def changed(corpus, change):
    return {
        name: replace(clip, values=change(clip.values.copy()), scale=None) for name, clip in corpus.items()
    }


@pytest.fixture(scope="module")
def likert():
    return simulate(20, 238)


def test_given_the_shared_lag_it_leaves_under_half_the_unexplained_variance_of_other_methods(likert):
    assert unexplained(*likert, anchor=SHARED_LAG_S) < 0.5 * min(
        unexplained(*likert, m) for m in ("mean", "ewe", "em")
    )


@pytest.mark.parametrize("rate_hz", [1.0, 25.0])
def test_differences_between_lags_are_recovered_within_half_a_second(rate_hz):
    raters = rf.Consensus().fit(simulate(20, 238, rate_hz=rate_hz)[0]).raters
    assert np.ptp([raters[name].lag_s - rater.lag_s for name, rater in PANEL.items()]) < 0.5


def test_a_quick_stimulus_is_timed_too():
    rng, times = np.random.default_rng(0), np.arange(1200) / 10
    lags_s = np.array([0.0, 0.2, 0.4, 0.6])
    traces = np.sin(2 * (times - lags_s[:, None])) + [0.3 * wander(1200, 30, rng) for _ in lags_s]
    raters = rf.Consensus().fit({"clip": rf.Ratings(traces, rate_hz=10.0)}).raters.values()
    assert np.ptp([rater.lag_s for rater in raters] - lags_s) < 0.1


@pytest.mark.parametrize("seed", range(3))
def test_an_estimated_lag_is_whole_half_seconds_so_that_it_blurs_nothing(seed):
    assert rf.Consensus().fit(simulate(2, 100, seed=seed)[0]).shared_lag_s in (0.5, 1)


def test_an_estimated_lag_drops_little_of_a_short_clip():
    assert 0.3 < rf.Consensus().fit(simulate(100, 15)[0]).shared_lag_s < 0.55


def test_the_standard_error_of_a_lag_matches_its_scatter_over_corpora():
    panel = {name: replace(rater, lag_s=2.0 * i) for i, (name, rater) in enumerate(GOOD.items())}
    fits = [rf.Consensus().fit(simulate(1, 600, raters=panel, seed=seed)[0]).raters for seed in range(40)]
    behind = [f["good1"].lag_s - np.mean([f[n].lag_s for n in ("good0", "good2", "good3")]) for f in fits]
    assert np.mean([f["good1"].lag_error_s for f in fits]) == pytest.approx(np.std(behind), rel=0.35)


def test_gain_bias_and_noise_are_recovered():
    panel = {
        "timid": SimulatedRater(gain=0.5, bias=0.3, noise=0.1, likert=False),
        "bold": SimulatedRater(gain=1.0, bias=-0.1, noise=0.1, likert=False),
        "noisy": SimulatedRater(gain=0.75, bias=-0.2, noise=0.4, likert=False),
        **{f"usual{i}": SimulatedRater(gain=0.75, noise=0.1, likert=False) for i in range(4)},
    }
    corpus, truth = simulate(10, 300, raters=panel)
    raters, offset = rf.Consensus().fit(corpus).raters, np.concatenate(list(truth.values())).mean() - 3
    for name, rater in panel.items():
        assert raters[name].gain / raters["usual0"].gain == pytest.approx(rater.gain / 0.75, abs=0.05)
        assert raters[name].bias == pytest.approx(rater.bias + (rater.gain - 0.75) * offset, abs=0.04)
        assert raters[name].noise == pytest.approx(rater.noise, abs=0.03)
    assert np.mean([rater.weight * rater.gain for rater in raters.values()]) == pytest.approx(1, abs=0.02)
    assert min(raters, key=lambda name: raters[name].weight) == "noisy"


@pytest.mark.parametrize("upright", [2, 3, 4])
def test_an_inverted_rater_is_turned_over_and_named(upright):
    panel = dict(list(GOOD.items())[:upright]) | {"wrong": SimulatedRater(gain=-1.0)}
    corpus, truth = simulate(1, 120, raters=panel)
    fit = rf.Consensus().fit(corpus)
    assert [name for name, rater in fit.raters.items() if rater.inverted] == ["wrong"]
    assert inverted_raters(corpus) == {"wrong"}
    assert fit.fuse(corpus["clip01"]).inverted == ("wrong",)
    assert fit.raters["wrong"].gain < -0.7
    assert "'wrong' moves against" in " ".join(fit.fuse(corpus["clip01"]).notes)
    assert unexplained(corpus, truth) < 0.12


def test_an_inverted_rater_does_not_pull_the_levels_of_clips_together():
    corpus, _ = simulate(6, 60, raters=GOOD)
    levels = dict(zip(corpus, np.arange(6.0) * 10, strict=True))
    signs = np.array([[1], [1], [1], [-1]])
    corpus = {n: replace(c, values=signs * (c.values + levels[n]), scale=None) for n, c in corpus.items()}
    for name, gold in rf.fuse(corpus).items():
        assert gold.values.mean() == pytest.approx(corpus[name].values[:3].mean(), abs=0.2)


def test_an_evenly_split_panel_has_nobody_inverted():
    panel = {"a": SimulatedRater(), "b": SimulatedRater(), **dict.fromkeys("cd", SimulatedRater(gain=-1.0))}
    assert not any(r.inverted for r in rf.Consensus().fit(simulate(4, 200, raters=panel)[0]).raters.values())


@pytest.mark.parametrize(
    "traces",
    [
        lambda rng: rng.normal(size=(4, 240)).cumsum(axis=1),
        lambda rng: rng.normal(size=(10, 100)).cumsum(axis=1),
        lambda rng: [wander(200, 15, rng).round() for _ in range(5)],
    ],
    ids=["four random walks", "ten random walks", "slow Likert traces"],
)
def test_in_a_panel_of_unrelated_raters_someone_is_rarely_turned_over(traces):
    rng = np.random.default_rng(0)
    turned = [inverted_raters({"clip": rf.Ratings(traces(rng), rate_hz=1.0)}) for _ in range(200)]
    assert np.mean([bool(names) for names in turned]) <= 0.08


@pytest.mark.parametrize(
    "poor",
    [SimulatedRater(gain=0.0, noise=1.0, drift=1.0), SimulatedRater(gain=0.0, noise=0.0)],
    ids=["random", "idle"],
)
def test_raters_who_follow_nothing_cost_almost_nothing(poor):
    corpus, truth = simulate(8, 200, raters=GOOD | {"poor1": poor, "poor2": poor})
    without = {name: clip.select(list(GOOD)) for name, clip in corpus.items()}
    assert unexplained(corpus, truth) < unexplained(without, truth) + 0.01
    assert rf.Consensus().fit(corpus).raters["poor1"].weight < 0.15


def test_an_idle_rater_is_named_and_does_not_move_the_level():
    corpus, _ = simulate(1, 200, raters=GOOD | {"idle": SimulatedRater(gain=0.0, bias=-2.0, noise=0.0)})
    gold = rf.fuse(corpus)["clip01"]
    assert gold.values.mean() == pytest.approx(corpus["clip01"].values[:4].mean(), abs=0.02)
    assert gold.left_out == ("idle",)
    assert "'idle' never moves" in " ".join(gold.notes)


def test_unbounded_traces_in_any_units_need_no_rescaling(likert):
    corpus, truth = likert
    wheels = changed(corpus, lambda values: (values - 3) * np.array([[1], [30], [0.5], [200]]))
    assert unexplained(wheels, truth, anchor=SHARED_LAG_S) < 0.5 * unexplained(corpus, truth, "mean")


@pytest.mark.parametrize("raters", [1, 3])
def test_raters_who_agree_exactly_come_back_unchanged(raters):
    trace = wander(200, 3, np.random.default_rng(0))
    gold = rf.fuse({"clip": rf.Ratings([trace] * raters, rate_hz=2.0)})["clip"]
    assert gold.values == pytest.approx(trace, abs=1e-6)


def test_with_thin_evidence_raters_are_treated_alike():
    panel = PANEL | {"random": SimulatedRater(gain=0.0, noise=0.8)}

    def distance(clips, duration_s):
        corpora = [simulate(clips, duration_s, raters=panel, seed=seed)[0] for seed in range(10)]
        fits = [rf.Consensus().fit(corpus).raters.values() for corpus in corpora]
        return np.mean([[np.std([r.trust for r in fit]), np.std([r.lag_s for r in fit])] for fit in fits], 0)

    assert (distance(1, 15) < 0.5 * distance(4, 200)).all()


def test_a_rater_who_leaves_makes_no_step_while_the_others_lie_on_both_sides():
    trace = np.sin(np.arange(300) / 15)
    values = trace + np.array([[0.0], [3.0], [2.5]])
    values[2, 140:] = np.nan
    gold = rf.fuse({"clip": rf.Ratings(values, rate_hz=1.0)})["clip"]
    assert np.ptp(gold.values - trace) < 0.05


def test_raters_who_never_overlap_keep_their_levels():
    values = np.full((2, 200), np.nan)
    wobble = 0.1 * np.sin(np.arange(100) / 5)
    values[0, :100], values[1, 100:] = 1 + wobble, 4 + wobble
    gold = rf.fuse({"clip": rf.Ratings(values, rate_hz=1.0)})["clip"].values
    assert (gold[:90].mean(), gold[110:].mean()) == pytest.approx((1, 4), abs=0.15)


def test_biases_are_removed_where_each_clip_has_another_panel():
    biases = [-0.8, -0.4, 0.0, 0.0, 0.4, 0.8]
    panel = {f"r{i}": SimulatedRater(bias=b, gain=0.5, noise=0.1, likert=False) for i, b in enumerate(biases)}
    corpus, truth = simulate(90, 30, raters=panel)
    rng = np.random.default_rng(0)
    corpus = {name: clip.select(rng.choice(clip.raters, 3, replace=False)) for name, clip in corpus.items()}

    def level_error(method):
        golds = rf.fuse(corpus, method)
        return np.std([gold.values.mean() - truth[name].mean() / 2 for name, gold in golds.items()])

    assert level_error("consensus") < 0.3 * level_error("mean")


def test_a_saved_fit_fuses_new_clips_and_strangers(likert, tmp_path):
    corpus, truth = likert
    fit = rf.Consensus(anchor=SHARED_LAG_S).fit(dict(list(corpus.items())[1:]))
    save_fit(fit, tmp_path / "raters.json")
    assert load_fit(tmp_path / "raters.json") == fit
    assert pearson(fit.fuse(corpus["clip01"]).values, truth["clip01"]) > 0.93
    gold = fit.fuse(replace(corpus["clip01"], raters=("sim1", "sim2", "sim3", "new")))
    assert pearson(gold.values, truth["clip01"]) > 0.9
    assert "'new' was not in the fitted panel" in " ".join(gold.notes)


def test_the_gold_standard_is_the_same_at_any_logging_rate():
    corpus, _ = simulate(3, 100, rate_hz=2.0)
    fast = {n: replace(c, values=c.values.repeat(25, axis=1), rate_hz=50.0) for n, c in corpus.items()}
    for slow, quick in zip(rf.fuse(corpus).values(), rf.fuse(fast).values(), strict=True):
        assert np.std(quick.values.reshape(-1, 25).mean(axis=1) - slow.values) < 0.1 * slow.values.std()


@pytest.mark.parametrize("raters", [3, 4, 10])
def test_the_band_holds_an_unlimited_panel_about_nine_times_in_ten(raters):
    rng, held = np.random.default_rng(0), []
    for _ in range(60):
        truth = wander(150, 8, rng)
        errors = [
            0.3 * rng.normal() + 0.3 * wander(150, 2, rng) + 0.3 * wander(150, 20, rng) for _ in range(raters)
        ]
        clip = rf.Ratings(truth + np.array(errors), rate_hz=1.0, scale=(-9, 9))
        fit = rf.Consensus().fit({"clip": clip})
        gold, unlimited = fit.fuse(clip), advance(truth, fit.shared_lag_s)
        held.append(np.mean((gold.lower <= unlimited) & (unlimited <= gold.upper)))
    assert 0.85 < np.mean(held) < 0.95


def test_the_band_is_wider_where_raters_are_missing_and_absent_for_one_rater():
    clip = simulate(1, 300, raters=GOOD)[0]["clip01"]
    values = clip.values.copy()
    values[1:, 200:] = np.nan
    gold = rf.fuse({"clip": replace(clip, values=values, scale=(-9, 9))})["clip"]
    width = gold.upper - gold.lower
    assert width[210:].mean() > 1.7 * width[:190].mean()
    assert rf.fuse({"clip": clip.select(["good0"])})["clip"].lower is None


@pytest.mark.filterwarnings("error")
@given(
    st.lists(
        arrays(
            float,
            st.tuples(st.integers(1, 5), st.integers(1, 30)),
            elements=st.sampled_from([0, 0.1, 1, 7, np.nan]),
        ),
        min_size=1,
        max_size=3,
    ),
    st.sampled_from([0.001, 0.5, 1.0, 29.97]),
)
def test_any_ratings_give_an_ordered_band_within_the_range_that_was_used(clips, rate_hz):
    corpus = {str(i): rf.Ratings(values, rate_hz=rate_hz) for i, values in enumerate(clips)}
    for name, gold in rf.fuse(corpus).items():
        rated = corpus[name].rated.any(axis=0)
        edges = [gold.values] if gold.lower is None else [gold.lower, gold.values, gold.upper]
        assert (np.isnan(edges) == ~rated).all()
        used = np.concatenate([values.ravel() for values in clips])
        if rated.any() and np.nanmax(used) > np.nanmin(used):
            ends = [np.full(gold.samples, end(used)) for end in (np.nanmin, np.nanmax)]
            assert (np.diff([ends[0], *edges, ends[1]], axis=0)[:, rated] >= 0).all()


@pytest.mark.parametrize(
    "draw",
    [
        Draw("green A", 4, 5),
        Draw("green B", 4, 5),
        Draw("pitch", 5, 30),
        Draw("films", 4, 5, None, 1.0),
        Draw("tension", 4, 5),
    ],
    ids=lambda draw: draw.source,
)
def test_on_real_raters_it_beats_the_mean_and_ewe(draw, real_data):
    panels = list(draw.draw(real_data))
    mean, ewe, consensus = (
        np.mean([one.score(rf.fuse(one.corpus, method))[0] for one in panels])
        for method in ("mean", "ewe", "consensus")
    )
    assert consensus > max(mean, ewe)
