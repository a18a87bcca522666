from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.utils import parameters_to_vector

from raterfuse.errors import InputError
from raterfuse.prediction.lightning import training
from raterfuse.prediction.lstm import LSTM, Crowd
from raterfuse.prediction.model import Model
from raterfuse.ratings import Ratings, Signal
from tests.support.plain_lstm import Plain

QUICK = Model(hidden=32, layers=2, learning_rate=0.01, max_epochs=6, batch_size=5)
WHOLE = replace(QUICK, batch_size=64, precision="float32", device="cpu")  # one batch, so order is no matter


def weights(predictor, trial):
    problem = predictor.pose(trial, trial.folds[0])
    run = training.train(problem, predictor.setup, 0, crowd=predictor.per_rater)
    return parameters_to_vector(run.module.parameters())


@pytest.mark.parametrize("kind", [LSTM, Crowd])
def test_changing_the_test_clips_changes_no_weight(kind, trial, trial_of):
    def with_others(clips):
        noise = np.random.default_rng(0).uniform(1, 5, (3, 90))
        corpus = trial.dataset.corpus | dict.fromkeys(
            clips, Ratings(noise, raters=("sim1", "x", "y"), rate_hz=1)
        )
        features = trial.dataset.features | dict.fromkeys(clips, Signal(100 * noise, rate_hz=1.0))
        return trial_of(replace(trial.dataset, corpus=corpus, features=features))

    split, predictor = trial.folds[0].split, kind(model=QUICK)
    assert torch.equal(weights(predictor, trial), weights(predictor, with_others(split.test)))
    assert weights(predictor, trial)[0] != weights(predictor, with_others(split.train[:1]))[0]


def test_the_trainer_takes_a_plain_loops_steps(trial):
    problem = LSTM().pose(trial, trial.folds[0])
    run = training.train(problem, LSTM(model=WHOLE).setup, 3, crowd=False)
    for packed in (False, True):
        plain = Plain(problem, WHOLE, 3, packed=packed)
        assert run.curves["validation_ccc"] == pytest.approx([plain.epoch() for _ in range(6)], abs=1e-4)


def test_training_stops_after_its_patience_and_returns_to_the_best_epoch(trial):
    model = replace(QUICK, max_epochs=200, patience=5, precision="float32")
    fit = LSTM(model=model, seeds=1, protocol="paper").evaluate(trial)
    (row,), curve = fit.tables["fits"].itertuples(), fit.curves["seed_00_validation_ccc"]
    assert len(curve) == row.epochs == row.best_epoch + 5 < 200
    assert fit.metrics["ccc_mean"] == pytest.approx(max(curve), abs=1e-5) != curve[-1]
    assert not any("fits" in note for note in fit.notes)


def test_a_fit_that_ran_out_of_epochs_or_never_improved_is_noted(trial):
    notes = LSTM(model=replace(QUICK, max_epochs=1), seeds=2).evaluate(trial).notes
    assert "2 of 2 fits never bettered" in notes[0] and "2 of 2 fits reached trainer.max_epochs" in notes[1]


def test_a_seeds_numbers_depend_on_no_other_seed_no_cache_and_no_global_state(trial, tmp_path):
    three = LSTM(model=QUICK, seeds=3).evaluate(trial)
    torch.manual_seed(1)
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    cached = replace(trial, cache=tmp_path)
    assert LSTM(model=QUICK, seeds=1).evaluate(cached).metrics["seed_00_ccc"] == three.metrics["seed_00_ccc"]
    resumed = LSTM(model=QUICK, seeds=3).evaluate(cached)
    assert (resumed.metrics, resumed.curves) == (three.metrics, three.curves)
    assert torch.equal(torch.get_rng_state(), state) and torch.get_num_threads() == threads
    other = LSTM(model=QUICK, seeds=3).evaluate(replace(trial, seed=1))
    assert len({*three.tables["seeds"]["ccc"], *other.tables["seeds"]["ccc"]}) == 6


def test_an_interrupted_fit_keeps_its_finished_seeds_and_a_cached_one_trains_nothing(
    trial, tmp_path, monkeypatch
):
    seeds, train = [], training.train

    def die_at_the_second(problem, setup, seed, **details):
        seeds.append(seed)
        if len(seeds) == 2:
            raise KeyboardInterrupt
        return train(problem, setup, seed, **details)

    lstm, trial = LSTM(model=QUICK, seeds=2), replace(trial, cache=tmp_path)
    monkeypatch.setattr(training, "train", die_at_the_second)
    with pytest.raises(KeyboardInterrupt):
        lstm.evaluate(trial)
    resumed, cached = lstm.evaluate(trial), lstm.evaluate(trial)
    assert len(seeds) == 3 and seeds[0] != seeds[1] == seeds[2]
    assert (resumed.metrics, resumed.files) == (cached.metrics, cached.files)


def test_the_cache_holds_only_weights_that_could_be_kept_and_lost_ones_are_trained_again(trial, tmp_path):
    lstm, trial = LSTM(model=replace(QUICK, max_epochs=1), seeds=5), replace(trial, cache=tmp_path)
    first = lstm.evaluate(trial)
    scores = first.tables["fits"]["validation_ccc"]
    heavy = [file for file in tmp_path.rglob("*.npz") if file.stat().st_size > 20_000]
    assert len(heavy) == scores.cummax().nunique() < 5
    assert first.tables["fits"]["kept"].tolist() == (scores == scores.max()).tolist()
    for file in heavy:
        file.unlink()
    assert lstm.evaluate(trial).files == first.files


def test_no_changed_input_is_served_from_the_cache(data, trial_of, tmp_path):
    lstm, first = LSTM(model=replace(QUICK, max_epochs=1), seeds=1), trial_of(data, cache=tmp_path)
    split = first.folds[0].split
    trials = [first, replace(first, seed=1)]
    for name in (split.train[0], split.validation[0], split.test[0]):
        for field in ("corpus", "features"):
            items = getattr(data, field)
            turned = items | {name: replace(items[name], values=items[name].values[:, ::-1])}
            trials.append(trial_of(replace(data, **{field: turned}), cache=tmp_path))
    outcomes = [lstm.evaluate(trial) for trial in trials]
    for setting in ({"protocol": "paper"}, {"rate_hz": 0.5}, {"model": replace(lstm.model, hidden=8)}):
        outcomes.append(replace(lstm, **setting).evaluate(first))
    assert len({(o.metrics["ccc_mean"], o.metrics["validation_ccc"]) for o in outcomes}) == len(outcomes)


def test_bfloat16_learns_as_float32_does(trial):
    low, high = (
        LSTM(model=replace(QUICK, max_epochs=15, precision=precision, device="cpu"), seeds=1).evaluate(trial)
        for precision in ("bfloat16", "float32")
    )
    assert low.tables["fits"]["arithmetic"][0] == "cpu bf16-mixed" and low.curves != high.curves
    assert low.metrics["ccc_mean"] == pytest.approx(high.metrics["ccc_mean"], abs=0.03)


def test_the_crowd_layer_scores_each_rater_who_rated_a_training_clip(trial, trial_of):
    rng, split = np.random.default_rng(0), trial.folds[0].split
    corpus = {
        name: replace(
            clip,
            values=[clip.values[0], 6 - clip.values[0], *rng.uniform(1, 5, (2, clip.samples))],
            raters=("good", "inverted", "random", "late" if name in split.test else "early"),
        )
        for name, clip in trial.dataset.corpus.items()
    }
    crowd = Crowd(model=replace(QUICK, max_epochs=40), seeds=1)
    outcome = crowd.evaluate(trial_of(replace(trial.dataset, corpus=corpus)))
    scores = outcome.tables["raters"].set_index("rater")["ccc"]
    assert list(scores.index) == ["good", "inverted", "random"] and "'late'" in outcome.notes[0]
    assert min(scores["good"], scores["inverted"]) > 0.5 > 0.2 > abs(scores["random"])
    assert outcome.metrics["ccc_mean"] == pytest.approx(scores.mean())


@pytest.mark.parametrize(
    "setting", [{"layers": 0}, {"learning_rate": 0.0}, {"hidden": 10**6}, {"device": "tpu"}]
)
def test_an_impossible_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        Model(**setting)


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_asking_for_a_gpu_that_is_not_there_is_an_error_before_any_job(data):
    with pytest.raises(InputError, match="CUDAAccelerator"):
        LSTM(model=Model(device="cuda")).check(data)


def test_without_torch_the_remedy_is_named(data, monkeypatch):
    monkeypatch.setattr("raterfuse.prediction.model.find_spec", lambda name: None)
    with pytest.raises(InputError, match="evaluation=ridge works without"):
        LSTM().check(data)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@pytest.mark.parametrize("kind", [LSTM, Crowd])
def test_a_gpu_takes_the_cpus_steps(kind, trial):
    gpu, cpu = (
        kind(model=replace(QUICK, device=device, precision="float32"), seeds=3).evaluate(trial)
        for device in ("cuda", "cpu")
    )
    assert gpu.metrics == pytest.approx(cpu.metrics, abs=5e-3)
    np.testing.assert_allclose(list(gpu.curves.values()), list(cpu.curves.values()), atol=5e-3)
