"""Lightning's habits and `raterfuse predict`, through the command line."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from raterfuse.app.cli import main
from raterfuse.app.tracking.store import Tracking
from raterfuse.prediction.model import Model
from raterfuse.simulation.raters import simulate
from raterfuse.simulation.voice import Voice, speak, write_wav
from tests.support import own_networks

MANUAL = Path(__file__).parents[2] / "docs/prediction.md"
RUN = "run data=files data.root=study fusion=mean evaluation=lstm evaluation.lstm.seeds=1 model.max_epochs=3"
RIDGE = "run data=files data.root=study fusion=mean evaluation=ridge"


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """Five rated recordings, one that was left out, a folder of networks, and an empty store."""
    folder = tmp_path_factory.mktemp("prepared")
    for name in ("study/ratings", "study/audio", "mine/model"):
        (folder / name).mkdir(parents=True)
    (corpus, truth), rng = simulate(5, 8), np.random.default_rng(0)
    for name, clip in corpus.items():
        table = pd.DataFrame(clip.values.T, pd.Index(clip.times, name="time"), clip.raters)
        table.to_csv(folder / "study/ratings" / f"{name}.csv")
        write_wav(folder / "study/audio" / f"{name}.wav", speak(truth[name], 1.0, Voice(), rng))
    write_wav(folder / "new talk.wav", speak(np.linspace(1, 5, 6), 1.0, Voice(), rng))
    shutil.copy(own_networks.__file__, folder / "mine/networks.py")
    Tracking(uri=str(folder / "mlflow.db")).connect()
    return folder


@pytest.fixture
def raterfuse(prepared, tmp_path, monkeypatch, capsys):
    """Runs a command line in a user's folder, checks its exit status, and gives what it printed."""
    shutil.copytree(prepared, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def call(line, status=0):
        cache = [f"cache_dir={prepared.with_name('cache')}"] if line.startswith("run") else []
        found, printed = main([*shlex.split(line), *cache]), "".join(capsys.readouterr())
        assert found == status, printed
        return printed

    yield call
    for module in ("gru", "networks"):
        sys.modules.pop(module, None)


def only_run():
    (record,) = Path("multirun").glob("*/*/run.json")
    return record.parent


def test_a_run_keeps_its_model_and_predict_applies_it_by_folder_or_id(raterfuse):
    raterfuse(f"{RUN} model.hidden=8 data.scale=[1,5]")
    (tested,) = (only_run() / "predictions").iterdir()
    client = Tracking().connect()
    (logged,) = client.search_runs([experiment.experiment_id for experiment in client.search_experiments()])
    raterfuse(f"predict {only_run()} study/audio 'new talk.wav' --out a")
    shutil.rmtree("multirun")
    assert "on the rating scale 1 to 5" in raterfuse(f"predict {logged.info.run_id} 'new talk.wav' --out b")
    new = pd.read_csv("a/new talk.csv")
    assert list(new) == ["time", "prediction"] and new["time"].tolist() == [0, 1, 2, 3, 4, 5]
    assert new["prediction"].between(1, 5).all() and new.equals(pd.read_csv("b/new talk.csv"))
    in_the_run = pd.read_csv(next(Path("mlartifacts").rglob(f"predictions/{tested.name}")))
    np.testing.assert_allclose(pd.read_csv(f"a/{tested.name}"), in_the_run, atol=1e-6)


def test_predict_replaces_its_own_files_and_no_others(raterfuse):
    raterfuse(RIDGE)
    before = {file: file.read_bytes() for file in Path("study/ratings").iterdir()}
    assert "is no prediction" in raterfuse(f"predict {only_run()} study/audio --out study/ratings", 2)
    assert before == {file: file.read_bytes() for file in Path("study/ratings").iterdir()}
    for _ in range(2):
        raterfuse(f"predict {only_run()} 'new talk.wav' --out a")
    Path("broken.wav").write_text("no sound")
    assert "broken.wav is damaged" in raterfuse(f"predict {only_run()} broken.wav --out b", 2)
    assert not Path("b").exists()


def test_the_manuals_gru_trains_and_predicts_only_when_its_folder_is_named(raterfuse):
    Path("mine/gru.py").write_text(
        re.search(r"```python\n(# mine/gru.py.*?)```", MANUAL.read_text(), re.S)[1]
    )
    Path("mine/model/gru.yaml").write_text("_target_: gru.GRU\nhidden: 32\n")
    raterfuse(f"{RUN} --config-dir mine model=gru model.hidden=4")
    (fold,) = json.loads((only_run() / "model/model.json").read_text())["folds"]
    assert fold["architecture"]["config"]["hidden"] == 4
    assert pd.read_csv(only_run() / "tables/lstm/fits.csv")["epochs"].tolist() == [3]
    del sys.modules["gru"]
    assert "--config-dir" in raterfuse(f"predict {only_run()} 'new talk.wav' --out a", 2)
    assert "gru" not in sys.modules
    raterfuse(f"predict {only_run()} 'new talk.wav' --out a --config-dir mine")
    assert len(pd.read_csv("a/new talk.csv")) == 6


def test_a_target_on_the_command_line_with_nested_targets_callbacks_and_trainer_settings(raterfuse):
    raterfuse(
        f"{RUN} --config-dir mine model._target_=networks.Validated +model.activation._target_=torch.nn.ReLU "
        "trainer=cpu trainer.max_epochs=4 +trainer.gradient_clip_val=1 ~callbacks.early_stopping "
        "callbacks.checkpoint.monitor=val_loss callbacks.checkpoint.mode=min "
        "+callbacks.checkpoint.dirpath=kept +callbacks.tally._target_=networks.Tally "
        "+callbacks.tally.path=tally "
        "+trainer.logger._target_=pytorch_lightning.loggers.CSVLogger +trainer.logger.save_dir=logs"
    )
    assert Path("tally").read_text() == "0 1 2 3 " and len(list(Path("kept").rglob("*.ckpt"))) == 1
    assert "val_loss" in next(Path("logs").rglob("metrics.csv")).read_text()
    assert len(json.loads((only_run() / "curves.json").read_text())["lstm/seed_00_val_loss"]) == 4


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("+trainer.max_epoch=3", "max_epoch"),
        ("model._target_=networks.GRU +model.hiden=3", "Did you mean 'model.hidden'"),
        ("+callbacks.stop._target_=networks.Stop", "cannot be imported"),
    ],
)
def test_a_mistake_gets_one_line_before_any_job(raterfuse, settings, message):
    assert message in raterfuse(f"{RUN} --config-dir mine {settings}", 2).splitlines()[-1]
    assert not list(Path().glob("multirun/study/*"))


def test_the_config_files_say_what_python_does_without_them(raterfuse):
    config = yaml.safe_load(raterfuse("run evaluation=lstm model.patience=3 --cfg job --resolve"))
    model = Model(patience=3)
    assert {
        key: value for key, value in config["trainer"].items() if value is not None
    } == model.trainer().node
    assert config["callbacks"] == {name: callback.node for name, callback in model.callbacks().items()}


def test_an_encoder_in_a_folder_trains_and_predicts(raterfuse):
    pytest.importorskip("transformers")
    from tests.support.encoders import save_encoder

    save_encoder("wav2vec2", Path("my-encoder"))
    raterfuse(f"{RIDGE} features=encoder features.name=my-encoder")
    assert json.loads((only_run() / "run.json").read_text())["features_name"] == "my-encoder"
    (tested,) = (only_run() / "predictions").iterdir()
    raterfuse(f"predict {only_run()} study/audio/{tested.stem}.wav --out a")
    np.testing.assert_allclose(pd.read_csv(f"a/{tested.name}"), pd.read_csv(tested), atol=1e-6)


@pytest.mark.parametrize("name", ["{0}_{1}", "talk-{0}-take-{1}", "{0}T{1}"])
def test_the_setting_that_the_question_about_speakers_prints_keeps_them_apart(raterfuse, name):
    Path("named").mkdir()
    for number, file in enumerate([*Path("study/ratings").iterdir()] * 2):
        shutil.copy(file, Path("named", name.format(f"S{number // 2}", number % 2) + ".csv"))
    line = "run data=files data.root=named fusion=mean evaluation=ridge features=time"
    setting = re.search(r"'data\.participant_pattern=.*?'", raterfuse(line, 2))[0]
    raterfuse(f"{line} {setting}")
    parts = pd.read_csv(only_run() / "tables/fusion/split.csv").groupby("participant")["part"]
    assert parts.nunique().to_dict() == {f"S{number}": 1 for number in range(5)}
