import shlex
from dataclasses import replace

import numpy as np
import pytest

import raterfuse as rf
from raterfuse.app.config.overrides import parse
from raterfuse.checking.camps import Camps, find_camps
from raterfuse.timegrid import advance, resample
from tests.support.panels import as_corpus, camp_panel, random_walks, wandering

A, B = tuple(f"a{i}" for i in range(6)), tuple(f"b{i}" for i in range(5))


def changed(corpus, change):
    return {name: replace(clip, values=change(clip.values.copy())) for name, clip in corpus.items()}


def test_camps_of_six_and_five_are_found_on_one_clip_nine_times_in_ten():
    rng = np.random.default_rng(0)
    assert np.mean([find_camps(camp_panel(rng, [6, 5])).members == (A, B) for _ in range(100)]) >= 0.9


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: camp_panel(rng, [11]),
        lambda rng: camp_panel(rng, [6], random=5),
        lambda rng: as_corpus([wandering(rng, 30, 240, 10) + wandering(rng, 1, 240, 6)]),
        lambda rng: as_corpus([random_walks(rng)]),
    ],
    ids=["one signal", "half are random", "slow noise", "random walks"],
)
def test_camps_are_claimed_in_at_most_one_panel_in_twenty_that_has_none(make):
    rng = np.random.default_rng(0)
    assert np.mean([bool(find_camps(make(rng)).members) for _ in range(100)]) <= 0.05


@pytest.mark.parametrize("sizes", [[2, 2], [9, 3], [5, 4, 3], [34, 6]])
def test_several_clips_show_small_camps_and_a_third(sizes):
    found = find_camps(camp_panel(np.random.default_rng(0), sizes, clips=8))
    assert [len(camp) for camp in found.members] == sizes
    assert all(len({name[0] for name in camp}) == 1 for camp in found.members)


def test_an_inverted_rater_stays_in_their_camp_and_a_random_one_joins_none():
    corpus = camp_panel(np.random.default_rng(0), [6, 5], clips=4, random=2)
    assert find_camps(changed(corpus, lambda v: v * np.c_[[-1] + [1] * 12])).members == (A, B)


def test_gaps_the_rate_and_the_order_of_raters_change_nothing():
    rng = np.random.default_rng(0)
    corpus = changed(
        camp_panel(rng, [6, 5], clips=4), lambda v: np.where(rng.random(v.shape) < 0.2, np.nan, v)
    )
    corpus = {
        name: resample(clip.select(rng.permutation(clip.raters)), 10.0) for name, clip in corpus.items()
    }
    assert find_camps(corpus).members == (A, B)


def test_camps_are_found_in_a_crowd_where_each_clip_has_few_of_the_raters():
    rng = np.random.default_rng(0)
    corpus = camp_panel(rng, [24, 16], clips=80, samples=120)
    found = find_camps({name: clip.select(rng.permutation(clip.raters)[:5]) for name, clip in corpus.items()})
    assert [{name[0] for name in camp} for camp in found.members] == [{"a"}, {"b"}]
    assert len(found.numbers()) >= 36


def test_a_late_group_is_no_camp():
    rng = np.random.default_rng(0)
    for _ in range(10):
        signals = wandering(rng, 5, 240, 2.5)
        panels = ([s] * 6 + [advance(s, -5)] * 5 + 0.5 * wandering(rng, 11, 240, 3) for s in signals)
        assert not find_camps(as_corpus(panels)).members


def test_groups_who_rated_different_clips_are_no_camps():
    corpus = camp_panel(np.random.default_rng(0), [6, 5], clips=6)
    apart = {name: clip.select(A if i % 2 else B) for i, (name, clip) in enumerate(corpus.items())}
    assert not find_camps(apart).members


def test_mirrored_groups_are_camps_only_if_consensus_cannot_turn_one_over():
    corpus = camp_panel(np.random.default_rng(0), [8], clips=4)
    assert not find_camps(changed(corpus, lambda v: v * np.c_[[-1] * 2 + [1] * 6])).members
    assert len(find_camps(changed(corpus, lambda v: v * np.c_[[-1] * 4 + [1] * 4])).members) == 2


def test_the_advice_can_be_pasted_into_a_shell_whatever_the_names():
    members = (("r1", "007", "true", "Ann Lee", "O'Neil"), ("a,b", "Zoë", "$HOME", "1e3", 'say "hi"'))
    for camp, note in zip(members, Camps(members).notes()[1:], strict=True):
        override = shlex.split(note.partition(" with ")[2])
        assert tuple(parse(override, ("data",))[1]["data"]["raters"]) == camp


@pytest.mark.parametrize(
    ("path", "dimension"),
    [
        ("films/valence.csv", None),
        ("tension/ratings", None),
        ("music/Korhonen.mat", "arousal"),
        ("music/Korhonen.mat", "valence"),
    ],
)
def test_the_real_panels_are_one_camp_each(path, dimension, real_data):
    assert not find_camps(rf.read(real_data / path, dimension=dimension, quiet=True)).members
