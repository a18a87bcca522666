import math
from collections import Counter
from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from raterfuse.studio.dispatch.design import Handout, balanced_clips


def fill(clips, per_clip, per_rater, seed=0):
    """Raters come one after another until nothing is left. Yields the handouts after each."""
    names, handouts = [f"c{number}" for number in range(clips)], []
    for rater in map(str, range(math.ceil(clips * per_clip / per_rater))):
        chosen = balanced_clips(rater, names, handouts, count=per_rater, per_clip=per_clip, seed=seed)
        handouts = [*handouts, *(Handout(rater, clip) for clip in chosen)]
        yield handouts


def is_connected(handouts):
    reached = {handouts[0].clip}
    for _ in handouts:
        raters = {handout.rater for handout in handouts if handout.clip in reached}
        reached = {handout.clip for handout in handouts if handout.rater in raters}
    return reached == {handout.clip for handout in handouts}


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(2, 16), st.integers(2, 4), st.integers(2, 7), st.integers(0, 99))
def test_the_fewest_raters_fill_a_design_evenly_and_are_connected(clips, per_clip, per_rater, seed):
    for handouts in fill(clips, per_clip, min(per_rater, clips), seed):
        counts = Counter(handout.clip for handout in handouts)
        assert max(counts.values()) - min(counts[f"c{number}"] for number in range(clips)) <= 1
    assert list(counts.values()) == [per_clip] * clips
    assert len(set(handouts)) == len(handouts) and is_connected(handouts)


def test_raters_meet_many_others_and_not_the_same_few():
    *_, handouts = fill(40, 3, 5)
    pairs = Counter((a.rater, b.rater) for a, b in combinations(handouts, 2) if a.clip == b.clip)
    assert len(pairs) >= 100  # of at most 120; fixed panels of three would give 24


def test_an_abandoned_clip_is_taken_only_when_no_other_is_left():
    handouts = [Handout("gone", "a", abandoned=True), Handout("here", "b")]
    assert balanced_clips("new", "abc", handouts, count=3, per_clip=1, seed=0) == ["c", "a"]
