"""Small tables give the values worked out by hand, and the account says what was done."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import raterfuse as rf
from tests.support.samples import RATERS, one, wide

nan = np.nan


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


def test_the_account_gives_the_counts_and_what_was_set_aside(tmp_path, capsys):
    one(tmp_path, "time,a,b,note / 0,1,2,x / 1,9,3,y / 1,9,3,y", scale=(1, 5))
    first, *rest = capsys.readouterr().err.splitlines()
    assert first.endswith("1 clip, 2 raters, 2 s at 1 Hz; values 1 to 3, scale 1 to 5; 25.0% missing.")
    assert [line.strip() for line in rest] == [
        "Clips: 'a'.",
        "Raters: 'a', 'b'.",
        "Set aside, duplicate rows: 1.",
        "Set aside, values outside the scale 1 to 5: 1.",
        "Set aside, columns that are not ratings: 'note'.",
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
