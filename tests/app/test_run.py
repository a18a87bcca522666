import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import pytest

from raterfuse.app.cli import main
from raterfuse.app.config.command_line import CONF
from raterfuse.app.tracking.logged_runs import RunLog
from raterfuse.app.tracking.store import OFFLINE, Tracking
from raterfuse.simulation.raters import simulate

RATERFUSE = [sys.executable, "-m", "raterfuse"]
MINE = ["run", "--config-dir", "own", "data=mine"]


@pytest.fixture(scope="module")
def empty_store(tmp_path_factory):
    file = tmp_path_factory.mktemp("store") / "mlflow.db"
    Tracking(uri=str(file)).connect()
    return file


@pytest.fixture
def project(tmp_path, monkeypatch, empty_store):
    """A user's folder with a name that URIs and Hydra both dislike."""
    folder = tmp_path / "étude (1), 50% #2"
    files = {
        "data/mine.yaml": "_target_: plugin.load\nroot: clips",
        "fusion/median.yaml": "_target_: plugin.Median",
        "plugin.py": Path(__file__).with_name("plugin.py").read_text(),
    }
    for name, text in files.items():
        (folder / "own" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "own" / name).write_text(text)
    (folder / "clips").mkdir()
    corpus, truth = simulate(8, 40)
    for name, clip in corpus.items():
        np.savetxt(folder / "clips" / f"{name}.txt", np.vstack([truth[name], clip.values]))
    shutil.copy(empty_store, folder)
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return folder


def run(*arguments):
    return main([*MINE, *arguments])


def logged(uri="mlflow.db"):
    run_log = RunLog(Tracking(uri=uri))
    return run_log.client.search_runs([experiment.experiment_id for experiment in run_log.experiments()])


def scores(runs):
    return {run.info.run_name: run.data.metrics for run in runs}


def jobs(pattern="*"):
    return sorted(file.parent for file in Path("multirun").glob(f"*/{pattern}/metrics.json"))


def test_a_sweep_logs_each_cell_and_the_mean_with_the_same_content_as_its_folder(project, capsys):
    assert run("-m", "fusion=em,median", "fusion.w_d=2,4") == 0
    runs = {run.info.run_name: run for run in logged()}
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


def test_an_edit_to_a_users_method_is_not_served_from_the_cache(project):
    source = Path("own/plugin.py")
    for statistic in ("np.median", "np.max"):
        source.write_text(source.read_text().replace("np.median", statistic))
        subprocess.run([*RATERFUSE, *MINE, "fusion=median"], check=True)
    assert len({run.data.metrics["truth/r"] for run in logged()}) == 2


def test_an_edit_to_a_package_that_a_users_method_imports_is_not_served_from_the_cache(project):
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


@pytest.mark.parametrize(("launcher", "fault"), [("serial", "raise"), ("serial", "exit"), ("joblib", "die")])
def test_a_failing_cell_is_named_and_stops_no_other(project, capsys, launcher, fault):
    workers = ["hydra.launcher.n_jobs=2"] if launcher == "joblib" else []
    assert run("-m", "fusion=median,ewe", f"fusion.fault={fault},none", f"launcher={launcher}", *workers) == 1
    assert f"median fault={fault} failed" in capsys.readouterr().err.splitlines()[-1]
    assert sorted(scores(logged())) == ["ewe", "mean", "median"]


def test_a_job_that_slurm_loses_fails_alone_while_the_others_are_still_queued(project, monkeypatch, capsys):
    for name in ("sbatch", "sacct", "srun"):
        script = Path(__file__).with_name("slurm.py")
        Path(name).write_text(f'#!/bin/sh\nexec "{sys.executable}" "{script}" {name} "$@"')
        Path(name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{project}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr("submitit.Job._results_timeout_s", 0)
    assert run("-m", "fusion=ewe", "launcher=slurm", "cache_dir=../cache") == 1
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


def test_a_sweep_cut_off_while_logging_ends_with_one_whole_run(project, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(type(Tracking().connect()), "log_artifacts", interrupt)
        assert run("fusion=mean") == 130
    assert [run.info.status for run in logged()] == ["RUNNING"]
    assert run("fusion=mean") == 0
    (only,) = logged()
    assert only.info.status == "FINISHED"
    assert len(Tracking().connect().get_metric_history(only.info.run_id, "truth/r")) == 1


def test_a_moved_project_still_has_its_runs(project, monkeypatch):
    run("fusion=mean")
    monkeypatch.chdir(project.rename(project.with_name("moved")))
    shutil.rmtree("multirun")
    assert main(["report"]) == 0
    assert "mine" in Path("report/report.html").read_text()


def test_runs_whose_files_were_deleted_are_left_out_until_their_sweep_runs_again(project, capsys):
    run("fusion=mean")
    shutil.rmtree("mlartifacts")
    run("fusion=ewe")
    assert main(["report"]) == 0
    assert "files are gone: 'mean'" in capsys.readouterr().err
    run("fusion=mean")
    assert main(["report"]) == 0
    assert "from 2 runs" in capsys.readouterr().out
    assert len(logged()) == 2


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("run.json", '{"format": 2}', "has format 2, and this raterfuse reads up to 1. Upgrade"),
        ("run.json", "", "run.json is damaged"),
        ("metrics.json", "[1]", "metrics.json is damaged"),
        ("config.yaml", "a: [", "config.yaml is damaged"),
    ],
)
def test_a_run_that_cannot_be_read_gets_one_line(project, capsys, name, text, message):
    run("fusion=mean")
    next(Path("mlartifacts").rglob(name)).write_text(text)
    capsys.readouterr()
    assert main(["report"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_the_second_round_takes_the_best_on_validation_and_the_baselines(project):
    rule = "finalists={count: 1, by: ridge/validation_ccc, then: 'evaluation=[truth,ridge]'}"
    assert run("-m", "fusion=em", "fusion.w_d=0,3,6", "evaluation=ridge", rule) == 0
    found = scores(logged())
    screened = [name for name in found if name.startswith("em") and "truth/r" not in found[name]]
    best = max(screened, key=lambda name: found[name]["ridge/validation_ccc"])
    assert {name for name in found if "truth/r" in found[name]} == {f"{best} (finalist)", "mean (finalist)"}


def test_four_sweeps_started_together_on_a_fresh_folder_log_each_cell_once(project):
    Path("mlflow.db").unlink()
    sweeps = [subprocess.Popen([*RATERFUSE, *MINE, "-m", "fusion=ewe"]) for _ in range(4)]
    assert [sweep.wait() for sweep in sweeps] == [0] * 4
    assert sorted(run.info.run_name for run in logged()) == ["ewe", "mean"]


@pytest.fixture
def server(project):
    """`raterfuse ui`, which is a real MLflow server on loopback."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    process = subprocess.Popen([*RATERFUSE, "ui", "--port", str(port)], start_new_session=True)
    try:
        while process.poll() is None:
            try:
                httpx.get(f"http://127.0.0.1:{port}/health", timeout=60, trust_env=False).raise_for_status()
                break
            except httpx.TransportError:
                time.sleep(0.3)
        yield f"http://127.0.0.1:{port}"
    finally:
        os.killpg(process.pid, 9)
        process.wait()


def test_every_launcher_gives_the_same_numbers_and_a_server_serves_the_report(server):
    results = []
    for launcher, uri in {"serial": "mlflow.db", "joblib": "mlflow.db", "submitit_local": server}.items():
        own = [f"output_dir={launcher}", f"cache_dir={launcher}/cache", f"tracking.experiment={launcher}"]
        assert run("-m", "evaluation=[truth,ridge]", f"launcher={launcher}", f"tracking.uri={uri}", *own) == 0
        client = Tracking(uri=uri).connect()
        results.append(scores(client.search_runs([client.get_experiment_by_name(launcher).experiment_id])))
    assert len(results[0]) == 2
    assert results[0] == results[1] == results[2]
    assert main(["report", "submitit_local", "--store", server]) == 0


def test_mlflow_is_told_not_to_phone_home(project, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "false")
    Tracking().connect()
    assert os.environ.items() >= OFFLINE.items()


@pytest.mark.parametrize("command", ["ui", "report"])
def test_a_folder_without_runs_gets_one_line_and_no_store(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main([command]) == 2
    assert "raterfuse run" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("preset", sorted(file.stem for file in (CONF / "experiment").iterdir()))
def test_every_preset_composes(preset, capsys):
    assert main(["run", f"experiment={preset}", "--cfg", "job"]) == 0
    assert f"experiment: {preset}" in capsys.readouterr().out
