import pickle

import numpy as np
import pandas as pd
import pytest

import raterfuse as rf
from raterfuse.simulation.raters import simulate, wander


@pytest.fixture
def clip():
    return simulate(1, 120)[0]["clip01"]


@pytest.fixture
def frame(clip):
    return pd.DataFrame({"time": clip.times, **dict(zip(clip.raters, clip.values, strict=True))})


def test_fuse_takes_a_path_a_frame_or_a_corpus(clip, frame, tmp_path):
    frame.to_csv(tmp_path / "clip.csv", index=False)
    expected = rf.fuse(clip, "ewe")["clip"].values
    for given in (frame, tmp_path / "clip.csv", str(tmp_path), rf.read(frame).to_frame()):
        np.testing.assert_allclose(rf.fuse(corpus=given, method="ewe")["clip"].values, expected)


def test_a_statistic_of_a_frame_is_that_of_its_raters(clip, frame):
    raters = list(clip.raters)
    for given in (frame, frame[raters], frame[raters].T, frame.set_index("time"), clip.to_frame()):
        assert rf.krippendorff_alpha(given) == pytest.approx(rf.krippendorff_alpha(clip.values))


def test_fusing_two_camps_names_them():
    rng = np.random.default_rng(0)
    signals = [wander(600, 4, rng) for _ in range(2)]
    clip = rf.Ratings([signals[i >= 6] + 0.4 * wander(600, 2, rng) for i in range(11)], rate_hz=1)
    with pytest.warns(UserWarning, match="camps.*'rater7'"):
        rf.fuse(clip)


def test_public_calls_can_be_sent_to_another_process():
    assert pickle.loads(pickle.dumps(rf.fuse)) is rf.fuse


@pytest.mark.parametrize("name", sorted(set(rf.__all__) - {"Corpus"}))
def test_every_public_name_has_a_docstring_with_an_example(name):
    assert ">>>" in getattr(rf, name).__doc__
