import numpy as np
import openpyxl
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from raterfuse.formats.containers.files import read_table
from raterfuse.formats.writers import file_names, write_gold, write_muse, write_table
from raterfuse.ratings import Gold


def test_gold_files_have_times_a_band_where_there_is_one_and_empty_gaps(tmp_path):
    values = np.array([1.5, np.nan, 1 / 3])
    banded = Gold(values, rate_hz=10, start_s=0.1, lower=values - 1, upper=values + 1)
    write_gold({"a": banded, "b": Gold([2.0], rate_hz=1)}, tmp_path / "gold")
    assert (tmp_path / "gold" / "a.csv").read_text().splitlines() == [
        "time,gold,lower,upper",
        "0.1,1.5,0.5,2.5",
        "0.2,,,",
        "0.3,0.333333333333,-0.666666666667,1.33333333333",
    ]
    assert (tmp_path / "gold" / "b.csv").read_text() == "time,gold\n0,2\n"


def test_muse_files_count_milliseconds(tmp_path):
    write_muse({"a": Gold([0.25, -1], rate_hz=2, start_s=0.5)}, tmp_path)
    assert (tmp_path / "a.csv").read_text() == "timestamp,segment_id,value\n500,1,0.25\n1000,1,-1\n"


@given(
    st.lists(
        st.text(max_size=200) | st.sampled_from(["a", "A", "..", "CON", "a/b", "a%2Fb", ""]), unique=True
    )
)
def test_file_names_are_distinct_short_and_without_a_path(names):
    stems = list(file_names(names).values())
    assert len({stem.casefold() for stem in stems}) == len(names)
    for stem in stems:
        assert 0 < len(stem.encode()) < 200 and not {*stem} & {*"/\\:\0"} and stem[0] != "." and stem != "CON"


def test_names_are_spelt_in_ascii_where_the_locale_has_no_other_letters(monkeypatch):
    monkeypatch.setattr("os.fsencode", lambda name: name.encode("ascii"))
    assert file_names(["Zoë 1"]) == {"Zoë 1": "Zo%C3%AB 1"}


def test_formulas_stay_text_in_csv_and_xlsx_and_read_back_unchanged(tmp_path):
    names = ["=1+1", "@x", "-2+3", "{=1+1}", "mailto:x"]
    frame = pd.DataFrame({"=name": names, "r": [-1.5, np.nan, 2, 3, 4]})
    for suffix in ("csv", "xlsx"):
        write_table(frame, tmp_path / f"t.{suffix}")
        assert read_table(tmp_path / f"t.{suffix}").texts("=name") == names
    assert (tmp_path / "t.csv").read_text().startswith("'=name,r\n'=1+1,-1.5\n'@x,\n'-2+3,2.0\n")
    assert {cell.data_type for cell in openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"]} == {"s"}
