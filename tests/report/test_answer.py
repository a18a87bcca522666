import numpy as np
import pandas as pd
import pytest
from scipy import stats

from raterfuse.evaluation.moments import SUMS, sums_of
from raterfuse.report.comparing import contests
from raterfuse.report.outline import outline
from raterfuse.report.page.document import Notice, walk
from raterfuse.report.sections.gaps import verdict


@pytest.fixture
def scored(make_run):
    """Runs against a truth, in which each method's r on 12 clips averages exactly what is given."""

    def make(wobble=0.01, seed=0, **means):
        rng, runs = np.random.default_rng(seed), []
        for method, mean in means.items():
            noise = rng.normal(0, wobble, 12)
            clips = pd.DataFrame({"clip": list("abcdefghijkl"), "r": mean + noise - noise.mean()})
            runs.append(make_run(method, evaluation="truth", metrics={"r": mean}, tables={"clips": clips}))
        return runs

    return make


def opening(runs):
    return outline(runs)[0].blocks[0].text


@pytest.mark.parametrize(
    ("means", "start", "end"),
    [
        ({"mean": 0.7, "ewe": 0.71, "consensus": 0.9}, "Use consensus:", "on every other method holds."),
        ({"mean": 0.7, "ewe": 0.899, "consensus": 0.9}, "Use consensus:", "plain mean, though not on ewe."),
        ({"mean": 0.7, "ewe": 0.701}, "Use the plain mean: although ewe", "not shown to beat the mean."),
        ({"mean": 0.9, "ewe": 0.7}, "Use the plain mean: it", "on every other method holds."),
        ({"mean": 0.701, "ewe": 0.7}, "Use the plain mean: it", "not shown to beat ewe."),
        ({"dba": 0.701, "ewe": 0.7}, "No method is shown to be best", "not shown to beat ewe."),
        ({"ewe": 0.7}, "These runs do not say which method to use", "needs only the ratings."),
    ],
)
def test_a_data_set_opens_with_the_method_to_use_and_whether_that_holds(scored, means, start, end):
    sentence = opening(scored(**means))
    assert sentence.startswith(start) and sentence.endswith(end)


def test_equal_methods_are_seldom_advised_over_the_mean(scored):
    equal = dict.fromkeys(("mean", "ewe", "dba", "raaw"))
    advised = []
    for seed in range(40):
        means = np.random.default_rng([seed, 1]).normal(0.7, 0.01 / np.sqrt(12), 4)
        advised.append(opening(scored(seed=seed, **dict(zip(equal, means, strict=True)))))
    assert sum(not sentence.startswith("Use the plain mean") for sentence in advised) <= 3


def test_a_winning_mean_is_compared_with_the_runner_up_and_not_with_itself(scored):
    finding = [block.text for block in walk(outline(scored(mean=0.9, ewe=0.7))) if isinstance(block, Notice)][
        1
    ]
    assert "Against the runner-up, ewe, it is +0.200" in finding and "Against the plain mean" not in finding


def test_a_prediction_is_advised_by_the_validation_clips(make_run):
    runs = [make_run(noise=2.0), make_run("ewe", noise=0.5), make_run("dba", noise=1.0)]
    runs[2].metrics["lstm/validation_ccc"] = 0.99
    assert opening(runs).startswith("Use dba:")


def test_a_bound_just_below_zero_keeps_its_sign():
    gap = pd.Series({"difference": 0.002, "lower": -0.00004, "upper": 0.005})
    assert verdict(gap) == "+0.002 (-0.00004 to +0.005), not shown to differ"


def test_the_interval_against_a_truth_is_the_paired_t_interval_over_clips(scored):
    runs = scored(mean=0.7, ewe=0.71)
    gap = contests.of_truth({run.method: run for run in runs}).against("mean").iloc[0]
    mean, ewe = (run.need("truth", "clips")["r"] for run in runs)
    assert (gap["lower"], gap["upper"]) == pytest.approx(
        tuple(stats.ttest_rel(ewe, mean).confidence_interval())
    )


def test_one_clip_has_an_interval_over_its_stretches_of_time(make_run):
    rng = np.random.default_rng(0)
    truth, runs, expected = rng.normal(size=(10, 60)), {}, {}
    for method, noise in (("mean", 1.0), ("consensus", 0.5)):
        gold = truth + noise * rng.normal(size=truth.shape)
        expected[method] = r = np.corrcoef(gold.ravel(), truth.ravel())[0, 1]
        blocks = pd.DataFrame(map(sums_of, gold, truth), columns=SUMS).assign(clip="a", block=range(10))
        tables = {"blocks": blocks, "clips": pd.DataFrame({"clip": ["a"], "r": r})}
        runs[method] = make_run(method, evaluation="truth", metrics={"r": r}, tables=tables)
    assert contests.of_truth(runs).scores.to_dict() == pytest.approx(expected)
    assert "over 10 time spans its lead on every other method holds" in opening(list(runs.values()))
