"""However a text table is saved or typed, it gives the clean result."""

import re

import numpy as np
import pytest

import raterfuse as rf
from tests.support.samples import CLEAN, RATERS, VALUES, long, one, put, ratings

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


def test_odd_cells_far_below_the_first_rows_are_still_read_or_placed(tmp_path):
    rows = [f"{time},{time % 5},3" for time in range(2000)]
    clip = one(tmp_path, " / ".join(["time,a,b", *rows, "2000,2.5,n/a"]))
    np.testing.assert_array_equal(clip.values[:, -2:], [[4, 2.5], [3, nan]])
    with pytest.raises(rf.InputError, match="line 2003: column 'b'"):
        one(tmp_path, " / ".join(["time,a,b", *rows, "  ", "2000,2,3x"]))


@pytest.mark.parametrize("change", [str, german, lambda text: text.replace("ben", "Zoë") + "  \n"])
def test_a_file_of_many_blocks_reads_as_a_small_one(change, tmp_path, monkeypatch):
    monkeypatch.setattr("raterfuse.formats.containers.csv_rows.BLOCK_BYTES", 256)
    text = long(ratings()).replace({"Zoë": "cy"}).to_csv(index=False)
    corpus = rf.read(put(tmp_path / "a.csv", change(text)))
    for name, values in ratings().items():
        order = [0, 2, 1] if "Zoë" in corpus[name].raters else [0, 1, 2]
        np.testing.assert_array_equal(corpus[name].values, values[order])
