"""The habits of someone who knows Hydra, each through the command line."""

import shlex
import subprocess
from pathlib import Path

import pytest
import yaml

from raterfuse.app.cli import main
from tests.support.sweeps import RATERFUSE, jobs, logged, run, scores, write_files

DIARY = "+hydra.callbacks.diary._target_=plugin.Diary"
OPTUNA = [
    "-m",
    "hydra/sweeper=optuna",
    "hydra.sweeper.n_trials=3",
    "hydra.sweeper.sampler.seed=0",
    "launcher=serial",
]


@pytest.fixture
def printed(capsys, tmp_path, monkeypatch):
    """What a command prints, in a folder that it must leave empty."""
    monkeypatch.chdir(tmp_path)

    def output(line):
        before = set(tmp_path.iterdir())
        assert main(["run", *shlex.split(line)]) == 0
        assert set(tmp_path.iterdir()) == before
        return capsys.readouterr().out

    return output


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("--help", "fusion: consensus, dba, em"),
        ("--hydra-help", "--config-name"),
        ("--info defaults fusion=mean", "fusion/mean"),
        ("--info plugins", "PlannedSweeper"),
        ("--cfg hydra launcher=slurm hydra.launcher.partition=cpu", "partition: cpu"),
        ("--cfg all fusion.smooth_after_s=3", "smooth_after_s: 3"),
        ("evaluation=lstm --cfg job", "model: ${model}"),
        ("evaluation=lstm model.hidden=8 --cfg job --resolve -p evaluation.lstm.model", "hidden: 8"),
        ("-c job -p fusion.max_iter +fusion.max_iter=3", "\n3\n"),
        ("+window=3 'fusion.w_d=${window}' --cfg job --resolve", "w_d: 3"),
        ("-m +hydra.sweeper.params.fusion.w_d=1,2 -c job -p fusion.w_d", "1.0\n---\n2.0"),
        ("'+trainer.default_root_dir=${hydra:runtime.output_dir}' -c job --resolve", "/multirun/hydra/"),
        ("+experiment=affectrank --cfg job", "experiment: affectrank"),
    ],
)
def test_hydras_flags_print_and_run_nothing(printed, line, expected):
    assert expected in printed(line)


def test_cfg_job_shows_every_setting_of_every_run(printed):
    runs = list(
        yaml.safe_load_all(printed("fusion=glob(*,exclude=[c*,d*,f*,l*,o*,r*,s*,t*]) -m seed=3 --cfg job"))
    )
    assert [config["choices"]["fusion"] for config in runs] == ["em", "ewe", "mean"]
    assert all(config["fusion"]["smooth_after_s"] == 0 and config["seed"] == 3 for config in runs)


def test_a_tilde_deletes(printed):
    deleted = "~evaluation.lstm.seeds ~evaluation.truth ~callbacks.checkpoint"
    config = yaml.safe_load(printed(f"experiment=demo fusion=mean features=auto {deleted} --cfg job"))
    assert (list(config["evaluation"]), list(config["callbacks"])) == (["lstm"], ["early_stopping"])
    assert config["evaluation"]["lstm"]["seeds"] == 20


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("raterfuse ru", ["run"]),
        ("raterfuse run fusion=e", ["fusion=em", "fusion=ewe"]),
        ("raterfuse run -m fusion=em fusion.w_", ["fusion.w_a=", "fusion.w_d="]),
        ("raterfuse run --config-dir own fusion=me", ["fusion=mean", "fusion=median"]),
        ("raterfuse fuse ra", []),
    ],
)
def test_tab_completes(project, monkeypatch, capsys, line, words):
    monkeypatch.setenv("COMP_LINE", line)
    assert main(["-sc", "query=bash"]) == 0
    assert capsys.readouterr().out.split() == words


def test_the_completion_script_works_in_bash(tmp_path):
    script = f"""raterfuse() {{ {shlex.join(RATERFUSE)} "$@"; }}
        eval "$(raterfuse run -sc install=bash)"; complete -p raterfuse"""
    assert "-F hydra_bash_completion raterfuse" in subprocess.check_output(["bash", "-c", script], text=True)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fusion=emm", "Did you mean 'em'"),
        ("fusion=null", "no fusion choice 'null'"),
        ("fuson=mean", "Did you mean 'fusion'"),
        ("fusion.wd=3", "Did you mean 'fusion.w_d'"),
        ("+typo=1", "no setting 'typo'"),
        ("hydra.sweep.typo=1", "hydra.sweep.typo"),
        ("--config-name nothing", "nothing"),
        ("experiment=search launcher=serial fusion.w_d=4", "write -m 'fusion.w_d=choice(4)'"),
        ("--resolve", "goes with --cfg"),
        ("-m hydra/sweeper=optuna launcher=serial fusion.w_d=1,2", "may not choose by evaluation=truth"),
        ("-m hydra/sweeper=optuna launcher=serial evaluation=ridge protocol=paper", "are the test clips"),
    ],
)
def test_a_mistake_gets_one_line(project, capsys, line, message):
    assert run(*line.split()) == 2
    *others, error = capsys.readouterr().err.splitlines()
    assert message in error
    assert not others or "launcher" in line  # Optuna logs that it has made a study


def test_callbacks_see_a_single_run(project):
    assert run("fusion=median", "fusion.fault=raise", DIARY) == 1
    assert Path("diary").read_text().splitlines() == ["run", "job Median None FAILED"]


def test_a_config_of_ones_own_can_hold_sweeper_params_and_callbacks_see_each_jobs_config(project):
    own = "defaults: [config, _self_]\nhydra: {sweeper: {params: {fusion.w_d: '1,2', fusion.w_a: '0,1'}}}"
    write_files("own", {"study.yaml": own})
    assert run("--config-name", "study", "-m", "fusion.w_a=0", DIARY) == 0
    assert sorted(scores(logged())) == ["em w_d=1 w_a=0", "em w_d=2 w_a=0", "mean"]
    ended = ["job Mean None COMPLETED", "job EM 1 COMPLETED", "job EM 2 COMPLETED"]
    assert Path("diary").read_text().splitlines() == ["multirun", *ended, "end"]
    (overrides,) = Path("multirun/hydra").glob("*/2/.hydra/overrides.yaml")
    assert "++fusion.w_d=2" in yaml.safe_load(overrides.read_text())


def test_printed_and_stored_configs_can_be_run_again(project, capsys):
    assert run("fusion=ewe", "--cfg", "job") == 0
    write_files("own", {"printed.yaml": capsys.readouterr().out})
    assert main(["run", "-cd", "own", "--config-name", "printed"]) == 0
    (folder,) = jobs()
    assert main(["run", "-cd", "own", "--config-path", str(folder), "--config-name", "config"]) == 0
    assert jobs() == [folder]
    assert list(scores(logged())) == ["ewe"]


def test_results_follow_hydras_run_dir_and_paths_survive_its_chdir(project):
    assert run("fusion=mean", "hydra.run.dir=out (1)", "hydra.job.chdir=true") == 0
    assert Path("out (1)/.hydra/config.yaml").exists()
    assert len(list(Path("out (1)").glob("mine/mean-*/gold"))) == len(logged()) == 1


def test_hydras_basic_sweeper_runs_just_what_it_is_given(project):
    assert run("-m", "hydra/sweeper=basic", "launcher=serial", "fusion=ewe,median") == 0
    assert sorted(scores(logged())) == ["ewe", "median"]


@pytest.mark.parametrize(
    ("direction", "sign"),
    [([], 1), pytest.param(["hydra.sweeper.direction=minimize"], -1, marks=pytest.mark.long)],
)
def test_optuna_finds_the_best_validation_score_whichever_way_it_runs(project, direction, sign):
    pytest.importorskip("optuna")
    assert (
        run(*OPTUNA, *direction, "evaluation=ridge", "fusion.w_d=interval(0,6)", "fusion.w_a=range(0,3)") == 0
    )
    best = max(logged(), key=lambda run: run.data.metrics["ridge/validation_ccc"])
    (file,) = Path("multirun/hydra").glob("*/optimization_results.yaml")
    found = yaml.safe_load(file.read_text())
    assert len(logged()) == 3
    assert found["best_value"] == sign * best.data.metrics["ridge/validation_ccc"]
    assert found["best_params"]["fusion.w_d"] == float(best.data.params["fusion.w_d"])
