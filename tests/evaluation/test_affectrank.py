"""The first tests follow the example that docs/affectrank.md works by hand."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import raterfuse as rf
from raterfuse.agreement.pair_alpha import alpha_matrix
from raterfuse.dataset import Dataset
from raterfuse.datasets import green
from raterfuse.evaluation.affectrank import AffectRank
from raterfuse.simulation.raters import simulate
from raterfuse.timegrid import hold

_ = np.nan
RATERS = ("a", "b")


def sums(*marks, rate_hz=1.0):
    """Running sums as a study stores them, from each rater's (time, +1 or -1)."""
    clock = {"rate_hz": rate_hz, "start_s": 0.0, "samples": round(15 * rate_hz)}
    logs = [np.array([(0, 0), *own], dtype=float).T for own in marks]
    rows = [hold(times, signs.cumsum(), 15, **clock) for times, signs in logs]
    return rf.Ratings(rows, raters=RATERS, rate_hz=rate_hz)


def worked(rate_hz=1.0):
    means = [[0, 0.2, 0.4, 0.2, 0.2], [0.1, 0.4, 0.2, 0, 0.004]]
    traces = np.repeat(means, 3, axis=1) + np.tile([-0.1, 0, 0.1], 5)
    valence = sums(
        [(3.5, 1), (5.9, 1), (7, 1), (10, -1)], [(4, 1), (8.2, 1), (9, -1), (14.8, -1)], rate_hz=rate_hz
    )
    arousal = sums([(7, 1), (13, 1)], [(8.2, -1)], rate_hz=rate_hz)
    clip = rf.Ratings(traces, raters=RATERS, rate_hz=1.0, changes=valence)
    return Dataset(name="worked", corpus={"clip": clip}, other_changes={"clip": arousal})


@pytest.mark.parametrize("rate_hz", [1.0, 5.0])
def test_windows_hold_what_was_worked_by_hand(rate_hz):
    treated = {name: clips["clip"][1] for name, clips in AffectRank().treat(worked(rate_hz), 3).items()}
    np.testing.assert_allclose(
        treated["ratings"], [[0, 0.2, 0.4, 0.2, 0.2], [0.1, 0.4, 0.2, 0, 0.004]], atol=1e-12
    )
    np.testing.assert_array_equal(treated["ranked"], [[1, 1, -1, _], [1, -1, -1, _]])
    np.testing.assert_array_equal(treated["affectrank"], [[2, 1, -1, _], [1, 1, -1, -1]])


def test_alphas_are_those_worked_by_hand():
    outcome = AffectRank(window_s=3).analyse(worked())
    # Ratings: five differences, and ten values with the sum 1.704 and the sum of squares 0.490016.
    ratings = 1 - 9 * (0.1**2 + 3 * 0.2**2 + 0.196**2) / (10 * 0.490016 - 1.704**2)
    # Ranked: three ups and three downs, of which one pair disagrees.
    ranked = 1 - 5 * 1 / (3 * 3)
    # AffectRank: -1, -1, 1, 1, 1, 2 have the mid-ranks 1.5, 4 and 6, and one pair is (2, 1).
    affectrank = 1 - 5 * 2**2 / (2 * 3 * 2.5**2 + 2 * 1 * 4.5**2 + 3 * 1 * 2**2)
    # Classes: (right, right), (up-right, down-right), (left, left). Of the 15 pairs of values, 13 differ.
    nominal = 1 - 5 * 1 / 13
    expected = {"ratings": ratings, "ranked": ranked, "affectrank": affectrank, "nominal": nominal}
    assert {name: outcome.metrics[name] for name in expected} == pytest.approx(expected)
    assert outcome.tables["pairs"]["alpha"].tolist() == pytest.approx(list(expected.values()))
    assert outcome.tables["alpha"]["windows"].tolist() == [5, 3, 3, 3]
    # Sums of squares about the mean: 0.08 for a, 0.1108928 for b, and 0.2308928 for their sum.
    assert outcome.metrics["cronbach_3s"] == pytest.approx(2 * (1 - (0.08 + 0.1108928) / 0.2308928))


def test_table_one_counts_a_diagonal_mark_once():
    counts = AffectRank(window_s=3).analyse(worked(5.0)).tables["counts"]
    assert counts[["kind", "count"]].to_numpy().tolist() == [["samples", 15]] * 2 + [
        ["marks", 5],
        ["marks", 4],
    ]


def test_the_margin_and_the_rule_for_ties_decide_the_last_window():
    def last(**settings):
        return AffectRank(**settings).treat(worked(), 3)["ranked"]["clip"][1][:, -1]

    np.testing.assert_array_equal(last(margin=0.003), [_, 1])
    np.testing.assert_array_equal(last(unchanged="tie"), [0, 0])


def test_marks_alone_are_not_passed_off_as_ratings():
    changes = worked().corpus["clip"].changes
    dataset = Dataset(name="marks", corpus={"clip": replace(changes, changes=changes)})
    outcome = AffectRank().analyse(dataset)
    assert set(outcome.tables["alpha"]["treatment"]) == {"affectrank", "nominal"}
    assert "only AffectRank" in outcome.notes[-1]


@given(
    arrays(float, (4, 7), elements=st.sampled_from([-1, 1, 2, 5, np.nan]), fill=st.nothing()),
    st.sampled_from(["nominal", "ordinal", "interval"]),
)
def test_the_matrix_of_pairs_equals_alpha_pair_by_pair(values, level):
    expected = [[rf.krippendorff_alpha([x, y], level) for y in values] for x in values]
    np.testing.assert_allclose(alpha_matrix(values, level), expected, atol=1e-12)


def test_spreads_and_tests_are_over_clips():
    from scipy import stats

    corpus, truth = simulate(6, 120)
    signals = {name: rf.Signal(trace, rate_hz=1.0) for name, trace in truth.items()}
    tables = AffectRank().analyse(Dataset(name="simulated", corpus=corpus, truth=signals)).tables
    by_clip = tables["clips"].pivot(index="clip", columns=["window_s", "treatment"], values="alpha")
    assert tables["alpha"]["clip_sd"].tolist() == pytest.approx(by_clip.std().tolist())

    means = AffectRank().treat(Dataset(name="simulated", corpus=corpus), 3)["ratings"]
    first_pair = [rf.krippendorff_alpha(values[:2]) for _, values in means.values()]
    assert tables["pairs"]["clip_sd"].iloc[0] == pytest.approx(np.std(first_pair, ddof=1))

    tests = tables["tests"].groupby("test").first()
    assert tests["p"]["Wilcoxon"] == pytest.approx(stats.wilcoxon(*by_clip[3.0].to_numpy().T).pvalue)
    assert tests["p"]["Friedman"] == pytest.approx(stats.friedmanchisquare(*by_clip.to_numpy().T).pvalue)
    assert tests["p"]["Kruskal-Wallis"] == pytest.approx(stats.kruskal(*by_clip.to_numpy().T).pvalue)
    assert tests["statistic"]["Kendall"] > 0.1


def test_a_crowd_in_which_nobody_rates_twice_has_the_alpha_of_a_fixed_panel():
    fixed = simulate(80, 20)[0]
    crowd = {
        name: replace(clip, raters=tuple(name + rater for rater in clip.raters))
        for name, clip in fixed.items()
    }
    few, many = (AffectRank(window_s=3).analyse(Dataset(name="simulated", corpus=c)) for c in (fixed, crowd))
    assert many.metrics["ranked"] == pytest.approx(few.metrics["ranked"])
    assert many.tables["pairs"].empty and "cronbach" not in many.metrics


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_flat_raters_a_tiny_clip_and_a_lone_rater_give_no_value_and_no_error():
    corpus = {
        "flat": rf.Ratings(np.ones((3, 30)), rate_hz=1.0),
        "tiny": rf.Ratings([[1], [2]], rate_hz=1.0),
        "lone": rf.Ratings([np.arange(30)], rate_hz=1.0),
    }
    outcome = AffectRank().analyse(Dataset(name="odd", corpus=corpus))
    assert outcome.metrics == {}
    assert outcome.tables["alpha"]["alpha"].isna().all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"window_s": 0}, "positive"),
        ({"window_s": ()}, "positive"),
        ({"window_s": 0.5}, "at least a sample"),
        ({"window_s": 10}, "half of the longest clip"),
        ({"margin": -1.0}, "0 or more"),
    ],
)
def test_a_window_or_margin_that_cannot_work_is_refused(settings, message):
    with pytest.raises(rf.InputError, match=message):
        AffectRank(**settings).check(worked())


def test_on_green_the_alpha_of_window_means_equals_the_krippendorff_package(real_data):
    import krippendorff

    dataset = green.load(root=real_data / "green", task="A")
    dataset = replace(
        dataset, corpus={"A": rf.Ratings(dataset.corpus["TaskA"].values[:3, :150], rate_hz=1.0)}
    )
    means = dataset.corpus["A"].values.reshape(3, -1, 5).mean(axis=2)
    assert AffectRank().analyse(dataset).metrics["ratings_5s"] == pytest.approx(krippendorff.alpha(means))
