from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import raterfuse as rf
from raterfuse.checking.assignment import Forecast
from raterfuse.metrics import pearson
from raterfuse.simulation.raters import SimulatedRater, simulate
from tests.support.panels import as_corpus, camp_panel, wandering

MIXED = {
    **{f"poor{i}": SimulatedRater(gain=0.5, noise=0.9, likert=False) for i in range(6)},
    **{f"good{i}": SimulatedRater(noise=0.4, likert=False) for i in range(4)},
}


def replay(corpus, budget, target=None):
    """The ratings that `assign` asks for, four at a time, if the raters answer as in `corpus`."""
    asked, raters = {}, next(iter(corpus.values())).raters
    for _ in range(budget // 4):
        for clip, rater in rf.assign(asked, clips=list(corpus), raters=raters, count=4, target=target):
            asked[clip] = corpus[clip].select([*(asked[clip].raters if clip in asked else ()), rater])
    return asked


def test_every_clip_gets_three_ratings_first_and_every_rater_is_tried():
    pairs = rf.assign({}, clips=list("abcd"), raters=[f"r{i}" for i in range(6)], count=12)
    assert set(Counter(clip for clip, _ in pairs).values()) == {3}
    assert set(Counter(rater for _, rater in pairs).values()) == {2}


def test_the_good_raters_are_found_and_the_gold_standard_gains():
    corpus, truth = simulate(20, 120, raters=MIXED)
    asked = replay(corpus, 80)
    assert np.mean([rater.startswith("good") for clip in asked.values() for rater in clip.raters]) > 0.65

    def closeness(ratings):
        return np.mean(
            [pearson(gold.values, truth[name]) for name, gold in rf.fuse(ratings, anchor=0).items()]
        )

    like_the_pool = {name: clip.select(["poor0", "poor1", "good0", "good1"]) for name, clip in corpus.items()}
    assert closeness(asked) > closeness(like_the_pool)


def test_a_further_rating_goes_to_the_clip_on_which_raters_disagree():
    rng = np.random.default_rng(0)
    corpus = as_corpus(
        wandering(rng, 1, 240, 4) + noise * wandering(rng, 3, 240, 4) for noise in (0.3, 2, 0.3)
    )
    assert rf.assign(corpus, clips=list(corpus), raters=["new"]) == [("clip1", "new")]
    assert Forecast.of(corpus).finished(0.8) == {"clip0", "clip2"}
    assert rf.assign(corpus, clips=list(corpus), raters=["new"], count=3, target=0.8) == [("clip1", "new")]


@pytest.mark.parametrize("noise", [0.5, 1.0, 1.5])
def test_the_forecast_reliability_is_near_the_true_one(noise):
    rng = np.random.default_rng(0)
    corpus = as_corpus(wandering(rng, 1, 240, 4) + noise * wandering(rng, 4, 240, 4) for _ in range(20))
    assert np.mean([*Forecast.of(corpus).reliability.values()]) == pytest.approx(4 / (4 + noise**2), abs=0.05)


def test_pending_ratings_count_so_that_a_rush_of_raters_is_spread_over_the_clips():
    pending = []
    for rater in range(9):
        pending += rf.assign({}, clips=list("abc"), raters=[f"r{rater}"], pending=pending)
    assert Counter(clip for clip, _ in pending) == dict.fromkeys("abc", 3)


def test_random_and_flat_raters_add_nothing_but_an_inverted_or_noisy_one_does():
    faulty = {
        "random": SimulatedRater(gain=0.0, noise=0.8),
        "flat": SimulatedRater(gain=0.0, noise=0.0),
        "inverted": SimulatedRater(gain=-1.0),
        "noisy": SimulatedRater(noise=0.7),
    }
    corpus = simulate(6, 200, raters={f"good{i}": SimulatedRater() for i in range(5)} | faulty)[0]
    assert Forecast.of(corpus).adds_nothing == {"random", "flat"}
    assert not Forecast.of(dict(list(corpus.items())[:2])).adds_nothing


def test_a_known_camp_keeps_its_place_on_new_clips():
    corpus = camp_panel(np.random.default_rng(0), [7, 3], clips=5)
    pairs = rf.assign(corpus, clips=["new1", "new2"], raters=corpus["clip0"].raters, count=8)
    assert {(clip, rater[0]) for clip, rater in pairs} == {(c, k) for c in ("new1", "new2") for k in "ab"}
    assert not Forecast.of(corpus).adds_nothing


def test_a_camp_that_is_not_known_yet_is_found_and_never_released():
    kept = []
    for seed in range(10):
        forecast = Forecast.of(replay(camp_panel(np.random.default_rng(seed), [6, 5], clips=16), 96))
        kept.append(len(forecast.camps.members) == 2)
        assert not forecast.adds_nothing
    assert sum(kept) >= 9


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=60)
@given(
    st.lists(
        arrays(
            float,
            array_shapes(min_dims=2, max_dims=2, max_side=9),
            elements=st.sampled_from([0, 1, 7, np.nan]),
        ),
        max_size=3,
    ),
    st.sampled_from([0.2, 1.0, 30.0]),
)
def test_any_corpus_gets_each_open_pair_exactly_once(panels, rate_hz):
    corpus = {name: replace(clip, rate_hz=rate_hz) for name, clip in as_corpus(panels).items()}
    clips, raters = ["clip0", "clip1", "new", "new"], ["rater1", "rater4", "other"]
    rated = {(name, rater) for name, clip in corpus.items() for rater in clip.raters}
    expected = {(clip, rater) for clip in clips for rater in raters} - rated
    assert sorted(rf.assign(corpus, clips=clips, raters=raters, count=99)) == sorted(expected)


@pytest.mark.parametrize("empty", [{"clips": []}, {"raters": []}, {"count": 0}])
def test_nothing_on_offer_gives_no_pair(empty):
    assert rf.assign({}, **{"clips": ["a"], "raters": ["b"]} | empty) == []


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"clips": "intro"}, "list of names"),
        ({"count": 1.5}, "count is"),
        ({"target": 80}, "between 0 and 1"),
    ],
)
def test_a_wrong_argument_is_named(wrong, message):
    with pytest.raises(rf.InputError, match=message):
        rf.assign({}, **{"clips": ["a"], "raters": ["b"]} | wrong)
