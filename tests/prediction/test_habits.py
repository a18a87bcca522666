"""What someone who knows Lightning does. tests/app/test_predict.py does the same through the command line."""

import signal
from dataclasses import replace

import numpy as np
import pytest
import torch

from raterfuse.errors import InputError
from raterfuse.prediction.blueprint import Blueprint
from raterfuse.prediction.lstm import LSTM
from raterfuse.prediction.model import Model

QUICK = Model(hidden=8, layers=1, learning_rate=0.02, max_epochs=3, batch_size=4)


def own(name, /, **settings):
    return Blueprint({"_target_": f"tests.support.own_networks.{name}", **settings})


def callback(name, **settings):
    return Blueprint({"_target_": f"pytorch_lightning.callbacks.{name}", **settings})


def lstm(model=QUICK, trainer=(), seeds=1, **callbacks):
    usual = LSTM(model=model).setup
    chosen = {name: item for name, item in {**usual.callbacks, **callbacks}.items() if item}
    return LSTM(
        model=model, trainer=Blueprint(usual.trainer.node | dict(trainer)), callbacks=chosen, seeds=seeds
    )


@pytest.mark.parametrize("name", ["GRU", "Bare", "Validated"])
def test_any_lightning_module_learns_and_repeats(name, trial):
    evaluation = lstm(own(name, max_epochs=10, batch_size=4))
    evaluation.check(trial.dataset)
    outcome = evaluation.evaluate(trial)
    assert outcome.metrics["ccc_mean"] > 0.55
    assert outcome.metrics["validation_ccc"] == pytest.approx(
        max(outcome.curves["seed_00_validation_ccc"]), 1e-4
    )
    torch.manual_seed(5)
    assert evaluation.evaluate(trial).curves == outcome.curves


def test_what_a_module_logs_becomes_a_curve_and_can_choose_the_epoch(trial):
    outcome = lstm(
        own("Validated", max_epochs=50, batch_size=4),
        early_stopping=callback("EarlyStopping", monitor="val_loss", patience=2),
        checkpoint=callback("ModelCheckpoint", monitor="val_loss"),
        rates=callback("LearningRateMonitor"),
    ).evaluate(trial)
    (fit,), curves = outcome.tables["fits"].itertuples(), outcome.curves
    assert fit.best_epoch == np.argmin(curves["seed_00_val_loss"]) + 1 == fit.epochs - 2
    assert curves["seed_00_lr_adamw"][:2] == pytest.approx([0.03, 0.027])
    assert len(curves["seed_00_train_mse"]) == fit.epochs


def test_each_seed_gets_new_callbacks_and_its_own_folder_of_checkpoints(trial, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kept = callback("ModelCheckpoint", monitor="validation_ccc", mode="max", dirpath="kept")
    lstm(seeds=2, tally=own("Tally", path="tally"), checkpoint=kept).evaluate(trial)
    assert (tmp_path / "tally").read_text() == "0 1 2 0 1 2 "
    assert sorted(file.parent.name[:7] for file in tmp_path.rglob("*.ckpt")) == ["seed_00", "seed_01"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["kept", "tally"]


def test_by_default_nothing_is_printed_or_left_behind(trial, tmp_path, monkeypatch, capfd, recwarn):
    monkeypatch.chdir(tmp_path)
    lstm().evaluate(trial)
    assert capfd.readouterr() == ("", "") and not list(tmp_path.iterdir()) and not recwarn.list


def test_without_a_checkpoint_the_last_weights_are_kept(trial):
    outcome = lstm(early_stopping=None, checkpoint=None, trainer={"precision": 32}).evaluate(trial)
    assert outcome.metrics["validation_ccc"] == pytest.approx(
        outcome.curves["seed_00_validation_ccc"][-1], 1e-4
    )
    assert outcome.tables["fits"]["best_epoch"][0] == 3 and not outcome.notes


@pytest.mark.parametrize(
    "setting",
    [
        {"max_epochs": 2},
        {"fast_dev_run": True},
        {"gradient_clip_val": 1e-9, "precision": "bf16-mixed"},
        {"accumulate_grad_batches": 2},
        {"check_val_every_n_epoch": 2},
        {"limit_train_batches": 1},
        {"precision": "64-true"},
        {"precision": "bf16-true"},
    ],
    ids=str,
)
def test_a_setting_of_the_trainer_has_its_effect(setting, trial):
    usual = lstm(trainer={"precision": "32-true"}).evaluate(trial)
    changed = lstm(trainer={"precision": "32-true"} | setting).evaluate(trial)
    assert np.isfinite(changed.metrics["ccc_mean"])
    assert changed.curves != usual.curves


@pytest.mark.parametrize("setting", [{"val_check_interval": 0.5}, {"limit_val_batches": 0}], ids=str)
def test_each_epoch_is_scored_however_often_the_trainer_validates(setting, trial):
    usual, changed = (lstm(trainer={"precision": 32, **more}).evaluate(trial) for more in ({}, setting))
    assert changed.curves["seed_00_validation_ccc"] == pytest.approx(usual.curves["seed_00_validation_ccc"])


def test_a_job_with_several_tasks_on_slurm_still_trains_alone(trial, monkeypatch):
    expected = lstm().evaluate(trial).curves
    for name, value in {"NTASKS": "2", "JOB_NAME": "sweep", "PROCID": "1", "LOCALID": "1"}.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    assert lstm().evaluate(trial).curves == expected


@pytest.mark.parametrize(
    ("evaluation", "message"),
    [
        (lstm(own("GRU", hiden=3)), "no setting 'model.hiden'. Did you mean 'model.hidden'"),
        (lstm(own("GRU", layers=2)), "no setting 'model.layers'"),
        (lstm(own("GRU", features=2)), "model.features follows from the data"),
        (lstm(own("Nothing")), "cannot be imported"),
        (lstm(Blueprint({"_target_": lambda input_size: None})), "needs the argument 'input_size'"),
        (lstm(own("Tally", path="x")), "no pytorch_lightning.LightningModule"),
        (lstm(trainer={"max_epoch": 3}), "trainer cannot be built.*max_epoch"),
        (lstm(trainer={"max_epochs": "many"}), "trainer.max_epochs is 'many'"),
        (lstm(trainer={"precision": "half"}), "trainer cannot be built.*half"),
        (lstm(trainer={"devices": 2, "accelerator": "cpu"}), "one device"),
        (lstm(stop=callback("EarlyStopping", patince=3)), "callbacks.stop cannot be built"),
        (lstm(stop=Blueprint({"patience": 3})), "callbacks.stop names no class"),
        (lstm(stop=own("Bare")), "no pytorch_lightning.Callback"),
    ],
)
def test_a_wrong_setting_is_named_before_any_job(evaluation, message, data):
    with pytest.raises(InputError, match=message):
        evaluation.check(data)


@pytest.mark.parametrize(
    ("evaluation", "message"),
    [
        (lstm(own("GRU", batch_first=False)), "batch_first=True"),
        (lstm(own("Bare", masked=False)), "skip the targets that are NaN"),
        (lstm(checkpoint=callback("ModelCheckpoint", monitor="val_loss")), "val_loss"),
    ],
)
def test_a_mistake_that_only_training_shows_is_named(evaluation, message, trial):
    with pytest.raises(InputError, match=message):
        evaluation.evaluate(trial)


def test_changed_code_or_trainer_settings_are_not_served_from_the_cache(trial, tmp_path):
    gru, trial = own("GRU", max_epochs=1), replace(trial, cache=tmp_path)
    others = lstm(replace(gru, code="edited")), lstm(gru, {"max_epochs": 2}), lstm(gru, checkpoint=None)
    for evaluation in (lstm(gru), lstm(gru), *others):
        evaluation.evaluate(trial)
    assert len(list(tmp_path.rglob("*.npz"))) == 2 * 4


def test_ctrl_c_and_sigterm_reach_the_caller_and_store_no_half_fit(trial, tmp_path):
    trial, received = replace(trial, cache=tmp_path), []
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: received.append(1))
    try:
        with pytest.raises(KeyboardInterrupt):
            lstm(stop=own("Signalled", name="SIGINT")).evaluate(trial)
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
        with pytest.raises(InputError, match="SIGTERM"):
            lstm(stop=own("Signalled", name="SIGTERM")).evaluate(trial)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    assert received and not list(tmp_path.rglob("*.npz"))
