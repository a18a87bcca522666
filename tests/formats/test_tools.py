"""The variants of annotation tools' files, each against values worked out by hand."""

import gzip
import json

import numpy as np
import pandas as pd
import pytest

import raterfuse as rf
from tests.support import layouts
from tests.support.samples import put

nan = np.nan
PAGAN = "OriginalName,DatabaseName,Participant,SessionID,Timestamp,VideoTime,Value\n"


def attempt(who, *events, title="kite - 30", upload="v", began=0):
    return "".join(
        f"{title},{upload},{who},s{who},{began + 1000 * s:.0f},{1000 * s:.0f},{value}\n"
        for s, value in events
    )


def levels(path, **settings):
    """Each trace's value at 5 s and at 20 s."""
    corpus = rf.read(path, rate_hz=1, **settings)
    return {
        (name, who): row[[5, 20]].tolist()
        for name, c in corpus.items()
        for who, row in zip(c.raters, c.values, strict=True)
    }


WHOLE = ((0, 0), (2, 3), (10, 7), (30, 0))


@pytest.mark.parametrize("title", ["Kite, part one, again", 'The "Kite", part one'])
def test_pagan_does_not_quote_a_title(title, tmp_path):
    path = put(tmp_path / "a.csv", PAGAN + attempt("a", *WHOLE, title=f"{title} - 30") + attempt("a", *WHOLE))
    assert levels(path) == {("kite", "a"): [3, 7], (title, "a"): [3, 7]}


@pytest.mark.parametrize("left_at", [0.9, 4, 25])
def test_a_reload_is_a_new_attempt_though_the_session_stays(left_at, tmp_path):
    rows = attempt("a", (0, 0), (left_at, 50)) + attempt("a", *WHOLE, began=10**5)
    shuffled = "".join(np.random.default_rng(0).permutation(rows.splitlines(keepends=True)))
    assert levels(put(tmp_path / "a.csv", PAGAN + shuffled)) == {("kite", "a"): [3, 7]}


@pytest.mark.parametrize("title", ["kite", "kite - 30", "kite - 34", "kite - NaN"])
@pytest.mark.parametrize("closing", [0, 7])
def test_a_finished_trace_is_closed_by_0_or_its_last_value_where_the_others_are(
    title, closing, tmp_path, capsys
):
    rows = [attempt(who, *WHOLE[:-1], (end, closing), title=title) for who, end in (("a", 30), ("b", 29.98))]
    rows += [
        attempt("gone", (0, 0), (3, 1), (12, closing and 1), title=title),
        attempt("left", (0, 5), (0.001, 5), title=title),
    ]
    assert levels(put(tmp_path / "a.csv", PAGAN + "".join(rows))) == {("kite", who): [3, 7] for who in "ab"}
    assert "gone in kite, at 12 s" in capsys.readouterr().err


def test_uploads_of_one_name_are_one_video_only_if_they_are_equally_long(tmp_path):
    rows = attempt("a", *WHOLE) + attempt("b", *WHOLE, upload="w", title="kite - 30.02")
    rows += attempt("a", (0, 1), (50, 0), upload="x", title="kite - 50")
    expected = {("kite (30 s)", "a"): [3, 7], ("kite (30 s)", "b"): [3, 7], ("kite (50 s)", "a"): [1, 1]}
    assert levels(put(tmp_path / "a.csv", PAGAN + rows)) == expected


def test_equally_long_uploads_that_the_same_people_rated_are_asked_about(tmp_path):
    put(
        tmp_path / "a.csv",
        PAGAN + "".join(attempt(who, *WHOLE, upload=upload) for who in "ab" for upload in "vw"),
    )
    assert [list(data.corpus) for (data,) in layouts.outcomes(tmp_path)] == [["kite_v", "kite_w"], ["kite"]]


def test_projects_that_nobody_rated_or_finished_are_set_aside(tmp_path):
    put(tmp_path / "a.csv", PAGAN + attempt("a", *WHOLE))
    put(tmp_path / "b.csv", PAGAN)
    put(tmp_path / "c.csv", PAGAN + attempt("b", (0, 0), (3, 1)))
    assert levels(tmp_path) == {("kite", "a"): [3, 7]}
    with pytest.raises(rf.InputError, match="no rows of data"):
        rf.read(tmp_path / "b.csv")


def carma(values, labels=("calm", "tense"), steps=9):
    head = f"Time of Rating,x\nMultimedia File,talk.mp4\nLower Label,{labels[0]}\nUpper Label,{labels[1]}\n"
    head += f"Minimum Value,0\nMaximum Value,9\nNumber of Steps,{steps}\nSecond,Rating\n%%%%%%,%%%%%%\n"
    return head + "".join(f"{second},{value}\n" for second, value in enumerate(values, start=1))


def test_carmas_mean_is_no_rater_and_its_two_scales_are_two_dimensions(tmp_path):
    for who, level in (("ana", 1), ("ben", 3)):
        put(tmp_path / f"{who}.csv", carma([level, 4, 5]))
    put(tmp_path / "talk.csv", carma([2, 4, 5], ("", ""), ""))
    assert rf.read(tmp_path)["talk"].raters == ("ana", "ben")
    put(tmp_path / "cy.csv", carma([9, 8, 7], ("sad", "glad")))
    found = {data.dimension: data.corpus["talk"].raters for data in layouts.read(tmp_path)}
    assert found == {"calm to tense": ("ana", "ben"), "sad to glad": ("cy",)}


def test_darmas_combined_export_beside_its_mean(tmp_path):
    rows = [
        (f"talk_{who}.csv", "talk.mp4", 100, "Warmth", "Agency", s / 2, x + s, -x, 0)
        for who, x in (("ana", 10), ("ben", 20))
        for s in (1, 2, 3)
    ]
    header = "AnnotationFile,MultimediaFile,Magnitude,XLabel,YLabel,Second,X,Y,Button"
    put(tmp_path / "Combined.csv", pd.DataFrame(rows, columns=header.split(",")))
    mean = "Time of Rating,x,,\nMedia File,talk.mp4,,\nMagnitude,100,,\nSecond,Warmth,Agency,B\n"
    put(tmp_path / "talk.csv", mean + "0.5,16,-15,0\n1,17,-15,0\n1.5,18,-15,0\n")
    clip = rf.read(tmp_path, dimension="warmth")["talk"]
    assert (clip.raters, clip.start_s, clip.scale) == (("ana", "ben"), 0, (-100, 100))
    assert clip.values.tolist() == [[11, 12, 13], [21, 22, 23]]


def boris(who, *events):
    about = {
        "Observation id": f"lesson_{who}",
        "Media duration (s)": 6,
        "FPS": 30,
        "Media file name": "C:/v/lesson.mp4",
    }
    rows = pd.DataFrame(events, columns=["Subject", "Behavior", "Behavior type", "Time"])
    return rows.assign(**about, **{"Image index": rows.Time * 30})


def test_boris_holds_points_to_the_end_and_a_subject_is_the_person_rated(tmp_path):
    for who, level in (("ana", 1), ("ben", 2)):
        put(
            tmp_path / f"{who}.csv",
            boris(who, ("S1", level, "POINT", 0), ("S2", 5, "POINT", 0), ("S1", 3, "POINT", 4)),
        )
    (data,) = layouts.read(tmp_path)
    assert data.participants == {"lesson_S1": "S1", "lesson_S2": "S2"}
    assert data.corpus["lesson_S1"].raters == ("ana", "ben")
    assert data.corpus["lesson_S1"].values.tolist() == [[1, 1, 1, 1, 3, 3], [2, 2, 2, 2, 3, 3]]


def test_boris_states_leave_gaps(tmp_path):
    events = [
        ("S1", f"Stress {n}", kind, t)
        for n, kind, t in ((1, "START", 0), (1, "STOP", 2), (4, "START", 3), (4, "STOP", 5))
    ]
    (clip,) = rf.read(put(tmp_path / "ana.csv", boris("ana", *events, ("S1", "cough", "POINT", 1)))).values()
    np.testing.assert_array_equal(clip.values, [[1, 1, nan, 4, 4, nan]])


def test_novas_csv_export_and_its_undeclared_code_page(tmp_path):
    put(tmp_path / "csv" / "s1_ana.csv", "0;0.5;1\n0.04;0.25;1\n0.08;0.75;1\n")
    (clip,) = rf.read(tmp_path / "csv").values()
    assert (clip.rate_hz, clip.values.tolist()) == (25, [[0.5, 0.25, 0.75]])
    put(tmp_path / "csv" / "s1_ana.csv", "0;0.5;1\n0.04;0.25;0.5\n0.08;0.75;1\n")
    assert [len(next(iter(d.corpus.values())).raters) for (d,) in layouts.outcomes(tmp_path / "csv")] == [
        1,
        2,
    ]
    xml = '<?xml version="1.0" ?><annotation><meta annotator="Jürgen"/>'
    xml += '<scheme type="CONTINUOUS" sr="2" min="0" max="1"/></annotation>'
    put(tmp_path / "s1.annotation~", "0.5;1\n1;1\n")
    assert rf.read(put(tmp_path / "s1.annotation", xml, "cp1252"))["s1"].raters == ("Jürgen",)


def test_bids_recordings_inherit_their_description_and_keep_their_gaps(tmp_path):
    put(
        tmp_path / "task-kite_stim.json",
        json.dumps({"SamplingFrequency": 2, "StartTime": 1, "Columns": ["rating"]}),
    )
    put(tmp_path / "participants.tsv", "participant_id\tage\nsub-01\t30\nsub-02\t31\n")
    for sub in ("sub-01", "sub-02"):
        put(tmp_path / sub / "beh" / f"{sub}_task-kite_events.tsv", "onset\tduration\n0\t9\n")
        for name, cells in (("Calm", "n/a\n2\n3\n"), ("Fear", "4\nn/a\n6\n")):
            put(
                tmp_path / sub / "beh" / f"{sub}_task-kite_recording-{name}_stim.tsv.gz",
                gzip.compress(cells.encode()),
            )
    clip = rf.read(tmp_path, dimension="calm")["task-kite"]
    assert (clip.raters, clip.rate_hz, clip.start_s) == (("sub-01", "sub-02"), 2, 1)
    np.testing.assert_array_equal(clip.values, [[nan, 2, 3]] * 2)


def test_the_advice_for_a_log_without_end_markers_reads_its_rows(tmp_path):
    put(
        tmp_path / "a.csv",
        PAGAN + attempt("a", (0, 1), (2, 3), (9, 4)) + attempt("b", (0, 2), (5, 1), (9, 6)),
    )
    ((data,),) = layouts.outcomes(tmp_path)
    assert [clip.values[:, [0, 3, 6]].tolist() for clip in data.corpus.values()] == [[[1, 3, 3], [2, 2, 1]]]
