from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from raterfuse import InputError, Ratings
from raterfuse.dataset import Dataset
from raterfuse.evaluation.splits import ByAgreement, Holdout, KFold, Listed, ListedOrHoldout, Whole

AGREEING, OPPOSED = (Ratings([[1, 2, 3, 4], second], rate_hz=1) for second in ([1, 2, 3, 5], [4, 3, 2, 1]))


def study(people, clips_each=2):
    names = {f"p{person}_{take}": f"p{person}" for person in range(people) for take in range(clips_each)}
    return Dataset(name="study", corpus=dict.fromkeys(names, AGREEING), participants=names)


def people_in(dataset, clips):
    return {dataset.participant(clip) for clip in clips}


@given(st.integers(5, 30), st.integers(0, 100), st.sampled_from([Holdout, KFold, ListedOrHoldout]))
def test_each_participant_is_in_exactly_one_part(people, seed, kind):
    dataset = study(people)
    for split in kind(seed=seed).split(dataset):
        parts = split.train, split.validation, split.test
        assert all(parts)
        assert sorted(np.concatenate(parts)) == sorted(dataset.corpus)
        assert sum(len(people_in(dataset, part)) for part in parts) == people


def test_k_fold_tests_every_clip_once():
    dataset = study(7)
    assert sorted(clip for split in KFold(folds=3).split(dataset) for clip in split.test) == sorted(
        dataset.corpus
    )


def test_the_order_of_the_clips_does_not_change_who_is_tested():
    dataset = study(12)
    backwards = replace(dataset, corpus=dict(reversed(dataset.corpus.items())))
    assert set(Holdout().split(dataset)[0].test) == set(Holdout().split(backwards)[0].test)


def test_a_participant_trains_only_if_raters_agree_on_more_than_half_of_their_clips():
    dataset = study(5)
    dataset = replace(dataset, corpus={**dataset.corpus, "p0_0": OPPOSED, "p1_0": OPPOSED, "p1_1": OPPOSED})
    assert people_in(dataset, ByAgreement().split(dataset)[0].test) == {"p0", "p1"}


def test_a_split_that_came_with_the_data_is_used():
    dataset = study(4, 1)
    listed = replace(dataset, split={"p0_0": "test", "p1_0": "validation", "p2_0": "train", "p3_0": "train"})
    (split,) = ListedOrHoldout().split(listed)
    assert (split.train, split.validation, split.test) == (("p2_0", "p3_0"), ("p1_0",), ("p0_0",))


def test_a_participant_listed_in_two_parts_is_refused():
    dataset = study(4)
    listed = replace(dataset, split=dict.fromkeys(dataset.corpus, "train") | {"p0_0": "test"})
    with pytest.raises(InputError, match="'p0' is listed under both"):
        Listed().split(listed)


def test_too_few_participants_are_refused():
    with pytest.raises(InputError, match="Each part needs one"):
        Holdout().split(study(2))


def named(*clips, **details):
    return Dataset(name="study", corpus=dict.fromkeys(clips, AGREEING), **details)


@pytest.mark.parametrize(
    ("clips", "pattern"),
    [
        ("ana_1 ana_2 ben_1 ben_2 cy_1 cy_2", "{participant}_*"),
        ("talk-ana talk-ben rest-ana rest-ben talk-cy", "*-{participant}"),
        ("sub_01_a sub_01_b sub_02_a sub_02_b sub_03_a", "*_{participant}_*"),
        ("S01T01 S01T02 S02T01 S02T02 S03T01", "{participant}???"),
        ("P01_talk P01_again P02_x P03_y P04_z", "{participant}_*"),
    ],
)
@pytest.mark.parametrize("kind", [Holdout, KFold, ByAgreement, ListedOrHoldout])
def test_names_that_suggest_speakers_are_asked_about(clips, pattern, kind):
    with pytest.raises(InputError) as asked:
        kind().split(named(*clips.split()))
    assert f"'data.participant_pattern={pattern}'" in str(asked.value)
    assert "data.participant_column=none" in str(asked.value)


@pytest.mark.parametrize(
    "clips",
    [
        "clip01 clip02 clip03 clip04",
        "clip_01 clip_02 clip_03 clip_04",
        "P01_talk P02_talk P03_talk P04_talk",
        "Bach Bizet Chopin Chopin_1 Glass Holst Liszt Liszt_1 Ravel",
    ],
)
def test_other_names_are_split_as_clips(clips):
    assert Holdout().split(named(*clips.split()))[0].test


def test_names_that_no_pattern_fits_ask_for_a_table():
    with pytest.raises(InputError, match=r"clips\.csv a column participant for the speakers 'P1', 'P2'"):
        Holdout().split(named("P1pre", "P1post", "P2pre", "P2post", "P3pre"))


def test_a_column_that_groups_the_clips_is_asked_about_until_the_user_decides():
    groups = {"a": "x", "b": "x", "c": "y", "d": "z"}
    with pytest.raises(InputError, match=r"'data\.participant_column=guest name' for the speakers 'x'"):
        Holdout().split(named(*groups, groupings={"guest name": groups}))
    assert Holdout().split(named("a_1", "a_2", "b_1", "b_2", independent_clips=True))[0].test
    assert Whole().split(named("a_1", "a_2", "b_1", "b_2"))[0].train


def test_without_speakers_the_messages_say_clips():
    with pytest.raises(InputError, match="of the 2 clips"):
        Holdout().split(named("a", "b"))
    with pytest.raises(InputError, match="the 3 clips"):
        KFold().split(named("a", "b", "c"))
