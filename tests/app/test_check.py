import base64
import json
import re
import shlex
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import raterfuse as rf
from raterfuse.app.cli import main
from raterfuse.simulation.raters import SimulatedRater, simulate
from tests.support.panels import camp_panel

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
    assert all(f'href="{name}.csv"' in page for name in expected)
    assert page.index("agree beyond chance") < page.index("ICC(2,k)") and "here 1 Hz" in page
    assert said.startswith("The raters agree")


def test_the_shift_is_printed_and_recorded(tmp_path, capsys):
    path = write(tmp_path / "r.csv", simulate(2, 100)[0])
    assert main(["check", path, "--out", str(tmp_path / "out"), "fusion.anchor=1.5"]) == 0
    (shift,) = json.loads((tmp_path / "out/check.json").read_text())["shifts"]
    assert (shift["seconds"], shift["source"]) == (1.5, "given")
    assert shift["note"] in capsys.readouterr().out


def test_check_and_fuse_agree_on_who_is_inverted_when_there_are_test_clips(tmp_path):
    panels = (
        {f"r{i}": SimulatedRater(gain=gain if i == 0 else 1.0) for i in range(4)} for gain in (-1.0, 1.0)
    )
    corpus = {
        part: simulate(1, seconds, raters=raters)[0]["clip01"]
        for part, seconds, raters in zip(("train", "test"), (300, 1500), panels, strict=True)
    }
    (folder := tmp_path / "data").mkdir()
    write(folder / "ratings.csv", corpus)
    (folder / "clips.csv").write_text("clip,split\ntrain,train\ntest,test\n")
    assert main(["check", str(folder), "--out", str(tmp_path / "checked")]) == 0
    assert main(["fuse", str(folder), "--out", str(tmp_path / "fused"), "--no-plots"]) == 0
    fitted = rf.load_fit(tmp_path / "fused/raters.json").to_frame()["inverted"].tolist()
    assert pd.read_csv(tmp_path / "checked/raters.csv")["inverted"].tolist() == fitted == [True] + [False] * 3


def test_each_dimension_gets_its_own_folder(tmp_path):
    frames = [rf.Clips(simulate(2, 60, seed=seed)[0]).to_frame() for seed in (0, 1)]
    table = pd.concat(frames, keys=["arousal", "valence"], names=["dimension", "row"]).droplevel("row")
    table.to_csv(tmp_path / "r.csv")
    assert main(["check", str(tmp_path / "r.csv"), "--out", str(tmp_path / "out")]) == 0
    for dimension, frame in zip(("arousal", "valence"), frames, strict=True):
        written = pd.read_csv(tmp_path / "out" / dimension / "agreement.csv")
        assert written["value"][0] == pytest.approx(rf.measure_agreement(frame).overall["spearman"].value)


def test_a_long_list_of_clips_says_that_it_is_cut_and_none_is_called_bad(tmp_path):
    corpus = simulate(30, 200, raters={f"r{i}": SimulatedRater(noise=0.1) for i in range(4)})[0]
    assert main(["check", write(tmp_path / "r.csv", corpus), "--out", str(tmp_path / "out")]) == 0
    page = (tmp_path / "out/check.html").read_text("utf-8")
    assert "The 25 most doubtful of 30 clips" in page and "Clips to rate again" not in page


def test_following_the_advice_on_camps_fuses_each_camp(tmp_path, capsys):
    corpus = camp_panel(np.random.default_rng(0), [6, 5], clips=2)
    path = write(tmp_path / "r.csv", corpus)
    assert main(["check", path, "--out", str(tmp_path / "out")]) == 0
    assert pd.read_csv(tmp_path / "out/raters.csv")["camp"].tolist() == [1] * 6 + [2] * 5
    assert {"camp 1", "camp 2", "clip: clip1"} <= figure_texts(
        (tmp_path / "out/check.html").read_text("utf-8")
    )
    override = shlex.split(re.search("Camp 2: fuse it with (.*)", capsys.readouterr().out)[1])
    assert main(["fuse", path, "--out", str(tmp_path / "fused"), "--no-plots", *override]) == 0
    gold = pd.read_csv(tmp_path / "fused/gold/clip0.csv")["gold"]
    assert np.corrcoef(gold, corpus["clip0"].values[6:].mean(axis=0))[0, 1] > 0.95


def test_names_stay_text_in_the_page_the_figures_and_the_tables(tmp_path):
    raters = {name: SimulatedRater(gain=-1.0 if row == 1 else 1.0) for row, name in enumerate(NAMES)}
    corpus = dict(zip(NAMES, simulate(len(NAMES), 60, raters=raters)[0].values(), strict=True))
    out = tmp_path / "deep/out"
    assert main(["check", write(tmp_path / "r.csv", corpus), "--out", str(out)]) == 0
    page = (out / "check.html").read_text("utf-8")
    assert NAMES[1] not in page and "&lt;script&gt;" in page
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
