"""Every preset, scaled down, through the command line."""

import json
from pathlib import Path

import pytest

from raterfuse.app.cli import main
from raterfuse.app.config.command_line import CONF
from tests.support.sweeps import logged

PRESETS = sorted(file.stem for file in (CONF / "experiment").iterdir())
DEMO = "data.participants=5 data.clips_each=1 data.duration_s=20"
BRIEF = "model.max_epochs=1 model.hidden=4 model.layers=1"
LSTM = f"{BRIEF} evaluation.lstm.seeds=2"
ONE_EM = "fusion.w_d=4 fusion.w_a=1 fusion.initialization=mean"
VERBIO = "data=verbio_simulated data.participants=8 data.sessions=1 data.duration_s=20"
# The overrides of each preset, and how many runs it then logs.
SMALL = {
    "affectrank": (DEMO, 1),
    "baselines": (f"{DEMO} {LSTM}", 6),
    "controls": (f"{DEMO} {LSTM}", 4),
    "corpus": (DEMO, 1),
    "crowd": (f"{DEMO} {BRIEF} evaluation.crowd.seeds=1", 1),
    "demo": (f"{DEMO} {LSTM}", 6),
    "green": ("data.task=A data.rate_hz=0.25", 13),
    "grid": (f"{DEMO} {LSTM} {ONE_EM}", 7),
    "paper": (f"{VERBIO} {LSTM} evaluation.crowd.seeds=1 {ONE_EM}", 13),
    "screen": (f"{DEMO} {LSTM} {ONE_EM} finalists.count=1 baselines=[mean]", None),
    "search": (f"{DEMO} hydra.sweeper.n_trials=2", 2),
}


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_composes(preset, capsys):
    if preset == "search":
        pytest.importorskip("optuna")
    assert main(["run", f"experiment={preset}", "--cfg", "job"]) == 0
    assert f"experiment: {preset}" in capsys.readouterr().out


@pytest.mark.long
@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_runs_and_reports(preset, project, cache, request):
    line, count = SMALL[preset]
    overrides = [*line.split(), f"cache_dir={cache}", "launcher=serial"]
    if preset == "green":
        overrides.append(f"data.root={request.getfixturevalue('real_data') / 'green'}")
    assert main(["run", f"experiment={preset}", *overrides]) == 0
    runs = logged()
    assert {run.info.status for run in runs} == {"FINISHED"}
    assert len(runs) == count if count else any("(finalist)" in run.info.run_name for run in runs)
    assert all(json.loads(file.read_text()) for file in Path("multirun").glob("*/*/metrics.json"))
    assert main(["report"]) == 0
