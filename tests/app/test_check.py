import base64
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import raterfuse as rf
from raterfuse.app.cli import main
from raterfuse.simulation.raters import SimulatedRater, simulate

NAMES = ["=1+1", "<script>alert(1)</script>", "../x", "$\\frac$", "007"]


def write(path, corpus):
    rows = [
        (name, rater, time, value)
        for name, clip in corpus.items()
        for rater, trace in zip(clip.raters, clip.values, strict=True)
        for time, value in zip(clip.times, trace, strict=True)
    ]
    pd.DataFrame(rows, columns=["clip", "rater", "time", "value"]).to_csv(path, index=False)
    return str(path)


def figure_texts(page):
    figures = re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', page)
    return {
        text for figure in figures for text in ElementTree.fromstring(base64.b64decode(figure)).itertext()
    }


def test_check_prints_a_summary_and_writes_the_page_and_the_tables(tmp_path, capsys):
    corpus = simulate(2, 200)[0]
    assert (
        main(
            ["check", write(tmp_path / "r.csv", corpus), "--out", str(tmp_path / "out"), "check.target=0.99"]
        )
        == 0
    )
    expected = rf.check(corpus, target=0.99).tables
    assert {file.name for file in (tmp_path / "out").iterdir()} == {
        "check.html",
        "check.json",
        *(f"{name}.csv" for name in expected),
    }
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out/agreement.csv"), expected["agreement"])
    said, page = capsys.readouterr().out, (tmp_path / "out/check.html").read_text("utf-8")
    for line in ("The raters agree beyond chance", "Rate again, 2 of 2 clips", "ICC(2,k)", "sim4"):
        assert line in said and line in page
    assert not re.search(r'(src|href)="(?!data:|#)', page)


def test_names_stay_text_in_the_page_the_figures_and_the_tables(tmp_path):
    raters = {name: SimulatedRater(gain=-1.0 if row == 1 else 1.0) for row, name in enumerate(NAMES)}
    corpus = dict(zip(NAMES, simulate(len(NAMES), 60, raters=raters)[0].values(), strict=True))
    out = tmp_path / "deep/out"
    assert main(["check", write(tmp_path / "r.csv", corpus), "--out", str(out)]) == 0
    page = (out / "check.html").read_text("utf-8")
    assert "<script" not in page and "&lt;script&gt;" in page
    assert {"=1+1", "../x", "$\\frac$", "007"} <= figure_texts(page)
    for table, column in (("raters", "rater"), ("clips", "clip"), ("traces", "rater")):
        assert set(pd.read_csv(out / f"{table}.csv", dtype=str)[column]) == {"'=1+1", *NAMES[1:]}
    assert {path.name for path in (*tmp_path.iterdir(), *out.parent.iterdir())} == {"r.csv", "deep", "out"}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    "values",
    [
        np.ones((3, 20)),
        [[1, 2], [2, 1]],
        [np.arange(30), -np.arange(30)],
        np.random.default_rng(0).random((30, 9)),
    ],
    ids=["flat", "two samples", "opposed", "large panel"],
)
def test_odd_panels_get_a_page_that_claims_no_agreement(values, tmp_path, capsys):
    path = write(tmp_path / "r.csv", {"clip": rf.Ratings(values, rate_hz=1.0)})
    assert main(["check", path, "--out", str(tmp_path / "out")]) == 0
    assert "do not agree beyond chance" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("raters", "override", "message"),
    [
        (1, "check.seed=1", "two raters"),
        (2, "check.targt=0.9", "Did you mean 'check.target'"),
        (2, "check.target=80", "between 0 and 1"),
        (2, "check.draws=5", "19 to"),
        (2, "fusion=mean", "consensus"),
    ],
)
def test_bad_input_gives_one_line_and_no_output(raters, override, message, tmp_path, capsys):
    path = write(tmp_path / "r.csv", {"clip": rf.Ratings([np.arange(20)] * raters, rate_hz=1.0)})
    assert main(["check", path, "--out", str(tmp_path / "out"), override]) == 2
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("folder", ["annotations_raw", "annotations_10hz"])
def test_check_needs_no_settings_for_the_green_files(folder, real_data, tmp_path, capsys):
    path = real_data / "green/annotation_tasks/TaskB/AnnotationData" / folder
    assert main(["check", str(path), "--out", str(tmp_path)]) == 0
    assert "No rater is flagged." in capsys.readouterr().out
    assert len(pd.read_csv(tmp_path / "raters.csv")) == 10
