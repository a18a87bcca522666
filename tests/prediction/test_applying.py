import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from raterfuse.acoustics.features import EGeMAPS, Time
from raterfuse.datasets import demo
from raterfuse.errors import InputError
from raterfuse.evaluation.splits import KFold
from raterfuse.metrics import ccc
from raterfuse.prediction.applying import predict
from raterfuse.prediction.blueprint import Blueprint
from raterfuse.prediction.lstm import LSTM, Crowd
from raterfuse.prediction.model import Model
from raterfuse.prediction.ridge import Ridge
from raterfuse.prediction.storing import write_trained
from tests.support.own_networks import GRU

QUICK = Model(hidden=16, layers=1, learning_rate=0.02, max_epochs=8, batch_size=4)


def stored(evaluation, trial, folder):
    outcome = evaluation.evaluate(trial)
    write_trained({"first": outcome}, folder)
    return outcome


def tables(data, clips, folder):
    folder.mkdir()
    for clip in clips:
        signal = data.features[clip]
        table = pd.DataFrame(signal.values.T, pd.Index(signal.times, name="time"), signal.names)
        table.iloc[:, ::-1].to_csv(folder / f"{clip}.csv")
    return folder


@pytest.mark.parametrize("evaluation", [Ridge(), LSTM(model=QUICK, seeds=3), Crowd(model=QUICK, seeds=1)])
def test_the_stored_model_gives_the_runs_own_predictions(evaluation, trial, tmp_path):
    stored(evaluation, trial, tmp_path)
    clips = trial.folds[0].split.test
    again = predict(tmp_path, tables(trial.dataset, clips, tmp_path / "new"))
    assert sorted(file.stem for file in (tmp_path / "predictions").iterdir()) == sorted(clips)
    for clip in clips:
        written = pd.read_csv(tmp_path / "predictions" / f"{clip}.csv")
        assert list(written)[:2] == ["time", "prediction"] and list(written) == list(again)[1:]
        np.testing.assert_allclose(again[again["clip"] == clip].iloc[:, 1:], written, atol=1e-6)
    assert b"raterfuse" not in b"".join(file.read_bytes() for file in (tmp_path / "model").iterdir())


@pytest.mark.parametrize("evaluation", [Ridge(), LSTM(model=QUICK, seeds=3)])
def test_predictions_are_on_the_rating_scale_and_clock_and_give_the_kept_seeds_score(
    evaluation, data, trial_of
):
    corpus = {
        n: replace(c, values=c.values * 50 - 900, scale=(-2000, 0), start_s=3.0)
        for n, c in data.corpus.items()
    }
    trial = trial_of(replace(data, corpus=corpus))
    outcome = evaluation.evaluate(trial)
    pairs = [(s.values[0], trial.gold[clip].values[: s.samples]) for clip, s in outcome.predictions.items()]
    (seed,) = outcome.tables["fits"].query("kept")["seed"]
    assert ccc(*map(np.concatenate, zip(*pairs, strict=True))) == pytest.approx(
        outcome.metrics[f"seed_{seed:02}_ccc"]
    )
    assert {signal.start_s for signal in outcome.predictions.values()} == {3.0}


@pytest.mark.parametrize(("scale", "ends"), [((0.5, 5.5), (0.5, 5.5)), (None, (1, 5))])
def test_wild_features_stay_within_the_scale_or_the_ratings_and_missing_ones_give_a_gap(
    scale, ends, data, trial_of, tmp_path
):
    trial = trial_of(replace(data, corpus={n: replace(clip, scale=scale) for n, clip in data.corpus.items()}))
    stored(Ridge(), trial, tmp_path)
    names = next(iter(trial.dataset.features.values())).names
    values = np.repeat([1e6, np.nan, -1e6], 40)
    pd.DataFrame({"time": np.arange(120), **dict.fromkeys(names, values)}).to_csv(
        tmp_path / "a.csv", index=False
    )
    found = predict(tmp_path / "model", str(tmp_path / "a.csv"))["prediction"]
    assert (found.min(), found.max()) == ends and (found.isna() == np.isnan(values)).all()


def test_under_k_fold_every_clip_is_predicted_and_new_clips_get_the_mean_of_the_folds(
    data, trial_of, tmp_path
):
    wide = replace(data, corpus={name: replace(clip, scale=(-99, 99)) for name, clip in data.corpus.items()})
    trial = trial_of(wide, KFold(folds=3))
    assert stored(Ridge(), trial, tmp_path).predictions.keys() == data.corpus.keys()
    new, alone = tables(data, list(data.corpus)[:1], tmp_path / "new"), []
    for number, fold in enumerate(trial.folds):
        stored(Ridge(), replace(trial, folds=(fold,)), tmp_path / str(number))
        alone.append(predict(tmp_path / str(number), new)["prediction"])
    np.testing.assert_allclose(predict(tmp_path, new)["prediction"], np.mean(alone, axis=0))


def test_a_recording_gets_the_features_that_the_run_had(trial_of, tmp_path):
    data, features = (
        demo.load(cache=tmp_path, participants=3, clips_each=1, duration_s=10),
        EGeMAPS(hop_s=1.0),
    )
    extracted = replace(data, features=features.extract(data, tmp_path))
    outcome = stored(Ridge(), trial_of(extracted, feature_recipe=features.recipe(data)), tmp_path)
    ((clip, expected),) = outcome.predictions.items()
    np.testing.assert_allclose(
        predict(tmp_path, data.audio[clip])["prediction"], expected.values[0], atol=1e-6
    )


def test_an_own_module_is_never_imported_unless_it_is_passed(trial, tmp_path):
    gru = Blueprint({"_target_": "tests.support.own_networks.GRU", "hidden": 5, "max_epochs": 2})
    clip, expected = next(iter(stored(LSTM(model=gru, seeds=1), trial, tmp_path).predictions.items()))
    new = tables(trial.dataset, [clip], tmp_path / "new")
    with pytest.raises(InputError, match=r"own class tests\.support\.own_networks\.GRU.*--config-dir"):
        predict(tmp_path, new)
    np.testing.assert_allclose(
        predict(tmp_path, new, network=GRU)["prediction"], expected.values[0], atol=1e-6
    )
    with pytest.raises(InputError, match="has its code changed"):
        predict(tmp_path, new, network=lambda features, outputs, hidden: GRU(features, outputs, hidden + 1))


def test_a_second_evaluation_keeps_its_files_apart(trial, tmp_path):
    outcome = Ridge().evaluate(trial)
    write_trained({"truth": replace(outcome, files={}, predictions={}), "a": outcome, "b": outcome}, tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["b", "model", "predictions"]
    assert sorted(path.name for path in (tmp_path / "b").iterdir()) == ["model", "predictions"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.json", None, "holds no trained model"),
        ("model.json", b"{", "is damaged"),
        ("model.json", b"[]", "is damaged"),
        ("model.json", json.dumps({"format": 2}).encode(), "newer raterfuse"),
        ("fold_0.safetensors", None, "is damaged"),
        ("fold_0.safetensors", b"\x80\x04 a pickle", "is damaged"),
    ],
)
def test_a_damaged_model_is_named(name, content, message, trial, tmp_path):
    stored(Ridge(), trial, tmp_path)
    (tmp_path / "model" / name).unlink()
    if content:
        (tmp_path / "model" / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        predict(tmp_path, "a.csv")


def test_input_that_does_not_suit_the_model_is_named(trial, tmp_path):
    stored(Ridge(), trial, tmp_path)
    clip = trial.folds[0].split.test[0]
    first, second = (tables(trial.dataset, [clip], tmp_path / name) for name in "ab")
    (tmp_path / "other.csv").write_text("time,pitch\n0,1\n1,2\n2,3\n")
    for media, message in (
        ("talk.wav", "trained on tables of features"),
        (tmp_path / "gone.csv", "does not exist"),
        (tmp_path / "model", "holds no table"),
        ([first, second], "Rename one"),
        (tmp_path / "other.csv", "'other' differ from the training clips' in .*'pitch'"),
    ):
        with pytest.raises(InputError, match=message):
            predict(tmp_path, media)
    stored(Ridge(), replace(trial, feature_recipe=Time().recipe(trial.dataset)), tmp_path)
    with pytest.raises(InputError, match="a control, trained on elapsed time"):
        predict(tmp_path, "talk.wav")
