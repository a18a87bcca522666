from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import raterfuse as rf
from raterfuse.datasets import green
from raterfuse.fusion.comparisons.choose import choose_comparisons
from raterfuse.fusion.comparisons.correct import correct_levels, embed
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
