from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import raterfuse as rf
from raterfuse.datasets import green
from raterfuse.fusion.comparisons.choose import choose_comparisons
from raterfuse.fusion.comparisons.correct import correct_levels, embed
from raterfuse.fusion.comparisons.levels import Judgements, Levels
from raterfuse.metrics import pearson
from raterfuse.simulation.raters import hidden_trace, wander
from raterfuse.timegrid import advance
from tests.support.judges import simulated_answers

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

TRUTH = hidden_trace(160, 1.0, np.random.default_rng(0))
DRIFTING = TRUTH + 0.4 * wander(160, 6.0, np.random.default_rng(1))
GOLD = rf.Gold(DRIFTING, rate_hz=1.0, anchor="stimulus")


def answers(questions, **judge):
    return simulated_answers(rf.Signal(TRUTH, rate_hz=1.0), questions, excerpt_s=2.0, **judge)


def at_random(count, seed=0):
    return 2.0 * np.random.default_rng(seed).random((count, 80)).argsort()[:, :3]


def error(gold):
    return 1 - pearson(gold.values, TRUTH) ** 2


def test_a_simulated_judge_picks_the_nearer_excerpt_and_is_wrong_as_often_as_asked():
    truth, questions = rf.Signal([0, 0, 5, 5, 1, 3], rate_hz=1.0), np.tile([0.0, 2, 4], (2000, 1))
    given = simulated_answers(truth, questions, excerpt_s=2.0, wrong=0.1)
    assert np.mean(given.nearer_s == 4) == pytest.approx(0.9, abs=0.02)


def test_comparisons_remove_most_of_a_drift_and_keep_the_mean_and_spread():
    gold = correct_levels(GOLD, answers(choose_comparisons(GOLD, 300)))
    assert error(gold) < 0.3 * error(GOLD)
    assert_allclose([gold.values.mean(), gold.values.std()], [DRIFTING.mean(), DRIFTING.std()])
    assert gold.notes == ("The levels were corrected with the comparisons.",)


def test_corrected_peaks_are_shrunk_into_the_scale_and_not_cut_off():
    squashed, given = replace(GOLD, values=np.tanh(3 * (TRUTH - 3))), answers(at_random(300))
    free, bounded = correct_levels(squashed, given).values, correct_levels(squashed, given, (-1, 1)).values
    assert np.abs(free).max() > 1 and np.abs(bounded).max() == pytest.approx(1)
    assert pearson(free, bounded) == pytest.approx(1)


def test_chosen_comparisons_help_more_than_random_ones():
    def left(ask):
        return np.mean([error(correct_levels(GOLD, answers(ask(seed), seed=seed))) for seed in range(6)])

    assert left(lambda seed: choose_comparisons(GOLD, 100, seed=seed)) < 0.8 * left(
        lambda s: at_random(100, s)
    )


def test_a_second_batch_builds_on_the_first():
    first = choose_comparisons(GOLD, 100)
    second = choose_comparisons(GOLD, 100, answered=answers(first))
    assert not np.array_equal(first, second)
    assert error(correct_levels(GOLD, answers(np.vstack([first, second])))) < error(
        correct_levels(GOLD, answers(first))
    )


def test_a_guessing_judge_leaves_the_trace_nearly_as_it_was():
    assert pearson(correct_levels(GOLD, answers(at_random(300), wrong=0.5)).values, DRIFTING) > 0.99


def test_comparisons_measure_the_lag_that_all_raters_share():
    late = rf.Gold(advance(TRUTH, -3), rate_hz=1.0)
    gold = correct_levels(late, answers(at_random(300)))
    assert (gold.anchor, gold.shift_s) == ("comparisons", 3)
    assert error(gold) < 0.1 * error(late)


def test_questions_do_not_overlap_and_stay_within_the_rated_time():
    values = np.where(np.arange(160) < 100, DRIFTING, np.nan)
    questions = choose_comparisons(rf.Gold(values, rate_hz=1.0, start_s=10.0), 50, excerpt_s=3.0)
    assert questions.shape == (50, 3) and questions.min() >= 10 and questions.max() + 3 <= 110
    assert np.diff(np.sort(questions)).min() >= 3


@pytest.mark.parametrize(
    ("values", "rows"),
    [([1.0], 0), ([1.0, 2, 3, 4, 5], 0), ([np.nan] * 30, 0), ([2.0] * 30, 20), ([1.0, 2, 3] * 2, 20)],
)
def test_a_short_unrated_or_flat_trace_gives_as_many_questions_as_it_can(values, rows):
    assert choose_comparisons(rf.Gold(values, rate_hz=1.0), 20).shape == (rows, 3)


def test_comparisons_on_another_clock_are_refused():
    given = answers(at_random(20))
    with pytest.raises(rf.InputError, match="in seconds"):
        correct_levels(GOLD, replace(given, reference_s=1000 * (given.reference_s + 1)))


@pytest.mark.parametrize(("method", "settings"), [("triplet", {}), ("ewe", {"correct_levels": True})])
def test_comparisons_reach_a_method_through_the_ratings_and_gaps_stay_gaps(method, settings):
    values = np.where(np.arange(160) // 10 == 5, np.nan, [DRIFTING, DRIFTING])
    clip = rf.Ratings(values, rate_hz=1.0, comparisons=answers(at_random(400)))
    gold = rf.fuse({"clip": clip}, method, **settings)["clip"]
    assert_array_equal(np.isnan(gold.values), np.isnan(values[0]))
    assert error(gold) < 0.5 * error(GOLD)


def compared_clip(late_s=0, **judge):
    noise = 0.1 * np.random.default_rng(3).standard_normal((3, 160))
    return rf.Ratings(
        advance(DRIFTING, -late_s) + noise, rate_hz=1.0, comparisons=answers(at_random(400), **judge)
    )


def test_the_default_uses_comparisons_unasked_and_keeps_its_band():
    clip = compared_clip()
    gold, plain = (rf.fuse(clip, **settings) for settings in ({}, {"correct_levels": False}))
    assert error(gold["clip"]) < 0.5 * error(plain["clip"])
    assert (gold["clip"].lower <= gold["clip"].values).all() and (
        gold["clip"].values <= gold["clip"].upper
    ).all()
    assert np.median(gold["clip"].upper - gold["clip"].lower) == pytest.approx(
        np.median(plain["clip"].upper - plain["clip"].lower), rel=0.1
    )
    assert "were corrected" in gold.notes[-1] and "were not used" in plain.notes[-1]


@pytest.mark.parametrize("method", ["mean", "ewe", "em", "dba", "ordinal"])
def test_a_method_that_leaves_comparisons_unused_says_how_to_use_them(method):
    assert "fusion.correct_levels=true" in rf.fuse(compared_clip(), method).notes[-1]


def test_comparisons_are_not_applied_twice():
    once, asked = (
        rf.fuse(compared_clip(), "triplet", correct_levels=asked)["clip"] for asked in (False, True)
    )
    assert_array_equal(once.values, asked.values)


def test_the_comparisons_of_one_clip_time_the_whole_corpus_unless_a_lag_is_given():
    clip = compared_clip(late_s=3)
    corpus = {"asked": clip, "other": replace(clip, comparisons=None)}
    assert [(s["seconds"], s["source"]) for s in rf.fuse(corpus).shifts] == [(3, "comparisons")]
    assert [(s["seconds"], s["source"]) for s in rf.fuse(corpus, anchor=1).shifts] == [(1, "given")]


@pytest.mark.parametrize("seed", range(3))
def test_a_guessing_judge_does_not_set_the_clock(seed):
    assert rf.fuse(compared_clip(wrong=0.5, seed=seed))["clip"].anchor == "panel"


def test_each_excerpt_is_read_over_its_own_length():
    ramp = rf.Gold(np.arange(100.0), rate_hz=1.0)
    given = rf.Comparisons(reference_s=[10], nearer_s=[10], farther_s=[50], excerpt_s=[[2], [20], [7]])
    judged = Judgements(Levels(ramp), given)
    # Sample i covers i to i + 1 s, so the ramp's mean over an excerpt is its middle less a half.
    assert_allclose(judged.base[judged.rows[:, 0]] * ramp.values.std() + 49.5, [10.5, 19.5, 53])


def test_answers_outside_the_clip_are_left_out_and_counted():
    given = answers(at_random(100))
    given = replace(given, farther_s=np.append(given.farther_s[:-1], 900), raters=("ana",) * 100)
    assert "1 of 100 comparisons lie outside" in correct_levels(GOLD, given).notes[-1]


def test_real_comparisons_lift_green_a_past_096_with_no_setting(real_data):
    data, table = (
        green.load(root=real_data / "green", task="A"),
        pd.read_csv(real_data / "green-comparisons.csv"),
    )
    parts = ("reference", "nearer", "farther")
    lengths = [table[f"{part}_end_s"] - table[f"{part}_s"] for part in parts]
    given = rf.Comparisons(**{f"{part}_s": table[f"{part}_s"] for part in parts}, excerpt_s=lengths)
    gold = rf.fuse(replace(data.corpus["TaskA"], comparisons=given))["clip"]
    assert pearson(gold.values, data.truth["TaskA"].values[0]) >= 0.96


def test_triplet_embeds_comparisons_alone_up_to_their_sign():
    clip = rf.Ratings(
        np.full((1, 160), np.nan), rate_hz=1.0, scale=(1, 5), comparisons=answers(at_random(1500))
    )
    gold = rf.fuse({"clip": clip}, "triplet")["clip"]
    assert error(gold) < 0.06 and "upside down" in gold.notes[0]
    assert_allclose([gold.values.min(), gold.values.max()], [1, 5])


def test_the_majority_outvotes_a_rater_who_dominates_the_mean():
    wild = 6 * wander(160, 3.0, np.random.default_rng(2))
    corpus = {"clip": rf.Ratings([TRUTH, TRUTH + 1, 0.5 * TRUTH, TRUTH + wild / 2], rate_hz=1.0)}
    assert error(rf.fuse(corpus, "triplet")["clip"]) < 0.02 < 0.3 < error(rf.fuse(corpus, "mean")["clip"])


def test_300_simulated_comparisons_lift_green_a_past_095(real_data):
    data = green.load(root=real_data / "green", task="A", rate_hz=2.0)
    clip, truth = replace(data.corpus["TaskA"], stimulus=data.features["TaskA"]), data.truth["TaskA"]
    gold = rf.fuse({"clip": clip}, "consensus", anchor="stimulus")["clip"]
    for seed in range(3):
        given = simulated_answers(truth, choose_comparisons(gold, 300, seed=seed), excerpt_s=2.0, seed=seed)
        lifted = rf.fuse({"clip": replace(clip, comparisons=given)}, anchor="stimulus", correct_levels=True)
        assert pearson(lifted["clip"].values, truth.values[0]) > 0.95


@pytest.mark.parametrize("seed", range(6))
def test_few_comparisons_alone_do_not_end_in_a_false_embedding(seed):
    rng = np.random.default_rng(seed)
    truth = rf.Signal(hidden_trace(40, 1.0, rng), rate_hz=1.0)
    given = simulated_answers(truth, 2.0 * rng.random((150, 20)).argsort()[:, :3], excerpt_s=2.0, seed=seed)
    assert abs(pearson(embed(rf.Gold(np.zeros(40), rate_hz=1.0), given), truth.values[0])) > 0.85
