import numpy as np
import pandas as pd
import pytest
from scipy import stats

from raterfuse.report.outline import outline
from raterfuse.report.page.document import Notice, PageTable, Plot, walk, write_page


def scores(gain, clips, raters=("a", "b", "c"), time_r=0.1):
    table = pd.DataFrame(
        [(r, f"c{c}", f"c{c}") for r in raters for c in range(clips)],
        columns=["rater", "clip", "participant"],
    )
    wobble = gain * np.random.default_rng(0).normal(0, 0.2, len(table))
    return table.assign(r=0.5 + gain + wobble, mean_r=0.5, smoothed_r=0.45, time_r=time_r)


def blocks_of(make_run, evaluation="held_out", **options):
    runs = [
        make_run(
            method,
            evaluation=evaluation,
            own={"folds": 10} if evaluation == "held_out" else {"splits": 5},
            metrics={"reliability": 0.8},
            tables={"scores": scores(gain, **options)},
        )
        for method, gain in (("ewe", -0.02), ("consensus", 0.1))
    ]
    return outline(runs)


def of_kind(blocks, kind):
    return [block for block in walk(blocks) if isinstance(block, kind)]


def table_in(blocks, name):
    return next(table for table in of_kind(blocks, PageTable) if table.name == name).data.set_index("method")


def test_methods_and_controls_are_ranked_with_t_intervals_over_clips(make_run, tmp_path):
    blocks = blocks_of(make_run, clips=8)
    table = table_in(blocks, "held_out")
    assert list(table.index[:3]) == ["consensus", "control: the plain mean", "ewe"]
    expected = stats.ttest_1samp(scores(0.1, 8).groupby("clip")["r"].mean() - 0.5, 0).confidence_interval()
    assert tuple(table.loc["consensus", ["lower_alone", "upper_alone"]]) == pytest.approx(tuple(expected))
    page = write_page(tmp_path / "report.html", "Report", blocks).read_text()
    assert "for consensus. Against the plain mean" in page and "over 8 clips" in page
    assert "Raters were left out in turn, in at most 10 groups." in page


def test_one_clip_has_intervals_over_held_out_raters_but_none_over_splits(make_run):
    assert table_in(blocks_of(make_run, clips=1), "held_out")["lower"].count() == 4
    blocks = blocks_of(make_run, "split_half", clips=1)
    assert table_in(blocks, "split_half")["lower"].isna().all()
    assert not [plot for plot in of_kind(blocks, Plot) if "gains" in plot.name]


def test_the_reader_is_told_when_a_control_beats_every_method(make_run):
    findings = [
        n.text for n in of_kind(blocks_of(make_run, clips=8, time_r=0.9), Notice) if n.kind == "finding"
    ]
    assert "elapsed time alone, scores higher than every method" in findings[1]
