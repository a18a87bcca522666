"""Files that other people's tools wrote."""

import numpy as np
import pandas as pd

import raterfuse as rf

nan = np.nan


def test_real_pagan_log_is_one_clip_without_its_end_markers(real_data):
    (clip,) = rf.read(real_data / "pitch" / "ratings.csv").values()
    assert len(clip.raters) == 74 and clip.select(["p001"]).values[0, -1] == 11


def test_real_long_table_equals_its_pivot(real_data):
    corpus = rf.read(real_data / "films" / "valence.csv")
    rows = pd.read_csv(real_data / "films" / "valence.csv", dtype={"Rater": str}).query("Abbrev == 'Zodiac'")
    expected = rows.pivot(index="Rater", columns="Second", values="Rating").loc[list(corpus["Zodiac"].raters)]
    assert len(corpus) == 22
    np.testing.assert_allclose(corpus["Zodiac"].values, expected)


def test_real_raw_logs_agree_with_their_authors_resampling(real_data):
    folder = real_data / "green" / "annotation_tasks" / "TaskB" / "AnnotationData"
    raw, even = (
        rf.read(folder / name, rate_hz=1)["TaskB"] for name in ("annotations_raw", "annotations_10hz")
    )
    assert raw.raters == even.raters == tuple(f"ann{number}" for number in range(1, 11))
    # Sorted, since the source numbers some raters differently in the two folders.
    assert (
        np.nanmean(np.abs(np.sort(raw.values[:, :177], axis=0) - np.sort(even.values[:, :177], axis=0)))
        < 0.002
    )
