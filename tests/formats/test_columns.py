"""Which columns, rows and files hold ratings, and whose they are."""

import numpy as np
import pandas as pd
import pytest

import raterfuse as rf
from tests.support.samples import RATERS, assert_reads, long, put, ratings, wide

CLIPS = ratings()
VALUES = CLIPS["outro"]
ROWS = np.arange(VALUES.shape[1])

EXTRAS = {
    **dict.fromkeys(("M", "MW", "rowMeans", "Mean of 3", "avg_r1_r3", "Overall"), VALUES.mean(0).round(2)),
    **dict.fromkeys(("Std. Dev.", "sd_rating", "SD", "Gold standard"), VALUES.std(0, ddof=1).round(2)),
    **dict.fromkeys(("#", "...1", "Unnamed: 0.1", "Obs", "CASENUM", "Epoch"), ROWS + 1),
    "min": VALUES.min(0),
    "max": VALUES.max(0),
    "N": 3,
    "Range": np.ptp(VALUES, axis=0),
    "unix": 1_700_000_000 + ROWS,
    "cohort": 2024,
    "Trigger": ROWS % 9 // 8,
    "ana_confidence": 1,
    "Recorded": "02.01.2024",
    "Uhrzeit": [f"14:00:{row:02}" for row in ROWS],
}


@pytest.mark.parametrize("name", EXTRAS)
def test_a_column_that_is_no_rater_is_set_aside_and_listed(name, tmp_path, capsys):
    assert_reads(tmp_path, {"outro.csv": wide(VALUES).assign(**{name: EXTRAS[name]})}, {"outro": VALUES})
    assert f"columns that are not ratings: {name!r}." in capsys.readouterr().err


@pytest.mark.parametrize(
    "names",
    [
        ("Max", "Min", "M"),
        ("R", "S", "T"),
        ("AB", "GT", "Chris"),
        ("R1_mean", "R2_mean", "R3_mean"),
        ("Time1", "Time2", "Time3"),
    ],
)
def test_raters_whose_names_suggest_an_extra_stay_raters(names, tmp_path):
    path = put(tmp_path / "a.csv", wide(VALUES).set_axis(["time", *names], axis=1))
    clip = rf.read(path)["a"]
    assert (clip.raters, clip.values.tolist()) == (names, VALUES.tolist())


@pytest.mark.parametrize(
    "columns",
    [
        {"a": ROWS, "b": 2 * ROWS + ROWS % 2},
        {"L": VALUES[0] - 0.5, "M": VALUES[0], "N": VALUES[0] + 0.5},
        {"expert one": VALUES[0], "expert two": VALUES[1], "novice one": VALUES[2], "novice two": VALUES[0]},
    ],
)
def test_raters_who_follow_a_rule_or_come_in_groups_stay_raters(columns, tmp_path):
    path = put(tmp_path / "a.csv", pd.DataFrame({"time": ROWS, **columns}))
    assert rf.read(path)["a"].raters == tuple(columns)


def test_a_name_to_ignore_that_nothing_has_is_refused(tmp_path):
    for name, table in WIDE.items():
        put(tmp_path / name, table)
    assert rf.read(tmp_path, ignore=["Intro", "ANA"])["outro"].raters == RATERS[1:]
    with pytest.raises(rf.InputError, match=r"data\.ignore has 'bne'"):
        rf.read(tmp_path, ignore=["ANA", "bne"])


def test_a_summary_can_be_asked_for_by_name(tmp_path):
    path = put(tmp_path / "a.csv", wide(VALUES).assign(Gold=2, M=VALUES.mean(0)))
    assert rf.read(path, raters=["ana", "gold", "M"])["a"].raters == ("ana", "Gold", "M")


def own_files(pattern, columns):
    """A file for each rater and clip, with the columns that `columns` makes of a trace."""
    return {
        pattern.format(clip=clip, rater=rater): wide(values)[["time"]].assign(**columns(trace))
        for clip, values in CLIPS.items()
        for rater, trace in zip(RATERS, values, strict=True)
    }


MEAN = wide(VALUES)[["time"]].assign(rating=VALUES.mean(0))
WIDE = {f"{clip}.csv": wide(values) for clip, values in CLIPS.items()}
OWN = own_files("{clip}_{rater}.csv", lambda trace: {"rating": trace})
SUMMARIES = {
    "rows": {
        "a.csv": pd.concat([long(CLIPS), long({"outro": VALUES[:1].repeat(3, 0)}).assign(rater="Mean")])
    },
    "a rater's file": OWN | {"outro_mean.csv": MEAN},
    "a folder": WIDE | {"final/outro.csv": MEAN.rename(columns={"rating": "gold"})},
    "a file of its own": WIDE | {"all.csv": MEAN.rename(columns={"rating": "mean"}).assign(sd=1)},
}


@pytest.mark.parametrize("kind", SUMMARIES)
def test_a_mean_among_the_raters_is_set_aside(kind, tmp_path, capsys):
    assert_reads(tmp_path, SUMMARIES[kind], CLIPS)
    assert "summaries that are no raters" in capsys.readouterr().err


def clip_columns(row, names):
    columns = {name: pd.Series(values[row]) for name, values in zip(names, CLIPS.values(), strict=True)}
    return wide(VALUES)[["time"]].assign(**columns)


VIDEOS = ("video1", "video2")
BY_CLIP = {
    "a file a rater": {f"{rater}.csv": clip_columns(row, VIDEOS) for row, rater in enumerate(RATERS)},
    "a column of raters": {
        "a.csv": pd.concat(clip_columns(row, VIDEOS).assign(rater=rater) for row, rater in enumerate(RATERS))
    },
    "both in the header": {
        "a.csv": pd.concat(
            clip_columns(row, [f"{video}_{rater}" for video in VIDEOS]).set_index("time").T
            for row, rater in enumerate(RATERS)
        ).T.reset_index()
    },
}


@pytest.mark.parametrize("kind", BY_CLIP)
def test_columns_that_are_named_after_clips_are_clips(kind, tmp_path):
    assert_reads(tmp_path, BY_CLIP[kind], dict(zip(VIDEOS, CLIPS.values(), strict=True)))


def test_wide_files_named_after_raters_are_not_taken_for_clips(tmp_path):
    for row in range(3):
        put(tmp_path / f"rater{row}.csv", clip_columns(row, CLIPS))
    with pytest.raises(rf.InputError, match=r"more than one way.*data\.pattern=\{rater\}"):
        rf.read(tmp_path)
    assert rf.read(tmp_path, pattern="{rater}")["intro"].values.tolist() == CLIPS["intro"].tolist()
    assert rf.read(tmp_path, format="wide")["rater0"].raters == tuple(CLIPS)


@pytest.mark.parametrize(
    ("mine", "other", "message", "settings"),
    [
        ("x", "y", "more than one way", {"pattern": "{clip}_{rater}", "dimension": "x"}),
        ("valence", "mouse", "more than one way", {"value_column": "valence"}),
        ("valence_rating", "arousal_rating", r"data\.dimension", {"dimension": "valence"}),
    ],
)
def test_one_raters_two_columns_are_not_taken_for_two_raters(mine, other, message, settings, tmp_path):
    files = own_files("{clip}_{rater}.csv", lambda trace: {mine: trace, other: -trace})
    assert_reads(tmp_path, files, CLIPS, **settings)
    with pytest.raises(rf.InputError, match=message):
        rf.read(tmp_path)


def test_a_dimension_that_is_asked_for_may_have_any_name(tmp_path):
    files = own_files("{clip}_{rater}.csv", lambda trace: {"awe": trace, "amusement": -trace})
    assert_reads(tmp_path, files, CLIPS, dimension="awe")


@pytest.mark.parametrize(
    ("table", "dimension"),
    [
        (wide(VALUES).merge(wide(-VALUES), on="time", suffixes=("_val", "_aro")), "val"),
        (pd.concat([long({"a": VALUES}).assign(scale="p"), long({"a": -VALUES}).assign(scale="q")]), "p"),
    ],
)
def test_dimensions_under_other_names_are_not_mixed(table, dimension, tmp_path):
    assert_reads(tmp_path, {"a.csv": table}, {"a": VALUES}, dimension=dimension)
    with pytest.raises(rf.InputError, match=r"data\.dimension"):
        rf.read(tmp_path)


@pytest.mark.parametrize(
    "names",
    [
        ("speaker", "participant", "time", "value"),
        ("trial", "ResponseId", "time", "value"),
        ("dyad", "coder", "second", "code"),
        ("piece", "listener", "time", "tempo"),
    ],
)
def test_long_tables_under_the_names_of_other_fields(names, tmp_path):
    assert_reads(tmp_path, {"a.csv": long(CLIPS).set_axis(names, axis=1)}, CLIPS)


def test_the_name_of_each_raters_own_file_is_not_the_clip(tmp_path):
    table = long(CLIPS).rename(columns={"clip": "video"})
    table.insert(0, "file", table.rater + table.video + ".csv")
    assert_reads(tmp_path, {"a.csv": table}, CLIPS)


@pytest.mark.parametrize("column", ["ID", "dyad"])
def test_numbered_clips_in_a_wide_tables_last_column(column, tmp_path):
    clips = dict(zip("12", CLIPS.values(), strict=True))
    table = pd.concat(wide(values).assign(**{column: clip}) for clip, values in clips.items())
    assert_reads(tmp_path, {"a.csv": table}, clips)


def test_gt_beside_numbered_raters_is_the_truth_and_no_rater(tmp_path):
    table = wide(VALUES).set_axis(["time", "R1", "R2", "R3"], axis=1).assign(GT=VALUES[0] / 2)
    assert rf.read(put(tmp_path / "a.csv", table))["a"].raters == ("R1", "R2", "R3")


@pytest.mark.parametrize(("idle", "others"), [(9, 1), (5, -3), (100, 40)])
def test_an_idle_rater_above_raters_who_hardly_move_stays_a_rater(idle, others, tmp_path):
    table = pd.DataFrame({"time": ROWS, "ana": idle, "ben": others + ROWS % 2, "cy": others + ROWS % 3 // 2})
    assert rf.read(put(tmp_path / "a.csv", table))["a"].raters == ("ana", "ben", "cy")
