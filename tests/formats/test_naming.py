"""Clips, raters and dimensions, as cells and paths name them."""

import numpy as np
import pytest

import raterfuse as rf
from tests.formats.samples import CLEAN, VALUES, long, one, put, wide

nan = np.nan


def test_spellings_of_one_name_are_merged_unless_both_rate_the_same_moment(tmp_path):
    assert len(one(tmp_path, CLEAN["long"].replace("clip,ben,2.0", "Clip,BEN.,2.0")).raters) == 3
    assert one(tmp_path, "time,a,A / 0,1,2 / 1,2,3").raters == ("a", "A")


def test_names_that_look_like_numbers_or_missing_values_stay_names(tmp_path):
    rows = " / ".join(f"{rater},{time},1" for rater in ("007", "NA", "'=1+1") for time in range(3))
    assert one(tmp_path, f"rater,time,value / {rows}").raters == ("007", "=1+1", "NA")


def trace_file(folder, name, samples=12, value=1):
    put(folder / name, "time,rating\n" + "".join(f"{time},{value}\n" for time in range(samples)))


@pytest.mark.parametrize(
    ("names", "panels"),
    [
        (["ana", "ben"], {"talk": ("ana", "ben")}),
        (["anna_smith", "ben_jones"], {"talk": ("anna_smith", "ben_jones")}),
        (["rater_2", "rater_10"], {"talk": ("rater_2", "rater_10")}),
        (["TaskA_ann1", "TaskA_ann2"], {"TaskA": ("ann1", "ann2")}),
        (["R1_P01_pre", "R2_P01_pre", "R1_P02_pre"], {"P01_pre": ("R1", "R2"), "P02_pre": ("R1",)}),
        (["ana/clip 1", "ben/clip 1", "ana/clip 2"], {"clip 1": ("ana", "ben"), "clip 2": ("ana",)}),
        (["clip1", "clip2"], {"clip1": ("rating",), "clip2": ("rating",)}),
    ],
)
def test_the_names_of_raters_files_give_clip_and_rater(names, panels, tmp_path):
    for name in names:
        trace_file(tmp_path / "talk", f"{name}.csv")
    assert {name: clip.raters for name, clip in rf.read(tmp_path / "talk").items()} == panels


def test_file_names_that_could_be_either_way_round_need_a_pattern(tmp_path):
    for name in ("x_p", "x_q", "y_p", "y_q"):
        trace_file(tmp_path, f"{name}.csv")
    with pytest.raises(rf.InputError, match=r"other way round.*data\.pattern"):
        rf.read(tmp_path)
    assert rf.read(tmp_path, pattern="{rater}_{clip}.csv")["p"].raters == ("x", "y")


def test_files_of_very_different_lengths_are_not_taken_for_raters_of_one_clip(tmp_path):
    for name, samples in (("bach", 20), ("ravel", 90), ("satie", 45)):
        trace_file(tmp_path, f"{name}.csv", samples)
    with pytest.raises(rf.InputError, match="may be clips"):
        rf.read(tmp_path)


def test_folders_of_valence_and_arousal_are_never_mixed(tmp_path):
    put(tmp_path / "arousal" / "P16.csv", wide(VALUES).to_csv(index=False))
    put(tmp_path / "valence" / "P16.csv", wide(-VALUES).to_csv(index=False))
    with pytest.raises(rf.InputError, match=r"data\.dimension"):
        rf.read(tmp_path)
    np.testing.assert_array_equal(rf.read(tmp_path, dimension="valence")["P16"].values, -VALUES)


def test_two_versions_of_one_trace_are_refused_and_two_copies_are_not(tmp_path):
    put(tmp_path / "a.csv", CLEAN["long"])
    put(tmp_path / "copy.csv", CLEAN["long"])
    assert len(rf.read(tmp_path)["clip"].raters) == 3
    put(tmp_path / "copy.csv", long({"clip": -VALUES}).to_csv(index=False))
    with pytest.raises(rf.InputError, match=r"copy\.csv.*also in .*a\.csv"):
        rf.read(tmp_path)
