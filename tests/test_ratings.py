import subprocess
import sys

import numpy as np
import pytest

import raterfuse as rf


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
