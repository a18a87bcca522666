import tracemalloc
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import raterfuse as rf
from raterfuse.agreement.correlation import Spearman
from raterfuse.agreement.icc import Intraclass
from raterfuse.agreement.krippendorff import LEVELS, ratio_distances
from raterfuse.metrics import paired, spearman

_ = np.nan
KRIPPENDORFF_2011 = [
    [1, 2, 3, 3, 2, 1, 4, 1, 2, _, _, _],
    [1, 2, 3, 3, 2, 2, 4, 1, 2, 5, _, 3],
    [_, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1, _],
    [1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1, _],
]
SHROUT_FLEISS = np.array(
    [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
).T
EVERY = [
    rf.mean_spearman,
    rf.mean_ccc,
    rf.cronbach_alpha,
    lambda values: rf.icc(values)["icc_2_1"],
    rf.signed_differential_agreement,
    *(lambda values, level=level: rf.krippendorff_alpha(values, level) for level in LEVELS),
]

panels = arrays(
    float,
    array_shapes(min_dims=2, max_dims=2, min_side=2, max_side=9),
    elements=st.sampled_from([0, 1, 2, 7, np.nan]),
    fill=st.nothing(),
)


def over_pairs(score, values):
    shared = [paired(x, y) for x, y in combinations(values, 2)]
    shared = [pair for pair in shared if pair[0].size]
    assume(shared)
    return np.average([score(*pair) for pair in shared], weights=[len(pair[0]) for pair in shared])


def noisy(raters, samples, gaps=0.0, seed=0):
    rng = np.random.default_rng(seed)
    values = np.abs(
        rng.normal(3, 1, samples) + rng.normal(0, 0.5, (raters, samples)) + rng.normal(0, 0.5, (raters, 1))
    )
    return np.where(rng.random(values.shape) < gaps, np.nan, values)


@pytest.mark.parametrize(
    ("level", "known"),
    [("nominal", 0.743421), ("ordinal", 0.815388), ("interval", 0.849107), ("ratio", 0.797403)],
)
def test_alpha_has_krippendorffs_published_values(level, known):
    assert rf.krippendorff_alpha(KRIPPENDORFF_2011, level=level) == pytest.approx(known, abs=5e-7)


def test_the_iccs_and_cronbach_have_the_published_values():
    known = [0.165742, 0.289764, 0.714841, 0.442797, 0.620051, 0.909316]
    assert list(rf.icc(SHROUT_FLEISS).values()) == pytest.approx(known, abs=5e-7)
    assert rf.cronbach_alpha(SHROUT_FLEISS) == pytest.approx(0.909316, abs=5e-7)


def test_ccc_has_lins_value_and_is_zero_against_a_constant():
    assert rf.mean_ccc([[1, 2, 3, 4, 5], [2, 3, 4, 5, 6]]) == pytest.approx(0.8)
    assert rf.mean_ccc([[1, 2, 3, 4, 5], [3, 3, 3, 3, 3]]) == 0


@given(panels, st.sampled_from(list(LEVELS)))
def test_alpha_equals_the_krippendorff_package(values, level):
    import krippendorff

    pairable = values[:, (~np.isnan(values)).sum(axis=0) > 1]
    assume(len(np.unique(pairable[~np.isnan(pairable)])) > 1)
    expected = krippendorff.alpha(values, level_of_measurement=level)
    assert rf.krippendorff_alpha(values, level) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize(
    "values", [noisy(5, 70, 0.15), noisy(300, 6, 0.1).round()], ids=["continuous", "crowd"]
)
def test_alpha_equals_the_package_on_many_values_and_on_many_raters(values, level):
    import krippendorff

    expected = krippendorff.alpha(values, level_of_measurement=level)
    assert rf.krippendorff_alpha(values, level) == pytest.approx(expected, abs=1e-10)


def test_the_ratio_integral_equals_the_sum_over_pairs_across_twenty_decades():
    levels, counts = np.append(0, np.logspace(-10, 10, 300)), np.arange(1, 302)
    a, b = levels[:, None], levels
    expected = np.square((a - b) / np.maximum(a + b, 1e-300)) @ counts
    np.testing.assert_allclose(ratio_distances(levels, counts), expected, rtol=1e-10)


def test_interval_alpha_on_a_million_distinct_values_takes_linear_memory():
    rng = np.random.default_rng(0)
    values = rng.normal(size=250_000) + rng.normal(size=(4, 250_000))
    tracemalloc.start()
    alpha = rf.krippendorff_alpha(values, level="interval")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert alpha == pytest.approx(0.5, abs=0.005)
    assert peak < 4 * values.nbytes


def test_the_iccs_and_cronbach_equal_pingouin():
    import pingouin

    wide = pd.DataFrame(noisy(5, 30).T)
    long = wide.melt(ignore_index=False).reset_index()
    expected = pingouin.intraclass_corr(long, "index", "variable", "value")["ICC"]
    assert list(rf.icc(wide).values()) == pytest.approx(expected.tolist())
    assert rf.cronbach_alpha(wide) == pytest.approx(pingouin.cronbach_alpha(wide)[0])


def test_with_half_of_the_ratings_missing_the_iccs_stay_near_those_of_the_whole():
    whole, half = rf.icc(noisy(8, 4000)), rf.icc(noisy(8, 4000, gaps=0.5))
    for name in ("icc_1_1", "icc_2_1", "icc_3_1"):
        assert half[name] == pytest.approx(whole[name], abs=0.015)
    assert half["icc_3_k"] < whole["icc_3_k"] - 0.02


@given(panels)
def test_the_pair_means_equal_the_metrics_pair_by_pair(values):
    assert rf.mean_spearman(values) == pytest.approx(over_pairs(spearman, values), abs=1e-12)
    assert rf.mean_ccc(values) == pytest.approx(over_pairs(rf.ccc, values), abs=1e-12)


@given(panels)
def test_differential_agreement_equals_its_definition(values):
    def kappa(a, b):
        by_chance = sum(np.mean(a == sign) * np.mean(b == sign) for sign in (-1, 0, 1))
        return (np.mean(a == b) - by_chance) / (1 - by_chance) if by_chance < 1 else 0.0

    signs = np.sign(np.diff(values))
    plain = over_pairs(lambda a, b: 2 * np.mean(a == b) - 1, signs)
    assert rf.signed_differential_agreement(values) == pytest.approx(plain, abs=1e-12)
    assert rf.signed_differential_agreement(values, corrected=True) == pytest.approx(over_pairs(kappa, signs))


def test_a_change_of_exactly_the_margin_is_none():
    assert rf.signed_differential_agreement([[0.1, 0.105], [0.5, 0.5]]) == 1
    assert rf.signed_differential_agreement([[0.1, 0.106], [0.5, 0.5]]) == -1


@pytest.mark.parametrize("gaps", [0.0, 0.05])
def test_leaving_a_rater_out_equals_measuring_the_rest(gaps):
    values = noisy(7, 40, gaps)
    rests = [np.delete(values, row, axis=0) for row in range(7)]
    np.testing.assert_allclose(Spearman(values).without_each(), [rf.mean_spearman(rest) for rest in rests])
    np.testing.assert_allclose(Intraclass(values).without_each(), [rf.cronbach_alpha(rest) for rest in rests])


@pytest.mark.parametrize("statistic", EVERY)
def test_rater_order_an_absent_rater_and_a_lone_rating_change_nothing(statistic):
    values = noisy(4, 30, 0.1).round(1)
    padded = np.pad(values[::-1], ((1, 0), (0, 1)), constant_values=np.nan)
    padded[2, -1] = 99
    assert statistic(padded) == pytest.approx(statistic(values))
    assert statistic(rf.Ratings(values, rate_hz=1.0)) == statistic(values)


@pytest.mark.parametrize("statistic", EVERY[:-1])
def test_a_large_offset_changes_nothing(statistic):
    values = noisy(4, 30).round()
    assert statistic(values + 1e12) == pytest.approx(statistic(values))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("statistic", EVERY)
@pytest.mark.parametrize("values", [[[1, 2, 3]], [[1, _], [_, 2]], [[_, _], [_, _]], np.empty((2, 0))])
def test_without_two_raters_on_one_sample_there_is_no_value(statistic, values):
    assert np.isnan(statistic(values))


@pytest.mark.filterwarnings("error")
def test_a_panel_that_never_moves_has_no_alpha_and_no_icc():
    flat = np.full((3, 7), 0.1)
    assert np.isnan([*rf.icc(flat).values(), *(rf.krippendorff_alpha(flat, level) for level in LEVELS)]).all()
    assert np.isnan(rf.cronbach_alpha(flat * [[1], [3], [7]]))


@pytest.mark.parametrize(
    ("values", "level", "message"),
    [
        ([1, 2, 3], "interval", "shape"),
        ([[1, 2], [3]], "interval", "rows of one length"),
        ([[1, np.inf], [1, 2]], "interval", "infinite"),
        ([[1, -2], [1, 2]], "ratio", "negative"),
        ([[1, 2], [1, 2]], "ordnal", "Did you mean 'ordinal'"),
    ],
)
def test_bad_input_is_refused_with_the_cause(values, level, message):
    with pytest.raises(rf.InputError, match=message):
        rf.krippendorff_alpha(values, level)


def test_long_traces_of_few_raters_give_the_same_ccc_as_the_metric():
    values = noisy(3, 5000)
    assert rf.mean_ccc(values) == pytest.approx(np.mean([rf.ccc(x, y) for x, y in combinations(values, 2)]))


@pytest.mark.parametrize("statistic", EVERY)
def test_a_data_frame_gives_the_value_of_its_file_whether_wide_or_long(statistic, tmp_path):
    values = noisy(3, 40).round(1)
    wide = pd.DataFrame(values.T, columns=["ana", "ben", "cy"]).rename_axis("time").reset_index()
    wide.to_csv(tmp_path / "clip.csv", index=False)
    long = wide.melt("time", var_name="rater")
    for given_as in (tmp_path / "clip.csv", wide, wide.set_index("time"), wide.drop(columns="time"), long):
        assert statistic(given_as) == pytest.approx(statistic(values))


def test_the_clips_of_a_corpus_are_joined_by_the_raters_names():
    values = noisy(3, 40)
    first, second = (rf.Ratings(half, rate_hz=1.0) for half in np.split(values, 2, axis=1))
    corpus = {"first": first, "second": second.select(second.raters[::-1])}
    assert rf.icc(corpus) == pytest.approx(rf.icc(values))
