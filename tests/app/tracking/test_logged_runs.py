import json
import nturl2path
import os
import shutil
import subprocess
import time
from pathlib import Path, PureWindowsPath

import pandas as pd
import pytest

from raterfuse import predict
from raterfuse.app.cli import main
from raterfuse.app.tracking.store import OFFLINE, Tracking, file_uri, sqlite_address
from tests.support.sweeps import jobs, logged, run


def experiment_of(run):
    return Tracking().connect().get_experiment(run.info.experiment_id)


def test_a_run_holds_its_command_commit_data_duration_name_and_tags(project, monkeypatch):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for arguments in (["init", "-q"], ["add", "own"], ["commit", "-qm", "first"]):
        subprocess.run([*git, *arguments], check=True)
    monkeypatch.setattr("raterfuse.app.sweep.job.write_trained", lambda *_: time.sleep(0.7))
    assert run("fusion=mean", "tracking.run_name=first try", "+tracking.tags.lab=007") == 0
    (own,) = logged()
    tags, (used,) = own.data.tags, own.inputs.dataset_inputs
    assert (own.info.run_name, tags["lab"]) == ("first try", "007")
    assert tags["command"].startswith(
        "raterfuse run --config-dir own data=mine fusion=mean 'tracking.run_name"
    )
    assert (
        tags["mlflow.source.git.commit"]
        == subprocess.check_output(["git", "rev-parse", "HEAD"], text=True)[:40]
    )
    assert (used.dataset.name, json.loads(used.dataset.source)) == ("mine", {"uri": str(project / "clips")})
    assert own.info.end_time - own.info.start_time >= 700

    assert run("fusion=mean", "tracking.run_name=kept", "tracking.tags.paper=true") == 0
    (same,) = logged()
    assert (same.info.run_name, same.data.tags["paper"]) == ("kept", "true")
    assert same.info.end_time == own.info.end_time


def test_mlflow_loads_a_runs_model(project, monkeypatch):
    import mlflow.pyfunc

    monkeypatch.setenv("MLFLOW_TRACKING_URI", Tracking().address)
    assert run("fusion=mean", "evaluation=ridge") == 0
    channels = json.loads((jobs()[0] / "model/model.json").read_text())["folds"][0]["channels"]
    pd.DataFrame({"time": range(20)} | dict.fromkeys(channels, range(20))).to_csv("new.csv", index=False)
    model = mlflow.pyfunc.load_model(f"runs:/{logged()[0].info.run_id}/model")
    pd.testing.assert_frame_equal(model.predict(["new.csv"]), predict(jobs()[0], "new.csv"))


def test_runs_on_other_data_are_ranked_apart_and_other_settings_are_named(project):
    shutil.copytree("clips", "fewer", ignore=shutil.ignore_patterns("clip01.txt"))
    for more in ([], ["seed=1"], ["data.root=fewer"]):
        run("fusion=mean", *more)
    Path("clips/clip02.txt").unlink()
    run("fusion=mean")
    runs = logged()[::-1]
    hashed = runs[3].data.tags["data_hash"][:8]
    names = ["mine", "mine", "mine [data.root=fewer]", f"mine [data {hashed}]"]
    assert [experiment_of(run).name for run in runs] == names
    score = f"{runs[0].data.metrics['truth/r']:.3f}"
    assert [run.info.run_name for run in runs[:2]] == [
        f"{score} mean (truth/r)",
        f"{score} mean [seed=1] (truth/r)",
    ]


def test_an_experiment_that_the_user_named_takes_any_data_and_marks_them(project):
    run("fusion=mean", "tracking.experiment=thesis")
    Path("clips/clip02.txt").unlink()
    run("fusion=mean", "tracking.experiment=thesis")
    second, first = logged()
    assert first.info.experiment_id == second.info.experiment_id
    assert f"[data {second.data.tags['data_hash'][:8]}]" in second.info.run_name


def test_a_password_in_the_command_is_not_stored():
    from raterfuse.app.sweep.origin import Origin

    assert "secret" not in Origin.here(["run", "tracking.uri=postgresql://ann:secret@localhost/runs"]).command


@pytest.mark.parametrize("folder", [r"C:\Users\Zoë B\50% #2", r"\\server\share\my runs"])
def test_windows_paths_come_back_from_mlflow_and_sqlalchemy_as_they_were(folder, monkeypatch, empty_store):
    from mlflow.utils import file_utils, uri
    from sqlalchemy import make_url

    path = PureWindowsPath(folder)
    assert PureWindowsPath(make_url(sqlite_address(path / "mlflow.db")).database) == path / "mlflow.db"
    assert uri.is_local_uri(file_uri(path))
    monkeypatch.setattr(file_utils, "is_windows", lambda: True)
    monkeypatch.setattr("urllib.request.url2pathname", nturl2path.url2pathname)
    artifacts = uri.append_to_uri_path(file_uri(path), "run", "artifacts")
    assert PureWindowsPath(file_utils.local_file_uri_to_path(artifacts)) == path / "run/artifacts"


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
        ("run.json", '{"format": 3}', "has format 3, and this raterfuse reads up to 2. Upgrade"),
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
