from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from raterfuse import InputError, Ratings
from raterfuse.dataset import Dataset
from raterfuse.evaluation.splits import ByAgreement, Holdout, KFold, Listed, ListedOrHoldout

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
