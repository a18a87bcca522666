"""Which column is the time, what its cells mean, and how rows go onto one clock."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import raterfuse as rf
from tests.support.samples import one, put

nan = np.nan


def test_a_wide_table_that_is_filled_only_at_changes_is_held(tmp_path):
    cells = {0: "1,2", 4: "2,", 7: ",3", 13: "5,", 15: ",1"}
    clip = one(tmp_path, "time,a,b / " + " / ".join(f"{t},{cells.get(t, ',')}" for t in range(20)))
    assert clip.values.tolist() == [[1] * 4 + [2] * 9 + [5] * 7, [2] * 7 + [3] * 8 + [1] * 5]


def test_a_polled_log_that_stops_early_is_not_held_to_the_end(tmp_path):
    times = np.cumsum(np.random.default_rng(0).uniform(0.02, 0.2, 200))
    rows = [f"{rater},{time},3" for rater, count in (("a", 200), ("b", 100)) for time in times[:count]]
    clip = one(tmp_path, "rater,time,value / " + " / ".join(rows), rate_hz=1)
    assert clip.rated[0].all() and clip.rated[1].sum() == np.ceil(times[99] + 0.11)


@pytest.mark.parametrize("dwells", [(1, 2, 1), (20, 7, 31, 12, 5)])
def test_a_rater_who_only_climbs_is_not_taken_for_the_clock(tmp_path, dwells):
    levels = np.repeat(np.arange(1, len(dwells) + 1), dwells)
    text = "ana,ben\n" + "".join(f"{level},2\n" for level in levels)
    with pytest.raises(rf.InputError, match="is clearly the time"):
        one(tmp_path, text)


TWO = np.array([np.arange(90) % 5, np.arange(90) % 7])


def table(header, stamps):
    return pd.DataFrame({header: stamps, "a": TWO[0], "b": TWO[1]}).to_csv(index=False)


@pytest.mark.parametrize(
    ("header", "stamp", "rate_hz"),
    [
        ("time", lambda t: f"00:{t // 60:02}:{t % 60:02}:000", 1),
        ("time", lambda t: f"{t // 60 or ''}:{t % 60:02}", 1),
        ("time", lambda t: f"{t // 60}m {t % 60}s" if t > 59 else f"{t}s", 1),
        ("time", lambda t: f"{t // 60}'{t % 60:02}\"", 1),
        ("time", lambda t: f"12:{t // 60:02}:{t % 60:02} AM", 1),
        ("time", lambda t: f"1899-12-31 00:{t // 60:02}:{t % 60:02}", 1),
        ("time", lambda t: f"{t}-{t + 1}", 1),
        ("time", lambda t: f"[{t},{t + 1})", 1),
        ("time", lambda t: f"{t / 60:.2f}", 60),
        ("Time (min)", lambda t: f"{t / 60:.2f}", 1),
        ("Time (\u00b5s)", lambda t: t * 40_000, 25),
        ("timems", lambda t: t * 20, 50),
        ("Zeit (Minuten)", lambda t: t / 2, 1 / 30),
        ("Time (30 min video)", lambda t: t, 1),
        ("Begin Time - ss.msec", lambda t: t, 1),
        ("Time (mm.ss)", lambda t: f"{t // 60}.{t % 60:02}", 1),
        ("Time (mm:ss)", lambda t: f"{t // 60:02}:{t % 60:02}:00", 1),
        ("Time (hh:mm)", lambda t: f"{t // 60:02}:{t % 60:02}", 1 / 60),
    ],
)
def test_times_as_they_are_written_give_the_rate(header, stamp, rate_hz, tmp_path):
    clip = one(tmp_path, table(header, list(map(stamp, range(90)))))
    assert (clip.rate_hz, clip.start_s) == (pytest.approx(rate_hz), 0)
    np.testing.assert_allclose(clip.values, TWO, atol=1e-4)


@pytest.mark.parametrize("pattern", ["%H:%M:%S", "%I:%M:%S %p", "%m/%d/%Y %H:%M:%S", "%d.%m.%y %H:%M:%S"])
def test_times_of_day_run_on_past_midnight(pattern, tmp_path):
    stamps = pd.date_range("2024-03-01 23:59:30", periods=90, freq="s").strftime(pattern)
    np.testing.assert_array_equal(one(tmp_path, table("time", stamps), time_zero="first").values, TWO)


def test_a_browsers_unix_times_are_milliseconds(tmp_path):
    assert (
        one(tmp_path, table("time", 1_700_000_000_000 + 40 * np.arange(90)), time_zero="first").rate_hz == 25
    )


def test_a_row_that_is_missing_at_even_intervals_stays_a_gap(tmp_path):
    clip = one(tmp_path, "time,a / " + " / ".join(f"{t},{t % 7 // 3}" for t in range(40) if t % 4 != 3))
    assert clip.rate_hz == 1 and np.flatnonzero(~clip.rated[0]).tolist() == list(range(3, 39, 4))


def test_raters_stamped_by_a_sessions_clock_are_asked_about(tmp_path):
    rows = (
        f"{who},{start + t},{TWO[n, t]}"
        for n, (who, start) in enumerate((("a", 31), ("b", 75)))
        for t in range(90)
    )
    text = "rater,time,value / " + " / ".join(rows)
    with pytest.raises(rf.InputError, match=r"start at different times.*data\.time_zero=first"):
        one(tmp_path, text)
    np.testing.assert_array_equal(one(tmp_path, text, time_zero="first").values, TWO)
    assert one(tmp_path, text, time_zero="clip").samples == 75 + 90 - 31


def test_stamps_that_are_too_coarse_can_give_way_to_a_rate(tmp_path):
    text = table("time", np.arange(90) // 4)
    with pytest.raises(rf.InputError, match=r"too coarse.*data\.source_hz"):
        one(tmp_path, text)
    clip = one(tmp_path, text, ignore="time", source_hz=4)
    assert (clip.rate_hz, clip.values.tolist()) == (4, TWO.tolist())


@pytest.mark.parametrize(
    ("header", "short"), [("from,to", 0), ("tmin,tmax", 0), ("starttime,endtime", 0), ("start,end", 1)]
)
def test_intervals_under_other_names_and_with_inclusive_ends(header, short, tmp_path):
    edges = [0, 2, 5, 6, 10, 12, 15]
    rows = (f"{start},{end - short},{start % 3}" for start, end in pairwise(edges))
    clip = one(tmp_path, f"{header},value / " + " / ".join(rows))
    assert clip.values.tolist() == [np.repeat(np.array(edges[:-1]) % 3, np.diff(edges)).tolist()]


def test_a_clock_that_runs_on_through_clips_in_each_raters_own_order_is_asked_about(tmp_path):
    orders = {"a": "xy", "b": "yx"}
    rows = (f"{who},{order[t // 20]},{t},{t % 3}" for who, order in orders.items() for t in range(40))
    with pytest.raises(rf.InputError, match="start at different times"):
        rf.read(put(tmp_path / "a.csv", "\n".join(["rater,clip,time,value", *rows])))


def test_raters_who_each_took_a_half_of_a_clip_keep_their_times(tmp_path):
    clip = one(
        tmp_path, "rater,time,value / " + " / ".join(f"{'ab'[t // 20]},{t},{t % 3}" for t in range(40))
    )
    assert clip.rated.tolist() == [[True] * 20 + [False] * 20, [False] * 20 + [True] * 20]


def test_a_parquet_files_index_of_durations_is_its_time(tmp_path):
    pd.DataFrame(TWO.T, pd.to_timedelta(np.arange(90) / 2, "s"), ["a", "b"]).to_parquet(
        tmp_path / "a.parquet"
    )
    clip = rf.read(tmp_path / "a.parquet")["a"]
    assert (clip.rate_hz, clip.values.tolist()) == (2, TWO.tolist())


@pytest.mark.parametrize("header", ["time_a,a,time_b,b", "time,a,time.1,b"])
def test_each_rater_may_have_a_column_of_times(header, tmp_path):
    clip = one(tmp_path, f"{header} / 0,1,0,5 / 1,2,2,6 / 2,3,4,7 / 3,4,, / 4,4,, / 5,1,,", rate_hz=1)
    assert (clip.raters, clip.values.tolist()) == (("a", "b"), [[1, 2, 3, 4, 4, 1], [5, 5, 6, 6, 7, 7]])


@pytest.mark.parametrize(
    ("spelt", "unit", "step_s"),
    [
        (lambda t: t // 60 * 100 + t % 60, "mm:ss", 1),
        (lambda t: t // 60 * 100 + t % 60, "mm:ss", 5),
        (lambda t: round(t / 60, 6), "min", 1),
    ],
)
def test_minutes_that_pass_for_seconds_are_asked_about_and_the_advice_works(tmp_path, spelt, unit, step_s):
    rows = "".join(f"{spelt(t)},{1 + t // 50},{1 + t // 60}\n" for t in range(0, 200, step_s))
    path = put(tmp_path / "talk.csv", f"time,ana,ben\n{rows}")
    with pytest.raises(rf.InputError, match=f"time_unit={unit}"):
        rf.read(path)
    clip = rf.read(path, time_unit=unit)["talk"]
    assert clip.duration_s == pytest.approx(200) and clip.rated.all()
