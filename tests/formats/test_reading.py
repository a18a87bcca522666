"""Files as people save and type them give the clean result, or a message that names the cause."""

import datetime as dt
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import raterfuse as rf
from tests.formats.samples import RATERS, long, put, ratings, wide

VALUES = ratings()["intro"] - 2.25
VALUES[1, 5] = np.nan
CLEAN = {"wide": wide(VALUES).to_csv(index=False), "long": long({"clip": VALUES}).to_csv(index=False)}
nan = np.nan


def lines(change):
    return lambda text: "\n".join(change(text.splitlines())) + "\n"


def german(text):
    return text.replace(",", ";").replace(".", ",")


VARIATIONS = {
    "decimal commas": german,
    "quoted decimal commas": lambda text: re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', text),
    "tabs": lambda text: text.replace(",", "\t"),
    "aligned with spaces": lambda text: (
        text.replace(",,", ",NA,").replace(",\n", ",NA\n").replace(",", "   ")
    ),
    "spaces after commas": lambda text: text.replace(",", ", "),
    "quotes after spaces": lines(lambda rows: [", ".join(f'"{c}"' for c in row.split(",")) for row in rows]),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace(",", "\t").encode("utf-16"),
    "Windows-1252": lambda text: german(text).encode("cp1252"),
    "decomposed accents": lambda text: text.replace("ë", "e\u0308"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "doubled line ends": lambda text: text.replace("\n", "\r\r\n"),
    "no last line end": str.rstrip,
    "title rows": lambda text: "Stress study, wave 2\nExported,2024\nTime,12:30\n\n" + text,
    "comments": lambda text: "# made by hand\n" + text + "# the end\n",
    "sep line": lambda text: "sep=;\n" + german(text),
    "empty rows": lines(lambda rows: ["", *rows[:4], "", "  ", ",,,", *rows[4:], ",,,"]),
    "NA": lambda text: text.replace(",,", ",NA,").replace(",\n", ", n/a\n"),
    "header case and spaces": lambda text: text.replace("time", " TIME (s) ").replace("value", "Value "),
    "units row": lines(
        lambda rows: [rows[0], ",".join("s" * (n == "time") for n in rows[0].split(",")), *rows[1:]]
    ),
    "rows reversed": lines(lambda rows: [rows[0], *rows[:0:-1]]),
    "rows twice": lines(lambda rows: [*rows, *rows[3:9]]),
    "file twice": lambda text: text + text,
    "trailing separators": lambda text: text.replace("\n", ",\n"),
    "row numbers": lines(lambda rows: [f"{n or ''},{row}" for n, row in enumerate(rows)]),
    "a column of remarks": lines(
        lambda rows: [rows[0] + ",what", rows[1] + ",laughs", *(r + "," for r in rows[2:])]
    ),
    "typographic minus": lambda text: text.replace("-", "\u2212"),
}


@pytest.mark.parametrize("layout", CLEAN)
@pytest.mark.parametrize("variation", VARIATIONS)
def test_ordinary_variations_give_the_clean_result(layout, variation, tmp_path):
    path = put(tmp_path / "Études, [new] (2)" / "clip.CSV", VARIATIONS[variation](CLEAN[layout]))
    for litter in (".DS_Store", "~$clip.xlsx", "._clip.csv", "README.txt", "Thumbs.db"):
        put(path.with_name(litter), b"\0\5\26")
    ((name, clip),) = rf.read(path.parent).items()
    assert (name, sorted(clip.raters), clip.rate_hz, clip.start_s) == ("clip", sorted(RATERS), 2, 0)
    np.testing.assert_array_equal(clip.select(RATERS).values, VALUES)


def one(tmp_path, text, **settings):
    (clip,) = rf.read(put(tmp_path / "a.csv", text.replace(" / ", "\n")), **settings).values()
    return clip


@pytest.mark.parametrize(
    ("text", "settings", "rate_hz", "values"),
    [
        ("time_ms,a,b / 0,1,2 / 40,2,3 / 80,3,4", {}, 25, [[1, 2, 3], [2, 3, 4]]),
        ("timestamp,1,2 / 0.5,1,2 / 1.0,2,3 / 1.5,3,4", {}, 2, [[1, 2, 3], [2, 3, 4]]),
        ("time,a,b / 0,1,2 / 1000,2,3 / 2000,3,4", {}, 1, [[1, 2, 3], [2, 3, 4]]),
        ("time,a,b / 0:59,1,2 / 1:00,2,3 / 1:01,3,4", {}, 1, [[1, 2, 3], [2, 3, 4]]),
        ("time,a,b / 0 s,1,2 / 500 ms,2,3 / 1s,3,4", {}, 2, [[1, 2, 3], [2, 3, 4]]),
        ("time,a,b / 0,1,2 / 0.033,2,3 / 0.067,3,4 / 0.1,1,1", {}, 30, [[1, 2, 3, 1], [2, 3, 4, 1]]),
        ("time (ms);a;b / 500;1,5;2 / 1.000;2;3 / 1.500;3;4", {}, 2, [[1.5, 2, 3], [2, 3, 4]]),
        ("time,a,b / 0,1.250,2 / 1,2.500,3", {}, 1, [[1.25, 2.5], [2, 3]]),
        ("time;a;b / 0;1,250;2 / 1;2,500;3", {"decimal": "comma"}, 1, [[1.25, 2.5], [2, 3]]),
        ("0,1,2 / 0.5,2,3 / 1,3,4", {}, 2, [[1, 2, 3], [2, 3, 4]]),
        ("min,sec,a,b / 0,59,1,2 / 1,0,2,3", {}, 1, [[1, 2], [2, 3]]),
        ("time,a,b / 0.59,1,2 / 1.00,2,3 / 1.01,3,4", {"time_unit": "mm:ss"}, 1, [[1, 2, 3], [2, 3, 4]]),
        (
            "time,a,b / 2024-01-01T10:00:00Z,1,2 / 2024-01-01T10:00:01Z,2,3",
            {"time_zero": "first"},
            1,
            [[1, 2], [2, 3]],
        ),
        (
            "rater,start,end,value / a,0,2,1 / a,3,4,2 / b,0,1,3 / b,1,4,4",
            {},
            1,
            [[1, 1, nan, 2], [3, 4, 4, 4]],
        ),
        ("rater,onset,duration,value / a,0,2,1 / a,3,1,2", {}, 1, [[1, 1, nan, 2]]),
        ("a,b / 1,2 / 2,3", {"source_hz": 4}, 4, [[1, 2], [2, 3]]),
        ("frame,a,b / 0,1,2 / 1,2,3", {"source_hz": 25}, 25, [[1, 2], [2, 3]]),
        ("Time,Raters, / ,a,b / 0,1,2 / 1,2,3", {}, 1, [[1, 2], [2, 3]]),
        ("time,a,b,Mean,SD,Frame / 0,1,3,2,1,0 / 1,2,4,3,1,25", {}, 1, [[1, 2], [3, 4]]),
        ("time,SD,MS,Joy / 0,1,3,2 / 1,2,1,3", {}, 1, [[1, 2], [3, 1], [2, 3]]),
        ("time,expert,user / 0,1,3 / 1,2,1", {}, 1, [[1, 2], [3, 1]]),
        (
            "time,a_valence,a_arousal,b_valence,b_arousal / 0,1,2,3,4 / 1,5,6,7,8",
            {"dimension": "arousal"},
            1,
            [[2, 6], [4, 8]],
        ),
        (
            "time,a,b / 0,1,2 / 1,2,3 / 3,3,4 / 4,3,4",
            {"rows": "samples"},
            1,
            [[1, 2, nan, 3, 3], [2, 3, nan, 4, 4]],
        ),
        (
            "rater,time,value / a,0,1 / a,1,2 / a,2,2 / a,3,4 / b,0,5 / b,1,5 / b,3,4",
            {},
            1,
            [[1, 2, 2, 4], [5, 5, nan, 4]],
        ),
        (
            "rater,time,value / a,0,1 / a,2.5,3 / b,0,5 / b,1.2,4 / b,4,4",
            {"rate_hz": 1},
            1,
            [[1, 1, 2, 3], [5, 4.2, 4, 4]],
        ),
        (
            "rater,time,value / a,0,1 / a,1,2 / a,2,3 / b,0,1 / b,.5,3 / b,1,4 / b,1.5,4",
            {},
            1,
            [[1, 2, 3], [2, 4, nan]],
        ),
        ("time,a,b / 0,0,2 / 1,2,-99", {"scale": (1, 5), "missing": [-99]}, 1, [[nan, 2], [2, nan]]),
        ("time,a,b / 0,low,High / 1,high,", {"levels": ["low", "high"]}, 1, [[1, 2], [2, nan]]),
        ("time,a,b,c / 0,1,2,3 / 1,5,6,8", {"raters": ["A", "c"], "stretch": True}, 1, [[0, 1], [0, 1]]),
        ("time,a,b / 1700000000,1,2 / 1700000001,2,3", {"time_zero": "first"}, 1, [[1, 2], [2, 3]]),
        (
            "time,a,b / 0:00:00,1,2 / 0:01:00,2,3 / 0:02:00,3,4",
            {"time_unit": "mm:ss"},
            1,
            [[1, 2, 3], [2, 3, 4]],
        ),
    ],
)
def test_small_tables_read_as_worked_by_hand(text, settings, rate_hz, values, tmp_path):
    clip = one(tmp_path, text, **settings)
    assert clip.rate_hz == rate_hz
    np.testing.assert_allclose(clip.values, values)


STEADY = " / ".join(f"{time},{time % 5 + 1},3" for time in range(30))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("time,a,b", "no rows of data"),
        ("time,a,b / 0,1,2 /  / 1,x,3 / 2,3,4", r"line 4: column 'a' has the value 'x'"),
        ("time,a,b / 0,1o,2 / 1,2,3 / 2,3,4", r"line 2: column 'a' has the value '1o'"),
        ("time,a,b / 0,1,2 / 1,inf,3 / 2,3,4", r"line 3: column 'a'"),
        ("time,a,b / 0,1,2 / 1,2,3 / 2,3", r"line 4.*cut off"),
        ("time,a,b / 0,1,2 / 1,2,5,3 / 2,3,4", r"line 3.*4 cells"),
        ("time,a / 0,1,5 / 1,2,5 / 2,3,5", "decimal commas"),
        ('time,a,note / 0,1,x / 1,2,"y / 2,3,z / 3,3,z', "quote is not closed"),
        ("time,a,a / 0,1,2 / 1,2,3", "two columns are called 'a'"),
        ("time,a,b / 0,1,2 / ,2,3 / 2,3,4", "line 3: column 'time' has no time"),
        ("time,a,b / 0,1,2 / 1,2,3 / Mean,1.5,2.5", "line 4: 'Mean'"),
        ("time,a,b / 0:30,1,2 / 1.5,2,3 / 1:30,3,4", "line 3: '1.5'"),
        ("time,a,b / 0,1,2 / 1,2,3 / 1e12,3,4", "line 4: the time 1e12 is past the limit of 24 hours"),
        (f"time,a,b / {STEADY} / 30000,3,4", "line 32: the time 30000 is over 20 times"),
        (f"time,a,b / {STEADY} / 30,-99,4", r"-99 at 30 s.*data\.missing"),
        (f"time,a,b / {STEADY} / {STEADY.replace(',3', ',4')}", r"line 32.*data\.clip_column"),
        (
            "time,a / " + " / ".join(f"{40 * n},1" for n in range(99)),
            r"seconds or milliseconds.*data\.time_unit",
        ),
        ("time,a,b / 0:00:00,1,2 / 0:01:00,2,3 / 0:02:00,3,4", r"data\.time_unit=mm:ss"),
        ("time,a,b / 0,1,2 / 0.0000116,2,3 / 0.0000232,3,4", "rows a second, over the limit"),
        ("time;a;b / 0;1,250;2 / 1;2,500;3", r"line 2: '1,250'.*data\.decimal"),
        ("time;a;b / 0;1;2 / 500;1;2 / 1.000;2;3", r"line 4: '1.000'.*data\.decimal"),
        (
            "time,a,b / " + " / ".join(f"{t // 60}.{t % 60:02},1,2" for t in range(0, 99, 5)),
            "as if 1.30 meant 1:30",
        ),
        (
            "time,a,b / " + " / ".join(f"00:{t // 25:02}:{t % 25:02},1,2" for t in range(99)),
            "frames or hundredths",
        ),
        (f"time,a,b / {STEADY} / 30,33,4", "'a' has 33 at 30 s"),
        (f"time,a,b / {STEADY.replace(',3', ',3.50')} / 30,2,3.5", "line 32: the file seems cut off inside"),
        (
            "time;a;b / 0;01. Mai;2 / 1;02. Mai;2 / 2;01. Mai;2 / 3;02. Mai;2",
            "line 2: column 'a' has the value '01. Mai'",
        ),
        ("time_a,a,time_b,b / 0,1,0.2,2 / 1,2,1.4,3", "hold different times"),
        ("time,value,x,y / 0,1,5,2 / 1,2,1,3", r"data\.value_column=value"),
        ("a,b / 1,2 / 4,1 / 2,2", r"data\.time_column.*data\.source_hz"),
        ("frame,a,b / 0,1,2 / 1,2,3", r"counts frames.*data\.source_hz"),
        ("time,valence,arousal / 0,1,2 / 1,2,3", r"data\.dimension"),
        ("rater,dimension,time,value / a,x,0,1 / a,y,0,2", r"data\.dimension"),
        (
            "p,q,time,value / " + " / ".join(f"{p},{q},{t},1" for p in "ab" for q in "cd" for t in range(3)),
            r"data\.rater_column",
        ),
        (CLEAN["long"].replace("ben,2.0", "bne,2.0"), "'bne'.*Correct the name"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_or_ambiguous_files_get_one_line_with_the_place_and_the_cause(text, message, tmp_path):
    with pytest.raises(rf.InputError, match=message) as raised:
        one(tmp_path, text)
    assert str(tmp_path / "a.csv") in str(raised.value) and "\n" not in str(raised.value)


def test_a_clock_far_larger_than_the_files_is_refused_before_it_is_built(tmp_path):
    with pytest.raises(rf.InputError, match="limit of 30,000,000 values"):
        one(tmp_path, "time_s,a,b / 0,1,2 / 80000,2,3", rate_hz=1000)


@pytest.mark.parametrize("kind", ["xlsx", "parquet"])
def test_cut_off_binary_tables_are_refused(kind, tmp_path):
    path = tmp_path / f"a.{kind}"
    (wide(VALUES).to_excel if kind == "xlsx" else wide(VALUES).to_parquet)(path)
    with pytest.raises(rf.InputError, match="cut off"):
        rf.read(put(path, path.read_bytes()[:-300]))


def test_a_spreadsheets_own_times_and_a_mixed_column_are_read(tmp_path):
    book = openpyxl.Workbook()
    for row in [
        ("Time", "a", 7),
        (dt.time(0, 0, 59), 1.234, 2),
        (dt.timedelta(seconds=60), "NA", 3),
        (dt.time(0, 1, 1), 500, "4,5"),
    ]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    clip = rf.read(tmp_path / "a.xlsx")["a"]
    assert (clip.raters, clip.start_s) == (("a", "7"), 59)
    np.testing.assert_array_equal(clip.values, [[1.234, nan, 500], [2, 3, 4.5]])


@pytest.mark.parametrize(
    ("place", "cell", "message"),
    [
        ("B3", "#DIV/0!", "sheet 'Sheet', row 3: column 'a' has the value '#DIV/0!'"),
        ("XFD1048576", 1, "stray cells"),
    ],
)
def test_a_spreadsheets_error_cell_or_far_stray_cell_is_refused(place, cell, message, tmp_path):
    book = openpyxl.Workbook()
    for row in [("time", "a", "b"), (0, 1, 2), (1, 2, 3), (2, "#N/A", 3)]:
        book.active.append(row)
    book.active[place] = cell
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(rf.InputError, match=message):
        rf.read(tmp_path / "a.xlsx")


def test_odd_cells_far_below_the_first_rows_are_still_read_or_placed(tmp_path):
    rows = [f"{time},{time % 5},3" for time in range(2000)]
    clip = one(tmp_path, " / ".join(["time,a,b", *rows, "2000,2.5,n/a"]))
    np.testing.assert_array_equal(clip.values[:, -2:], [[4, 2.5], [3, nan]])
    with pytest.raises(rf.InputError, match="line 2003: column 'b'"):
        one(tmp_path, " / ".join(["time,a,b", *rows, "  ", "2000,2,3x"]))


@pytest.mark.parametrize("change", [str, german, lambda text: text.replace("ben", "Zoë") + "  \n"])
def test_a_file_of_many_blocks_reads_as_a_small_one(change, tmp_path, monkeypatch):
    monkeypatch.setattr("raterfuse.formats.delimited._BLOCK_BYTES", 256)
    text = long(ratings()).replace({"Zoë": "cy"}).to_csv(index=False)
    corpus = rf.read(put(tmp_path / "a.csv", change(text)))
    for name, values in ratings().items():
        order = [0, 2, 1] if "Zoë" in corpus[name].raters else [0, 1, 2]
        np.testing.assert_array_equal(corpus[name].values, values[order])


def test_spellings_of_one_name_are_merged_unless_both_rate_the_same_moment(tmp_path):
    assert len(one(tmp_path, CLEAN["long"].replace("clip,ben,2.0", "Clip,BEN.,2.0")).raters) == 3
    assert one(tmp_path, "time,a,A / 0,1,2 / 1,2,3").raters == ("a", "A")


def test_names_that_look_like_numbers_or_missing_values_stay_names(tmp_path):
    rows = " / ".join(f"{rater},{time},1" for rater in ("007", "NA", "'=1+1") for time in range(3))
    assert one(tmp_path, f"rater,time,value / {rows}").raters == ("007", "=1+1", "NA")


def test_a_wide_table_that_is_filled_only_at_changes_is_held(tmp_path):
    cells = {0: "1,2", 4: "2,", 7: ",3", 13: "5,", 15: ",1"}
    clip = one(tmp_path, "time,a,b / " + " / ".join(f"{t},{cells.get(t, ',')}" for t in range(20)))
    assert clip.values.tolist() == [[1] * 4 + [2] * 9 + [5] * 7, [2] * 7 + [3] * 8 + [1] * 5]


def test_a_polled_log_that_stops_early_is_not_held_to_the_end(tmp_path):
    times = np.cumsum(np.random.default_rng(0).uniform(0.02, 0.2, 200))
    rows = [f"{rater},{time},3" for rater, count in (("a", 200), ("b", 100)) for time in times[:count]]
    clip = one(tmp_path, "rater,time,value / " + " / ".join(rows), rate_hz=1)
    assert clip.rated[0].all() and clip.rated[1].sum() == np.ceil(times[99] + 0.11)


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


def test_the_account_gives_the_counts_and_what_was_set_aside(tmp_path, capsys):
    one(tmp_path, "time,a,b,piece / 0,1,2,x / 1,9,3,x / 1,9,3,x", scale=(1, 5))
    first, *rest = capsys.readouterr().err.splitlines()
    assert first.endswith("1 clip, 2 raters, 2 s at 1 Hz; values 1 to 3, scale 1 to 5; 25.0% missing.")
    assert [line.strip() for line in rest] == [
        "Set aside, duplicate rows: 1.",
        "Set aside, values outside the scale 1 to 5: 1.",
        "Set aside, columns that are not ratings: 'piece'.",
    ]


@given(seed=st.integers(0, 10**6), rate_hz=st.sampled_from([0.5, 1, 4, 25, 30, 60]), levels=st.booleans())
def test_wide_and_shuffled_long_tables_with_gaps_read_back_as_written(
    seed, rate_hz, levels, tmp_path_factory
):
    rng, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("random")
    values = rng.integers(1, 4, (3, 60)).astype(float) if levels else rng.normal(size=(3, 60)).round(3)
    values[:, 1:-1][rng.random((3, 58)) < 0.15] = nan
    table = wide(values).assign(time=(np.arange(60) / rate_hz).round(3))
    table.to_csv(folder / "wide.csv", index=False)
    table.melt("time", var_name="rater").dropna().sample(frac=1, random_state=0).to_csv(
        folder / "long.csv", index=False
    )
    for name in ("wide", "long"):
        clip = rf.read(folder / f"{name}.csv", quiet=True)[name]
        assert clip.rate_hz == rate_hz
        np.testing.assert_array_equal(clip.select(RATERS).values, values)


@given(
    text=st.text('0123456789.,;:-"\n\t e', max_size=60),
    header=st.sampled_from(["", "time,a,b\n", "rater,t,value\n"]),
)
def test_any_text_gives_ratings_or_a_message(text, header, tmp_path_factory):
    try:
        corpus = rf.read(put(tmp_path_factory.mktemp("noise") / "a.csv", header + text), quiet=True)
    except rf.InputError as error:
        assert "a.csv" in str(error)
    else:
        assert all(clip.rated.any() for clip in corpus.values())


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


@pytest.mark.parametrize("dwells", [(1, 2, 1), (20, 7, 31, 12, 5)])
def test_a_rater_who_only_climbs_is_not_taken_for_the_clock(tmp_path, dwells):
    levels = np.repeat(np.arange(1, len(dwells) + 1), dwells)
    text = "ana,ben\n" + "".join(f"{level},2\n" for level in levels)
    with pytest.raises(rf.InputError, match="is clearly the time"):
        one(tmp_path, text)
