"""Clips, raters and dimensions, as cells and paths name them."""

import numpy as np
import pytest

import raterfuse as rf
from tests.support.samples import CLEAN, VALUES, assert_reads, long, one, put, ratings, wide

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
    with pytest.raises(rf.InputError, match=r"pattern=\{clip\}_\{rater\}"):
        rf.read(tmp_path)
    assert rf.read(tmp_path, pattern="{rater}_{clip}.csv")["p"].raters == ("x", "y")


def test_files_of_very_different_lengths_are_not_taken_for_raters_of_one_clip(tmp_path):
    for name, samples in (("bach", 20), ("ravel", 90), ("satie", 45)):
        trace_file(tmp_path, f"{name}.csv", samples)
    with pytest.raises(rf.InputError, match=r"pattern=\{rater\}.*pattern=\{clip\}"):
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
    with pytest.raises(rf.InputError, match=r"more than one way.*'a', 'copy'"):
        rf.read(tmp_path)


@pytest.mark.parametrize(
    ("pattern", "clips", "raters"),
    [
        ("sub-0{r}/beh/sub-0{r}_task-{c}_beh", ("task-1", "task-2"), ("sub-01", "sub-02")),
        ("P{r}_film{c}_2024-03-0{r}_1{c}h05.31.123", ("film1", "film2"), ("P1", "P2")),
        ("P{r}V{c}", ("V1", "V2"), ("P1", "P2")),
        ("video{c}rater{r}", ("video1", "video2"), ("rater1", "rater2")),
    ],
)
def test_file_names_as_programs_make_them(pattern, clips, raters, tmp_path):
    for clip, rater in ((1, 1), (1, 2), (2, 1), (2, 2)):
        trace_file(tmp_path, pattern.format(c=clip, r=rater) + ".csv", samples=10 + 2 * clip)
    assert {name: clip.raters for name, clip in rf.read(tmp_path).items()} == dict.fromkeys(clips, raters)


def test_a_file_managers_copy_and_a_codebook_are_no_raters(tmp_path):
    for name, value in (("ana", 1), ("ana - Copy", 1), ("ben", 2), ("ben (1)", 2), ("ben (2)", 3)):
        trace_file(tmp_path / "talk", f"{name}.csv", value=value)
    put(tmp_path / "talk" / "demographics.csv", "rater,age\nana,22\nben,31\n")
    assert rf.read(tmp_path / "talk")["talk"].raters == ("ana", "ben", "ben (2)")


def test_a_dimension_that_the_paths_lack_is_not_replaced_by_another(tmp_path):
    put(tmp_path / "P1Arousal.csv", wide(VALUES))
    with pytest.raises(rf.InputError, match="no dimension 'valence'"):
        rf.read(tmp_path, dimension="valence")


def test_a_participant_rates_or_is_rated_as_the_traces_end(tmp_path):
    for header in (["participant", "variable"], ["vid", "participant"]):
        assert_reads(tmp_path, {"a.csv": long(ratings()).set_axis([*header, "time", "y"], axis=1)}, ratings())


@pytest.mark.parametrize("raters", ["ana", ["ana"], {"ana"}, np.array(["ana"])])
def test_one_name_needs_no_list(raters, tmp_path):
    assert one(tmp_path, CLEAN["wide"], raters=raters).raters == ("ana",)


@pytest.mark.parametrize("spelling", ["talk_1", "Talk1", "talk 1.mp4"])
def test_a_clip_that_one_rater_spells_otherwise_is_one_clip(spelling, tmp_path):
    table = long({"talk 1": VALUES})
    table.loc[table.rater == "ben", "clip"] = spelling
    assert_reads(tmp_path, {"a.csv": table}, {"talk 1": VALUES})


def test_numbers_that_are_cut_at_another_place_are_other_names(tmp_path):
    corpus = rf.read(put(tmp_path / "a.csv", "clip,rater,time,value\n1_11,a,0,1\n11_1,b,0,2\n111,c,0,3\n"))
    assert list(corpus) == ["1_11", "11_1", "111"]
