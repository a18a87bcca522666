import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import raterfuse as rf
from raterfuse.ratings.gold import inverted_note


@pytest.mark.parametrize(
    ("values", "settings", "message"),
    [
        ([1, 2], {}, "shape"),
        ([[]], {}, "empty"),
        ([[1, 2], [1]], {}, "rows of one length"),
        ([["a"]], {}, "numbers"),
        ([[np.inf]], {}, "infinite"),
        ([[1], [2]], {"raters": ("a",)}, "2 rows but 1"),
        ([[1], [2]], {"raters": ("a", "a")}, "used twice"),
        ([[1]], {"rate_hz": 0}, "positive rate"),
        ([[1]], {"scale": (5, 1)}, "lowest, highest"),
        ([[1, 7]], {"scale": (1, 5), "raters": ("a",)}, "'a' has 7 at 1 s"),
    ],
)
def test_bad_ratings_are_refused_with_their_cause(values, settings, message):
    with pytest.raises(rf.InputError, match=message):
        rf.Ratings(values, **{"rate_hz": 1} | settings)


def test_ratings_keep_a_read_only_copy():
    values = np.ones((1, 2))
    clip = rf.Ratings(values, rate_hz=1)
    values[0, 0] = 9
    assert clip.values.tolist() == [[1, 1]]
    assert not clip.values.flags.writeable


def test_the_public_names_load_no_heavy_library():
    heavy = {"torch", "hydra", "mlflow", "opensmile", "matplotlib"}
    code = f"import sys; from raterfuse import *; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize(
    "values",
    [
        np.ma.masked_equal([[1, -99, 3], [2, 3, 5]], -99),
        pd.DataFrame([[1, None, 3], [2, 3, 5]], dtype="Int64"),
    ],
)
def test_what_numpy_and_pandas_mark_as_missing_is_not_rated(values):
    plain = [[1, np.nan, 3], [2, 3, 5]]
    np.testing.assert_array_equal(rf.Ratings(values, rate_hz=1).values, plain)
    as_taken = values.T if isinstance(values, pd.DataFrame) else values  # a statistic wants a column a rater
    assert rf.krippendorff_alpha(as_taken) == rf.krippendorff_alpha(plain)


def test_a_data_frame_names_its_raters_and_is_refused_the_wrong_way_round():
    frame = pd.DataFrame({"ana": [1, 2, 4], "ben": [2, 2, 5]})
    assert rf.Ratings(frame.T, rate_hz=1).raters == ("ana", "ben")
    with pytest.raises(rf.InputError, match=r"a column for each.*\.T"):
        rf.Ratings(frame, rate_hz=1)


def test_notes_begin_with_what_moved_the_result():
    idle = rf.Gold([1.0], rate_hz=1, shift_s=1, anchor="given", notes=("Someone is idle.",))
    turned = replace(idle, inverted=("ana",), notes=("Someone is idle.", inverted_note("ana")))
    assert rf.Golds(first=idle, second=turned).notes == [
        "Moved 1 s earlier for the raters' reaction time. This was set with fusion.anchor.",
        "'second': Rater 'ana' moves against the others, and was turned over.",
        "Someone is idle.",
    ]
