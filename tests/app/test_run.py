import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from raterfuse.app.cli import main
from raterfuse.app.tracking.logged_runs import RunLog
from raterfuse.app.tracking.store import Tracking
from tests.support.sweeps import MINE, RATERFUSE, dashboard, jobs, logged, run, scores, write_files

TOY = """
from dataclasses import dataclass
from raterfuse.evaluation.trial import Evaluation, Outcome

@dataclass(frozen=True, kw_only=True)
class Toy(Evaluation):
    headline, chosen_by = "test", "validation"
    seeds: int = 2

    def evaluate(self, trial):
        w_d = getattr(trial.method, "w_d", 0)
        return Outcome(metrics={"validation": 0 - abs(w_d - 3), "test": w_d})
"""
TOY_EVALUATION = {"evaluation/toy.yaml": "toy: {_target_: toy.Toy}", "toy.py": TOY}


def test_a_sweep_logs_each_cell_and_the_mean_with_the_same_content_as_its_folder(project, capsys):
    assert run("-m", "fusion=em,median", "fusion.w_d=2,4") == 0
    runs = {run.data.tags["name"]: run for run in logged()}
    assert sorted(runs) == ["em w_d=2 w_a=2", "em w_d=4 w_a=2", "mean", "median"]
    own, (folder,) = runs["em w_d=4 w_a=2"], jobs("em_w_d=4*")
    assert own.data.params["fusion"] == "em"
    assert own.data.params["fusion.w_d"] == "4.0"
    assert own.data.metrics.items() >= json.loads((folder / "metrics.json").read_text()).items()
    artifacts = {item.path for item in RunLog(Tracking()).client.list_artifacts(own.info.run_id)}
    assert (
        artifacts
        == {file.name for file in folder.iterdir()}
        >= {"gold", "plots", "config.yaml", "raters.json"}
    )

    tables = [np.loadtxt(file) for file in sorted(Path("clips").iterdir())]
    expected = np.mean([np.corrcoef(table[0], table[1:].mean(axis=0))[0, 1] for table in tables])
    assert runs["mean"].data.metrics["truth/r"] == pytest.approx(expected)
    rows = [line for line in capsys.readouterr().out.splitlines() if line[:2].strip().isdigit()]
    ranking = sorted(runs, key=lambda name: -runs[name].data.metrics["truth/r"])
    assert all(name in row for name, row in zip(ranking, rows, strict=True))


def test_the_same_command_again_reads_computes_and_logs_nothing(project):
    run("-m", "fusion=ewe")
    before = {job: (job / "metrics.json").stat().st_mtime_ns for job in jobs()}
    assert run("-m", "fusion=ewe") == 0
    assert {job: (job / "metrics.json").stat().st_mtime_ns for job in jobs()} == before
    assert len(logged()) == 2
    assert Path("reads").read_text() == "."


def test_changed_data_give_a_new_result_even_with_the_old_size_and_date(project):
    run("fusion=mean")
    file = Path("clips/clip01.txt")
    state, table = file.stat(), np.loadtxt(file)
    np.savetxt(file, np.vstack([table[0], table[1:, ::-1]]))
    os.utime(file, ns=(state.st_atime_ns, state.st_mtime_ns))
    run("fusion=mean")
    assert file.stat().st_size == state.st_size
    assert len({run.data.metrics["truth/r"] for run in logged()}) == 2


def test_an_edit_to_code_that_a_users_method_imports_is_not_served_from_the_cache(project):
    source = Path("own/plugin.py")
    source.write_text(source.read_text().replace("np.median", "middle") + "from lab.stats import middle\n")
    Path("own/lab").mkdir()
    for statistic in ("median", "max"):
        Path("own/lab/stats.py").write_text(f"from numpy import {statistic} as middle")
        subprocess.run([*RATERFUSE, *MINE, "fusion=median"], check=True)
    assert len({run.data.metrics["truth/r"] for run in logged()}) == 2


def test_the_test_clips_do_not_change_the_fitted_raters(project):
    run("fusion=em", "split=holdout")
    parts = pd.read_csv(jobs()[0] / "tables/fusion/split.csv")
    for clip in parts.query("part == 'test'")["clip"]:
        np.savetxt(f"clips/{clip}.txt", np.loadtxt(f"clips/{clip}.txt")[:, ::-1])
    run("fusion=em", "split=holdout")
    first, second = jobs()
    assert (first / "raters.json").read_text() == (second / "raters.json").read_text()
    assert (first / "metrics.json").read_text() != (second / "metrics.json").read_text()


@pytest.mark.parametrize(
    ("launcher", "fault"),
    [("serial", "raise"), ("serial", "exit"), pytest.param("joblib", "die", marks=pytest.mark.long)],
)
def test_a_failing_cell_is_named_and_stops_no_other(project, capsys, launcher, fault):
    workers = ["hydra.launcher.n_jobs=2"] if launcher == "joblib" else []
    assert run("-m", "fusion=median,ewe", f"fusion.fault={fault},none", f"launcher={launcher}", *workers) == 1
    assert f"median fault={fault} failed" in capsys.readouterr().err.splitlines()[-1]
    assert sorted(scores(logged())) == ["ewe", "mean", "median"]


def test_a_job_that_slurm_loses_fails_alone_while_the_others_are_still_queued(project, monkeypatch, capsys):
    for name in ("sbatch", "sacct", "srun"):
        script = Path(__file__).parents[1] / "support/sweeps_slurm.py"
        Path(name).write_text(f'#!/bin/sh\nexec "{sys.executable}" "{script}" {name} "$@"')
        Path(name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{project}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr("submitit.Job._results_timeout_s", 0)
    assert run("-m", "fusion=ewe", "launcher=slurm", "output_dir=../runs") == 1
    assert capsys.readouterr().err.splitlines()[-1].startswith("raterfuse run: mean failed: ")
    assert list(scores(logged())) == ["ewe"]


def test_a_setting_without_an_effect_is_pointed_out(project, capsys):
    assert run("fusion=mean", "split.seed=3", "model.hidden=8") == 0
    idle = [line.split()[0] for line in capsys.readouterr().err.splitlines() if "has no effect" in line]
    assert idle == ["split.seed", "model.hidden"]


def test_a_bad_value_in_the_last_cell_stops_the_sweep_before_the_first(project, capsys):
    assert run("-m", "fusion=em", "fusion.w_d=1,2,-3") == 2
    assert len(capsys.readouterr().err.splitlines()) == 1
    assert not Path("multirun").exists()


@pytest.mark.long
def test_four_sweeps_started_together_on_a_fresh_folder_log_each_cell_once(project):
    Path("mlflow.db").unlink()
    sweeps = [subprocess.Popen([*RATERFUSE, *MINE, "-m", "fusion=ewe"]) for _ in range(4)]
    assert [sweep.wait() for sweep in sweeps] == [0] * 4
    assert sorted(run.data.tags["name"] for run in logged()) == ["ewe", "mean"]


@pytest.mark.long
def test_every_launcher_gives_the_same_numbers_and_a_server_serves_report_and_rerun(project):
    with dashboard() as (server, _, _):
        results = []
        for launcher, uri in {"serial": "mlflow.db", "joblib": "mlflow.db", "submitit_local": server}.items():
            own = [f"output_dir={launcher}", f"cache_dir={launcher}/cache", f"tracking.experiment={launcher}"]
            assert (
                run("-m", "evaluation=[truth,ridge]", f"launcher={launcher}", f"tracking.uri={uri}", *own)
                == 0
            )
            client = Tracking(uri=uri).connect()
            runs = client.search_runs([client.get_experiment_by_name(launcher).experiment_id])
            results.append(scores(runs))
        assert len(results[0]) == 2
        assert results[0] == results[1] == results[2]
        assert main(["report", "submitit_local", "--store", server]) == 0
        assert main(["rerun", runs[0].info.run_id, "--store", server]) == 0


@pytest.mark.parametrize("damage", [Path.unlink, lambda file: file.write_text("")])
def test_a_finished_run_with_a_lost_file_is_made_again(project, damage):
    run("fusion=mean")
    files = [jobs()[0] / "gold/clip01.csv", next(Path("mlartifacts").rglob("clip02.csv"))]
    before = [file.read_bytes() for file in files]
    for file in files:
        damage(file)
    assert run("fusion=mean") == 0
    assert [file.read_bytes() for file in files] == before
    assert len(logged()) == 1


def test_another_version_of_a_library_gives_a_new_run(project, monkeypatch):
    run("fusion=mean")
    monkeypatch.setattr("raterfuse.app.sweep.cell.software_version", lambda: "another")
    run("fusion=mean")
    assert len(jobs()) == 2


def test_the_table_ranks_by_validation_and_shows_the_test_score_too(project, capsys):
    write_files("own", TOY_EVALUATION)
    assert run("-m", "fusion=em", "fusion.w_d=3,5", "evaluation=toy") == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines() if line[:2].strip().isdigit()]
    assert rows == [
        ["1", "em", "w_d=3", "w_a=2", "0.0000", "3.0000", "+3.0000"],
        ["2", "em", "w_d=5", "w_a=2", "-2.0000", "5.0000", "+5.0000"],
        ["3", "mean", "-3.0000", "0.0000"],
    ]


def test_the_shift_is_printed_and_stored(project, capsys):
    assert run("fusion=consensus", "fusion.anchor=2") == 0
    assert "Moved 2 s earlier" in capsys.readouterr().out
    (shift,) = json.loads((jobs()[0] / "run.json").read_text())["shifts"]
    assert (shift["seconds"], shift["source"]) == (2, "given")


def test_fuse_and_run_take_one_grammar_and_fit_alike_on_a_declared_split(project):
    Path("study/ratings").mkdir(parents=True)
    for file in Path("clips").iterdir():
        table = pd.DataFrame(np.loadtxt(file)[1:].T, columns=["007", "1.10", "Zoë", "d"])
        table.rename_axis("time").to_csv(f"study/ratings/{file.stem}.csv")
    parts = "".join(f"clip0{number},{'test' if number > 6 else 'train'}\n" for number in range(1, 9))
    write_files("study", {"clips.csv": f"clip,split\n{parts}"})
    same = ["fusion=em", "fusion.tol=1e-3", "data.scale=1,5", "data.raters=007,1.10,Zoë"]
    assert main(["run", "data=files", "data.root=study", "evaluation=held_out", *same]) == 0
    assert main(["fuse", "study", "--out", "fused", "--no-plots", *same]) == 0
    assert (jobs()[0] / "gold/clip01.csv").read_text() == Path("fused/gold/clip01.csv").read_text()
    assert list(pd.read_csv(jobs()[0] / "tables/fusion/split.csv").query("part == 'test'")["clip"]) == [
        "clip07",
        "clip08",
    ]


def test_a_race_gives_every_seed_only_to_the_best_on_validation_and_to_the_mean(project, capsys):
    write_files("own", TOY_EVALUATION)
    sweep = ["fusion=em", "fusion.w_d=1,2,3,4", "evaluation=toy", "finalists.count=1", "launcher=serial"]
    assert run("-m", *sweep) == 0
    assert sorted(name.removeprefix("em w_d=").replace(" w_a=2", "") for name in scores(logged())) == [
        *("1 (1 seed)", "2 (1 seed)", "3 (1 seed)", "3 (finalist)", "4 (1 seed)"),
        *("mean (1 seed)", "mean (finalist)"),
    ]
    rows = [line for line in capsys.readouterr().out.splitlines() if line[:2].strip().isdigit()]
    assert ["finalist" in row for row in rows] == [True, True, False, False, False]
