"""A data frame goes the way of a file, and `to_frame` comes back as it went."""

import numpy as np
import pandas as pd
import pytest

import raterfuse as rf
from tests.support.samples import RATERS, long, put, ratings, wide

CLIPS = ratings()
VALUES = CLIPS["outro"]
FRAMES = {
    "wide": wide(VALUES),
    "time as the index": wide(VALUES).set_index("time"),
    "an unnamed index of times": wide(VALUES).set_index("time").rename_axis(None),
    "durations": wide(VALUES).assign(time=lambda frame: pd.to_timedelta(frame.time, "s")),
    "nullable types": wide(VALUES).convert_dtypes(),
    "text": wide(VALUES).astype(str),
    "long": long({"clip": VALUES}).astype({"rater": "category"}),
    "long with an index": long({"clip": VALUES}).set_index(["clip", "rater", "time"]),
    "a pivot": long({"clip": VALUES}).pivot(index="time", columns="rater", values=["value"]),
    "a row a rater": wide(VALUES).set_index("time").T,
}


@pytest.mark.parametrize("kind", FRAMES)
def test_frames_as_pandas_users_have_them(kind):
    ((name, clip),) = rf.read(FRAMES[kind]).items()
    assert (name, clip.rate_hz, clip.select(RATERS).values.tolist()) == ("clip", 2, VALUES.tolist())


def test_a_statistic_of_a_frame_is_that_of_its_file(tmp_path):
    expected = rf.krippendorff_alpha(rf.read(put(tmp_path / "a.csv", wide(VALUES))))
    for frame in (wide(VALUES), wide(VALUES)[list(RATERS)], long({"a": VALUES})):
        assert rf.krippendorff_alpha(frame) == pytest.approx(expected)


def test_to_frame_comes_back_the_same_whatever_the_names_and_gaps():
    values = VALUES.copy()
    values[0], values[1, :5], values[2, 9] = np.nan, np.nan, -99
    corpus = rf.read({"z": rf.Ratings(values, raters=("Mean", "gold", "A  b"), rate_hz=0.005, start_s=7.0)})
    (clip,) = rf.read(corpus.to_frame()).values()
    assert (clip.raters, clip.rate_hz, clip.start_s) == (("Mean", "gold", "A  b"), 0.005, 7)
    np.testing.assert_array_equal(clip.values, values)


def test_to_frame_may_be_filtered_and_keeps_its_scale():
    frame = rf.read(long(CLIPS), scale=(1, 5)).to_frame()
    clip = rf.read(frame.dropna().query("rater != 'ben' or time < 3"), rate_hz=1)["outro"]
    assert (clip.scale, clip.rated.sum(axis=1).tolist()) == ((1, 5), [18, 3, 18])


def test_an_array_is_pointed_to_ratings():
    with pytest.raises(rf.InputError, match=r"rf\.Ratings"):
        rf.read(VALUES)
