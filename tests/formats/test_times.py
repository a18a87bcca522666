"""Which column is the time, what its cells mean, and how rows go onto one clock."""

import numpy as np
import pytest

import raterfuse as rf
from tests.formats.samples import one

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
