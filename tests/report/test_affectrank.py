from dataclasses import replace

import numpy as np
import pytest

from raterfuse.dataset import Dataset
from raterfuse.evaluation.affectrank import AffectRank
from raterfuse.report.page.document import PageTable, Plot, walk, write_page
from raterfuse.report.sections import affectrank, paragraph
from raterfuse.simulation.raters import SimulatedRater, simulate

PARTS = {f"ranks-{part}" for part in ("table-1", "table-2", "figure-4", "figure-5", "figure-6")}


@pytest.fixture
def analysed(make_run):
    def run(corpus, method="mean", **settings):
        analysis = AffectRank(**settings)
        outcome = analysis.analyse(Dataset(name="simulated", corpus=corpus))
        stored = {"metrics": outcome.metrics, "tables": outcome.tables, "own": vars(analysis)}
        return make_run(method, evaluation="affectrank", **stored)

    return run


def parts(runs):
    return [block for block in walk(affectrank.blocks(runs)) if isinstance(block, PageTable | Plot)]


def test_a_study_with_marks_gets_both_tables_and_the_three_figures(analysed, tmp_path):
    raters = {name: SimulatedRater() for name in ("<b>", "$x$", "007")}
    corpus = {
        name: replace(
            clip, changes=replace(clip, values=clip.values[::-1] - clip.values[::-1, :1], scale=None)
        )
        for name, clip in simulate(2, 60, raters=raters)[0].items()
    }
    runs = [analysed(corpus)]
    assert {part.name for part in parts(runs)} >= PARTS
    page = write_page(tmp_path / "page.html", "Test", affectrank.blocks(runs), exports=False).read_text(
        "utf-8"
    )
    assert "AffectRank as classes" in page and "Marks: 007" in page and "<b>" not in page


def test_a_large_panel_that_never_moves_is_still_drawn(analysed, tmp_path):
    clip = simulate(1, 30, raters={f"r{i}": SimulatedRater() for i in range(6)})[0]["clip01"]
    runs = [analysed({"flat": replace(clip, values=np.ones_like(clip.values))})]
    page = write_page(tmp_path / "page.html", "Test", affectrank.blocks(runs), exports=False).read_text(
        "utf-8"
    )
    assert page.count("<img") == 3 and "no AffectRank marks" in page


def test_windows_of_a_sweep_share_one_table_and_margins_do_not(analysed):
    corpus = simulate(2, 60)[0]
    runs = [
        analysed(corpus, window_s=(2.0, 4.0)),
        analysed(corpus, "ewe", window_s=4.0),
        analysed(corpus, window_s=6.0),
        analysed(corpus, window_s=2.0, margin=0.5),
    ]
    tables = [part.data for part in parts(runs) if part.name == "ranks-alpha"]
    assert [table["window_s"].tolist() for table in tables] == [[2, 2, 4, 4, 6, 6], [2, 2]]
    assert len(next(part for part in parts(runs) if part.name == "ranks-sweep").data) == 4


def test_the_methods_paragraph_gives_the_windows_and_the_margin(analysed):
    (section,) = paragraph.blocks([analysed(simulate(2, 60)[0], window_s=(2.0, 4.0), margin=0.05)])
    assert "windows of 2 and 4 s, and on whether these rose or fell by more than 0.05." in section.blocks[0]


def test_other_runs_get_no_section(make_run):
    assert affectrank.blocks([make_run()]) == []
