"""Spreadsheets, with their own kinds of cells."""

import datetime as dt

import numpy as np
import openpyxl
import pytest

import raterfuse as rf

nan = np.nan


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
