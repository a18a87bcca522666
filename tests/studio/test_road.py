"""What simulated raters enter reaches `fuse`, `check` and `run`, from the store and from the export."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest

import raterfuse as rf
from raterfuse.app.cli import main
from raterfuse.datasets import files
from raterfuse.datasets.study import load
from raterfuse.metrics import pearson
from raterfuse.studio.dispatch import questions
from raterfuse.studio.generated import calibration_trace
from tests.support.scripted import serving, trace, write_study

CLIP_S = 40
LAGS_S = {"=1+1": 1.2, "<b>&ben": 1.6, "007": 2.0}  # every rater is late, which only the calibration can show
TIMES = np.arange(0, CLIP_S + 0.01, 0.1)
TOOLS = {
    "feeltrace": {"dimensions": "arousal"},
    "affectrank": {},
    "comparisons": {"dimensions": "arousal", "count": 40},
}


def felt(times):
    return 0.5 * np.sin(times / 2) + 0.3 * np.sin(times * 1.1 + 1)


def events_for(step, lag_s):
    if step["role"] == "calibration":
        truth = calibration_trace()
        return trace(TIMES, 2 * np.interp(TIMES + 0.05 - lag_s, truth.times, truth.values[0]) - 1)
    if step["tool"]["kind"] == "feeltrace":
        return trace(TIMES, felt(TIMES + 0.05 - lag_s))
    if step["tool"]["kind"] == "affectrank":
        moves = np.diff(np.round(4 * felt(TIMES) + lag_s))
        return [
            *(("mark", t, m, -m) for t, m in zip(TIMES[1:-1], moves[:-1], strict=True) if m),
            ("at", CLIP_S),
        ]
    levels = felt(np.array(step["questions"]) + 1)
    return [("answer", 0, n, int(abs(b - r) < abs(a - r))) for n, (r, a, b) in enumerate(levels)]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("road")
    path = write_study(folder, CLIP_S, raters=list(LAGS_S), tools=TOOLS, calibration=True)
    with serving(path) as people:
        for name, lag_s in LAGS_S.items():
            people[name].work_through(lambda step, lag_s=lag_s: events_for(step, lag_s))
        (folder / "download.zip").write_bytes(people["researcher"].get("api/export").content)
    assert main(["annotate", str(path), "--export", str(folder / "export")]) == 0
    return path


def fused(source, out, *overrides):
    assert main(["fuse", str(source), "--out", str(out), *overrides]) == 0
    (file,) = out.rglob("one.csv")
    gold = pd.read_csv(file).query("time < 37")  # late raters never get to rate the end
    return pearson(gold["gold"], felt(gold["time"].to_numpy() + gold["time"][1] / 2))


@pytest.mark.parametrize("source", ["study.yaml", "export/feeltrace-arousal"])
def test_the_calibration_clip_lets_consensus_remove_the_lag_that_all_share(study, tmp_path, source):
    assert fused(study.parent / source, tmp_path / "anchored") > 0.98
    assert fused(study.parent / source, tmp_path / "late", "fusion.anchor=panel") < 0.93


def test_affectrank_events_reach_ordinal(study, tmp_path):
    assert fused(study.parent / "export/affectrank-arousal", tmp_path / "a", "fusion=ordinal") > 0.9
    assert (
        fused(study, tmp_path / "b", "fusion=ordinal", "data.tool=affectrank", "data.dimension=valence")
        < -0.9
    )


def test_comparisons_alone_reach_triplet(tmp_path):
    study = write_study(tmp_path, CLIP_S, tools={"comparisons": {"dimensions": "arousal", "count": 400}})
    with serving(study) as people:
        people["ana"].work_through(lambda step: events_for(step, 0))
    gold = rf.fuse(load(root=study).corpus, "triplet")["one"]
    assert abs(pearson(gold.values, felt(gold.times))) > 0.9  # alone, they do not say which way is up


def test_the_export_reads_back_as_the_store_does(study):
    direct, exported = load(root=study), files.load(root=study.parent / "export/feeltrace-arousal")
    one, other = direct.corpus["one"], exported.corpus["one"]
    for ours, theirs in (
        (one, other),
        (one.changes, other.changes),
        (direct.calibration, exported.calibration),
    ):
        assert (set(theirs.raters), theirs.rate_hz) == (set(LAGS_S), 5)
        np.testing.assert_allclose(theirs.select(ours.raters).values, ours.values, atol=1e-5)
    assert sorted(other.comparisons.nearer_s) == sorted(one.comparisons.nearer_s)


def test_the_download_is_the_export_and_holds_no_formula_and_no_link(study):
    with zipfile.ZipFile(io.BytesIO((study.parent / "download.zip").read_bytes())) as archive:
        held = {name.removeprefix("study-export/"): archive.read(name) for name in archive.namelist()}
    folder = study.parent / "export"
    written = {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*.*")}
    assert {name: content for name, content in held.items() if content} == written
    tables = [content for name, content in written.items() if name.endswith(".csv")]
    cells = {cell for content in tables for cell in content.replace(b"\n", b",").split(b",")}
    assert b"'=1+1" in cells and b"=1+1" not in cells
    assert max(map(len, cells)) < 32


def test_an_export_overwrites_nothing(study, capsys):
    assert main(["annotate", str(study), "--export", str(study.parent)]) == 2
    assert "Export into a new folder" in capsys.readouterr().err


def test_run_takes_a_study(study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    overrides = [
        "data=study",
        f"data.root={study}",
        "fusion=consensus",
        "evaluation=affectrank",
        "baselines=[]",
    ]
    assert main(["run", *overrides]) == 0
    gold = pd.read_csv(next(tmp_path.glob("multirun/**/gold/one.csv"))).query("time < 37")
    assert pearson(gold["gold"], felt(gold["time"].to_numpy() + 0.1)) > 0.98


def test_check_reads_the_export(study, tmp_path):
    assert (
        main(["check", str(study.parent / "export/feeltrace-arousal"), "--out", str(tmp_path / "out")]) == 0
    )
    (page,) = (tmp_path / "out").glob("*.html")
    assert "&lt;b&gt;&amp;ben" in page.read_text()


def test_comparisons_are_chosen_from_the_traces_once_there_are_some(tmp_path, monkeypatch):
    given = []

    def choose(gold, count, **_):
        given.append(gold)
        return np.array([[1.0, 4.0, 7.0], [1.0, 7.0, 4.0], [1.0, 4.0, 9.0]])  # a repeat; one past the end

    monkeypatch.setattr(questions, "choose_comparisons", choose)
    with serving(write_study(tmp_path, tools={"feeltrace": TOOLS["feeltrace"]})) as people:
        people["ana"].work_through(lambda _: trace(TIMES[:101], TIMES[:101] / 10))
    with serving(write_study(tmp_path, tools={"comparisons": TOOLS["comparisons"]})) as people:
        asked = people["ben"].first_clip()["questions"]
    assert pearson(given[0].values, given[0].times) > 0.99
    assert [1, 7, 4] not in asked
    assert (asked[0], len(asked), np.max(asked) <= 8) == ([1, 4, 7], 40, True)
