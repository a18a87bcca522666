import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import raterfuse as rf
from raterfuse.app.cli import main
from raterfuse.app.commands import fuse as command
from raterfuse.simulation.raters import wander
from tests.support.samples import long, put, ratings, tone, wide

FOLDER = "Évaluations, final (2)"


@pytest.fixture(autouse=True)
def clips(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for clip, values in ratings().items():
        put(Path(FOLDER, f"{clip}.csv"), wide(values).to_csv(index=False))


def fuse(*arguments, path=FOLDER, out="out"):
    return main(["fuse", path, "--out", out, *arguments])


def contents(folder="out"):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()}


def gold(clip, folder="out"):
    return pd.read_csv(f"{folder}/gold/{clip}.csv")


def test_the_default_is_consensus_with_plots_raters_and_a_record(capsys):
    assert fuse() == 0
    expected = rf.fuse(rf.read(FOLDER, quiet=True), "consensus")["intro"]
    np.testing.assert_allclose(gold("intro").gold, expected.values, atol=1e-9)
    assert list(gold("intro")) == ["time", "gold", "lower", "upper"]
    record = json.loads(Path("out/fuse.json").read_text())
    assert (record["method"], record["settings"]["data"]["root"]) == ("consensus", FOLDER)
    assert {*record["files"], "fuse.json"} == set(contents()) >= {"index.html", "raters.json"}
    said = capsys.readouterr().err
    assert "2 clips, 3 raters" in said and expected.shift_note in said
    assert record["shifts"][0]["seconds"] == expected.shift_s


def test_overrides_reach_the_reader_and_the_method():
    assert fuse("fusion=mean", "data.rate_hz=1", "data.raters=[ana, Zoë]", "--no-plots", out="gold") == 0
    np.testing.assert_allclose(
        pd.read_csv("gold/intro.csv").gold, ratings()["intro"][[0, 2], ::2].mean(axis=0)
    )
    assert set(contents("gold")) == {"intro.csv", "outro.csv", "raters.json", "fuse.json"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fusion=mena"], "Did you mean 'mean'"),
        (["fusion=em", "fusion.w_dd=4"], "Did you mean 'fusion.w_d'"),
        (["data.rate_hz=fast"], "data.rate_hz cannot be 'fast'"),
        (["rate_hz=1"], "Did you mean 'data.rate_hz'"),
        (["ratings"], "put a path with spaces in quotes"),
        ([f"{FOLDER}/intro.csv"], "is a second file"),
        (["fusion=lagged_mean"], "no audio"),
        (["segments.classes=3"], "has no effect without --segments"),
        (["split.seed=3"], "has no effect without --release"),
        (["features.hop_s=1"], "uses no features"),
        (["--raters", "none.json"], "none.json is not a file"),
        (["--raters", "none.json", "fusion=em"], "bring their own method"),
    ],
)
def test_a_bad_setting_is_one_line_and_writes_nothing(arguments, message, capsys):
    assert fuse(*arguments) == 2
    assert message in capsys.readouterr().err.splitlines()[-1] and not Path("out").exists()


def test_saved_raters_are_applied_to_a_new_clip():
    assert fuse("fusion=em", path=f"{FOLDER}/outro.csv") == 0
    assert fuse("--raters", "out/raters.json", path=f"{FOLDER}/intro.csv") == 0
    corpus = rf.read(FOLDER)
    expected = rf.EM().fit({"outro": corpus["outro"]}).fuse(corpus["intro"])
    np.testing.assert_allclose(gold("intro").gold, expected.values, atol=1e-9)
    assert "raters.json" in contents() and "gold/outro.csv" not in contents()


def test_a_method_that_needs_features_gets_them_also_when_it_is_saved():
    for clip, values in ratings().items():
        put(Path(FOLDER, "features", f"{clip}.csv"), wide(values * 2).to_csv(index=False))
    assert fuse("fusion=feature_em") == 0
    assert fuse("--raters", "out/raters.json", out="again") == 0
    pd.testing.assert_frame_equal(gold("intro", "again"), gold("intro"))


def test_corrupt_audio_that_is_needed_is_one_line(capsys):
    tone(Path(FOLDER, "outro.wav"), 1)
    put(Path(FOLDER, "intro.wav"), b"not audio" * 50)
    assert fuse("fusion=lagged_mean") == 2
    assert "intro.wav is damaged" in capsys.readouterr().err.splitlines()[-1] and not Path("out").exists()


def test_a_second_run_removes_its_stale_results_and_nothing_else():
    fuse("--xlsx", "--muse")
    put(Path("out/gold/mine.csv"), "kept")
    Path(FOLDER, "outro.csv").unlink()
    assert fuse("--no-plots") == 0
    assert set(contents()) == {"gold/intro.csv", "gold/mine.csv", "raters.json", "fuse.json"}


def test_a_failure_while_writing_leaves_the_last_results_whole(monkeypatch):
    fuse("fusion=mean")
    before = contents()

    def full_disk(*_, **__):
        raise OSError("No space left on device")

    monkeypatch.setattr(command, "write_page", full_disk)
    assert fuse("fusion=ewe") == fuse(out="new/deep") == 2
    assert contents() == before and not Path("new").exists()


def test_inputs_and_other_peoples_files_are_never_replaced():
    Path(FOLDER).rename("gold")
    before = contents(".")
    assert (
        fuse(path="gold", out="gold")
        == fuse(path="gold", out=".")
        == fuse(path="gold/intro.csv", out="gold")
        == 2
    )
    put(Path("out/raters.json"), "mine")
    assert fuse(path="gold") == 2
    assert contents(".") == before | {"out/raters.json": b"mine"}


def test_results_inside_the_ratings_folder_are_not_read_as_ratings():
    for _ in range(2):
        assert fuse("fusion=mean", out=f"{FOLDER}/results") == 0
    assert list(rf.read(FOLDER)) == ["intro", "outro"]


def test_a_sweep_and_its_report_in_the_ratings_folder_are_not_read_as_ratings(monkeypatch):
    monkeypatch.chdir(FOLDER)
    sweep = ["data=files", "data.root=.", "fusion=mean", "evaluation=held_out", "output_dir=jobs"]
    assert main(["run", *sweep, "launcher=serial"]) == main(["report"]) == 0
    assert list(rf.read(".")) == ["intro", "outro"]


def test_a_backup_folder_is_set_aside_and_listed(capsys):
    put(Path(FOLDER, "Backup/early.csv"), Path(FOLDER, "intro.csv").read_text())
    assert list(rf.read(FOLDER)) == ["intro", "outro"] and "'early.csv'" in capsys.readouterr().err
    assert list(rf.read(Path(FOLDER, "Backup"))) == ["early"]


def test_results_that_lie_right_among_the_ratings_are_not_read_as_ratings():
    assert main(["check", f"{FOLDER}/intro.csv", "--out", FOLDER, "check.draws=19"]) == 0
    assert fuse("fusion=mean", "--muse", path=f"{FOLDER}/intro.csv", out=FOLDER) == 0
    assert list(rf.read(FOLDER)) == ["intro", "outro"]


def test_a_record_cannot_have_files_outside_the_folder_removed():
    put(
        Path("out/fuse.json"), json.dumps({"version": 1, "files": [f"../{FOLDER}/intro.csv", "../other.txt"]})
    )
    other = put(Path("other.txt"), "kept")
    assert fuse("fusion=mean") == 0 and other.exists() and Path(FOLDER, "intro.csv").exists()


def test_hostile_names_stay_text_and_inside_the_folder():
    names = ["=1+1", "<script>alert(1)</script>", "../x"]
    table = long(dict.fromkeys(names, ratings()["intro"])).replace({"ana": names[1], "ben": "a\x01&b"})
    table.to_csv("all.csv", index=False)
    before = set(contents("."))
    assert fuse("--xlsx", "--muse", "fusion=mean", path="all.csv") == 0
    assert all(name.startswith("out/") for name in set(contents(".")) - before)
    assert len(list(Path("out/gold").iterdir())) == 3
    cells = openpyxl.load_workbook("out/gold.xlsx").active["A"][1:]
    assert {(cell.value, cell.data_type) for cell in cells} == {(name, "s") for name in names}
    assert "<script>alert(1)" not in Path("out/index.html").read_text("utf-8")


def test_fuse_loads_none_of_the_heavy_libraries():
    code = "import sys; from raterfuse.app.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code, "fuse", FOLDER], capture_output=True, text=True, check=True
    )
    assert Path("gold/intro.csv").exists()
    assert not {"hydra", "mlflow", "torch", "matplotlib", "opensmile", "scipy.stats", "sklearn"} & set(
        done.stdout.split()
    )


def two_dimensions(path="both.csv"):
    valence = long(ratings()).assign(dimension="valence")
    value = next(name for name in valence if name in ("value", "rating"))
    arousal = valence.assign(dimension="arousal", **{value: valence[value].to_numpy()[::-1]})
    pd.concat([valence, arousal]).to_csv(path, index=False)
    return path


def test_each_dimension_gets_the_folder_that_it_would_get_alone():
    assert fuse(path=two_dimensions()) == 0
    for name in ("valence", "arousal"):
        assert fuse(f"data.dimension={name}", path="both.csv", out=name) == 0
        assert contents(f"out/{name}/gold") == contents(f"{name}/gold") != {}
    assert {*json.loads(Path("out/fuse.json").read_text())["files"], "fuse.json"} == set(contents())


def test_one_dimension_never_replaces_another(capsys):
    assert fuse("data.dimension=valence", path=two_dimensions()) == 0
    before = contents()
    assert fuse("data.dimension=arousal", path="both.csv") == 2
    assert "holds the results for 'valence'" in capsys.readouterr().err and contents() == before
    assert fuse(path="both.csv") == 0  # both may replace one of them
    assert fuse("data.dimension=arousal", path="both.csv") == 2
    assert fuse("data.dimension=arousal", path="both.csv", out="out/arousal") == 0


def test_replacing_the_results_of_other_ratings_is_said(capsys):
    assert fuse(path=f"{FOLDER}/intro.csv") == fuse(path=f"{FOLDER}/outro.csv") == 0
    assert "replace those of" in capsys.readouterr().err


def test_saved_raters_go_only_to_their_own_dimension(capsys):
    assert fuse(path=two_dimensions()) == 0
    for chosen in (["data.dimension=arousal"], []):
        assert fuse("--raters", "out/valence/raters.json", *chosen, path="both.csv", out="again") == 2
        assert "fitted on 'valence', not on 'arousal'" in capsys.readouterr().err
    assert fuse("--raters", "out", path="both.csv", out="again") == 0
    assert contents("again/arousal/gold") == contents("out/arousal/gold")


def test_declared_test_clips_do_not_move_the_training_labels():
    put(Path(FOLDER, "clips.csv"), "clip,split\nintro,train\noutro,test\n")
    assert fuse() == 0
    corpus = rf.read(FOLDER)
    alone = rf.Consensus().fit({"intro": corpus["intro"]})
    for clip in corpus:
        np.testing.assert_allclose(gold(clip).gold, alone.fuse(corpus[clip]).values, atol=1e-9)
    assert not np.allclose(gold("intro").gold, rf.fuse(corpus)["intro"].values)


def test_a_users_own_method_can_be_named(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    method = """
from dataclasses import dataclass
from raterfuse.fusion.method import PerClip, gold_of

@dataclass(frozen=True, kw_only=True)
class Highest(PerClip):
    def fuse(self, clip):
        return gold_of(clip, clip.values.max(axis=0))
"""
    put(Path("mine/highest_rating.py"), method)
    put(Path("mine/fusion/highest.yaml"), "_target_: highest_rating.Highest")
    assert fuse("--config-dir", "mine", "fusion=highest") == 0
    np.testing.assert_allclose(gold("intro").gold, ratings()["intro"].max(axis=0))


def test_camps_are_named_and_the_advice_fuses_one_of_them(capsys):
    rng = np.random.default_rng(0)
    signals = [wander(600, 4, rng) for _ in range(2)]
    traces = {f"r{i + 1}": signals[i >= 6] + 0.4 * wander(600, 2, rng) for i in range(11)}
    pd.DataFrame({"time": range(600), **traces}).to_csv("two.csv", index=False)
    assert fuse("--no-plots", path="two.csv") == 0
    camps = json.loads(Path("out/fuse.json").read_text())["camps"]
    assert [set(camp) for camp in camps] == [set(list(traces)[:6]), set(list(traces)[6:])]
    second = re.findall(r"data\.raters=\[.*?\]", capsys.readouterr().err)[1]
    assert fuse("--no-plots", second, "fusion.anchor=0", path="two.csv") == 0
    assert np.corrcoef(gold("two").gold, signals[1])[0, 1] > 0.95
