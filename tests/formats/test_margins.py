"""What stands above, below and beside a table, and headers that take several rows."""

import re

import numpy as np
import pandas as pd
import pytest

import raterfuse as rf
from tests.support.samples import RATERS, assert_reads, long, put, ratings, wide

CLIPS = ratings()
VALUES = CLIPS["outro"]
HEADER, BODY = wide(VALUES).to_csv(index=False).split("\n", 1)
TABLE = f"{HEADER}\n{BODY}"
NUMBERED = "".join(f'"{n}",{row}\n' for n, row in enumerate(BODY.splitlines(), start=1))


def beside(*notes):
    rows = TABLE.splitlines()
    return "".join(f"{row},,{notes[n] if n < len(notes) else ','}\n" for n, row in enumerate(rows))


TABLES = {
    "summaries": TABLE + ",,,\nMean,1.5,2,3\nSD,1,1,1\n",
    "a pivot's totals": TABLE.replace("time", "Row Labels") + "Grand Total,1,2,3\n",
    "a remark in a cell": TABLE + "Note: 1 = calm,,,\n",
    "a line of the exporter": TABLE + "\nExported by Tool 2.1",
    "Qualtrics' labels": HEADER + "\nTime in video" + ",How tense?" * 3 + "\n{a},{b},{c},{d}\n" + BODY,
    "a row about the raters": f"{HEADER}\ngender,f,m,f\n{BODY}",
    "details as a table": f"participant,age,wave,day\n12,23,1,1\n\n{TABLE}",
    "names above": f"{HEADER.removeprefix('time')}\ntime,rating,rating,rating\n{BODY}",
    "a pivot of pandas": long({"a": VALUES}).pivot(index="time", columns="rater", values=["value"]).to_csv(),
    "times with each rater": wide(VALUES).iloc[:, [0, 1, 0, 2, 0, 3]],
    "a result beside": beside("ICC,", "0.82,"),
    "a table beside": beside("rater,r", "ana,0.8", "ben,0.7"),
    "R's write.table": ('"' + HEADER.replace(",", '","') + '"\n' + NUMBERED).replace(",", " "),
    "a printed data frame": wide(VALUES).to_string(),
    "decimal commas between spaces": TABLE.replace(",", " ").replace(".", ","),
    "NumPy's savetxt": "# " + TABLE.replace(",", " "),
}


@pytest.mark.parametrize("kind", TABLES)
def test_what_surrounds_a_table_leaves_its_ratings_as_they_are(kind, tmp_path):
    assert_reads(tmp_path, {"a.csv": TABLES[kind]}, {"a": VALUES})


@pytest.mark.parametrize(
    ("names", "index", "shift"), [((0, 1, 2), True, 0), ((101, 102, 103), False, 0), ((1, 2, 3), False, 0.25)]
)
def test_a_header_of_numbers_is_not_read_as_ratings(names, index, shift, tmp_path):
    text = pd.DataFrame(VALUES.T + shift, columns=names).to_csv(index=index)
    clip = rf.read(put(tmp_path / "a.csv", text), source_hz=2)["a"]
    assert (clip.raters, clip.values.tolist()) == (tuple(map(str, names)), (VALUES + shift).tolist())


def test_row_numbers_before_the_times_of_a_table_without_a_header(tmp_path):
    clip = rf.read(put(tmp_path / "a.csv", wide(VALUES).to_csv(header=False)))["a"]
    assert (clip.rate_hz, clip.values.tolist()) == (2, VALUES.tolist())


def test_empty_rows_keep_their_time_where_rows_stand_for_times(tmp_path):
    values = VALUES.copy()
    values[0, [0, 1, 9]] = values[1, 20:23] = np.nan
    files = {f"{rater}.csv": pd.DataFrame({"rating": row}) for rater, row in zip(RATERS, values, strict=True)}
    assert_reads(tmp_path / "talk", files, {"talk": values}, source_hz=2)


def test_the_rows_that_were_set_aside_are_listed(tmp_path, capsys):
    rf.read(put(tmp_path / "a.csv", TABLES["summaries"]))
    assert "rows that are no ratings: 'Mean', 'SD'." in capsys.readouterr().err


def test_a_total_below_a_long_table_is_set_aside_and_a_rater_called_max_is_not(tmp_path):
    assert_reads(tmp_path, {"a.csv": long(CLIPS).to_csv(index=False) + "Total,,,512\n"}, CLIPS)
    path = put(tmp_path / "a.csv", "rater,time,value\nMax,0,1\nMax,1,2\nMax,2,\n")
    np.testing.assert_array_equal(rf.read(path)["a"].values, [[1, 2, np.nan]])


@pytest.mark.parametrize("rated", [34, 20, 5])
def test_lines_may_stop_where_the_last_rater_did(rated, tmp_path):
    values = VALUES.copy()
    values[2, rated:] = np.nan
    assert_reads(tmp_path, {"a.csv": re.sub(",\n", "\n", wide(values).to_csv(index=False))}, {"a": values})


@pytest.mark.parametrize("levels", [["clip", "rater"], ["rater", "clip"]])
def test_a_header_of_two_rows_names_two_things(levels, tmp_path):
    def pivot(clips):
        return {"a.csv": long(clips).pivot(index="time", columns=levels, values="value").to_csv()}

    assert_reads(tmp_path, pivot(CLIPS), CLIPS, pattern="{{{}}}_{{{}}}".format(*levels))
    with pytest.raises(rf.InputError, match=r"more than one way.*data\.header"):
        rf.read(tmp_path)
    assert_reads(tmp_path, pivot({"valence": VALUES, "arousal": -VALUES}), {"a": VALUES}, dimension="valence")
