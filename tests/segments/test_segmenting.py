import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import raterfuse as rf
from raterfuse.fusion.mean import Mean
from raterfuse.segments.segmenting import Segmenting

LENGTH = 20
LEVELS = [np.full(LENGTH, level) for level in (1.5, 3.0, 4.5)]
SLOPES = [np.full(LENGTH, 3.0), np.linspace(2, 4, LENGTH), np.linspace(4, 2, LENGTH), np.full(LENGTH, 1.0)]


def planted(shapes, noise=0.3, seed=0):
    """Six clips of simulated raters, each a row of `shapes` in which none follows itself."""
    rng = np.random.default_rng(seed)
    kinds = rng.integers(1, len(shapes), (6, 8)).cumsum(axis=1) % len(shapes)
    truths = [np.concatenate([shapes[kind] for kind in row]) for row in kinds]
    clips = [rf.Ratings(truth + rng.normal(0, noise, (6, len(truth))), rate_hz=1) for truth in truths]
    return {f"c{i}": clip for i, clip in enumerate(clips)}, kinds


def segment(corpus, training=None, bounds=None, **settings):
    segmenting = Segmenting(draws=3, **settings)
    return segmenting.run(corpus, Mean(), Mean().fuse_all(corpus), training or list(corpus), bounds)


@pytest.mark.parametrize("seed", range(3))
def test_planted_levels_are_cut_counted_and_recovered_in_held_out_clips_too(seed):
    corpus, kinds = planted(LEVELS, seed=seed)
    found = segment(corpus, ["c0", "c1", "c2"])
    assert found.table["start"].tolist() == list(range(0, 8 * LENGTH, LENGTH)) * 6
    assert found.table["class"].tolist() == (kinds.ravel() + 1).tolist()
    assert found.stability == 1 and found.classes["segments"].sum() == 24


def test_rising_and_falling_segments_of_one_level_are_told_apart():
    corpus, kinds = planted(SLOPES)
    assert adjusted_rand_score(kinds.ravel(), segment(corpus, every_s=LENGTH).table["class"]) == 1


def test_classes_of_noise_are_reported_as_unstable():
    corpus, _ = planted([np.full(LENGTH, 3.0)] * 2)
    assert segment(corpus, every_s=LENGTH, classes=3).stability < 0.4


def test_a_lone_rater_gives_no_stability():
    corpus = {name: clip.select(["rater1"]) for name, clip in planted(LEVELS)[0].items()}
    found = segment(corpus)
    assert np.isnan(found.stability) and found.table["stability"].isna().all()


@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ({"c9": [[0, 5]]}, "name 'c9'"),
        ({"c0": [[0, 5], [5000, 9000]]}, "holds nothing of 'c0'"),
        ({"": [[0, 5]]}, "needs a column `clip`"),
        ({"c0": [[0, 5]]}, "too few for 2 classes"),
    ],
)
def test_given_segments_that_do_not_fit_are_refused(bounds, message):
    with pytest.raises(rf.InputError, match=message):
        segment(planted(LEVELS)[0], bounds=bounds)
