"""What holds for the ridge model, the LSTM and the crowd layer alike."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from raterfuse.acoustics.features import Shuffled
from raterfuse.dataset import Dataset
from raterfuse.errors import InputError
from raterfuse.evaluation.moments import SUMS, ccc_of_sums
from raterfuse.evaluation.splits import KFold, Whole
from raterfuse.prediction.lstm import LSTM, Crowd
from raterfuse.prediction.model import Model
from raterfuse.prediction.predictor import OPTIMISTIC
from raterfuse.prediction.ridge import Ridge
from raterfuse.ratings import Ratings, Signal
from raterfuse.timegrid import resample

QUICK = Model(hidden=16, layers=1, learning_rate=0.02, max_epochs=15, batch_size=4, precision="float32")
each = pytest.mark.parametrize(
    "predictor",
    [Ridge(), LSTM(model=QUICK, seeds=2), Crowd(model=QUICK, seeds=1)],
    ids=["ridge", "lstm", "crowd"],
)


def changed(data, clips, *, ratings=lambda clip: clip, features=lambda signal: signal):
    return replace(
        data,
        corpus={name: ratings(clip) if name in clips else clip for name, clip in data.corpus.items()},
        features={name: features(item) if name in clips else item for name, item in data.features.items()},
    )


@each
def test_it_learns_from_features_and_not_from_shuffled_ones(predictor, trial, trial_of, tmp_path):
    shuffled = replace(trial.dataset, features=Shuffled().extract(trial.dataset, tmp_path))
    assert predictor.evaluate(trial).metrics["ccc_mean"] > 0.55
    assert abs(predictor.evaluate(trial_of(shuffled)).metrics["ccc_mean"]) < 0.25


@each
def test_the_units_of_ratings_and_features_do_not_matter(predictor, trial, trial_of):
    rescaled = changed(
        trial.dataset,
        trial.dataset.corpus,
        ratings=lambda clip: replace(clip, values=clip.values * 50 + 1e6, scale=None),
        features=lambda signal: replace(signal, values=signal.values * 1e-5 + 3),
    )
    assert predictor.evaluate(trial_of(rescaled)).metrics == pytest.approx(
        predictor.evaluate(trial).metrics, abs=1e-3, nan_ok=True
    )


@each
def test_flat_ratings_score_0(predictor, data, trial_of):
    flat = changed(data, data.corpus, ratings=lambda clip: replace(clip, values=clip.values * 0 + 3))
    assert predictor.evaluate(trial_of(flat)).metrics["ccc_mean"] == 0


@each
def test_gaps_and_a_clip_without_features_are_left_out_and_said(predictor, trial, trial_of):
    split = trial.folds[0].split

    def holed(first, last):
        def hole(item):
            values = item.values.copy()
            values[:, first:last] = np.nan
            return replace(item, values=values)

        return hole

    data = changed(trial.dataset, trial.dataset.corpus, ratings=holed(0, 3), features=holed(8, 10))
    data.features.pop(split.test[0])
    outcome = predictor.evaluate(trial_of(data))
    counted = outcome.tables["moments"].groupby("clip")["n"].first().to_dict()
    assert counted == {clip: data.corpus[clip].samples - 5 for clip in split.test[1:]}
    assert repr(split.test[0]) in outcome.notes[0] and "38 rated samples" in outcome.notes[1]
    assert outcome.metrics["ccc_mean"] > 0.5


def test_features_that_only_identify_the_speaker_do_not_score(data, trial_of):
    rng = np.random.default_rng(0)
    clip, speakers = next(iter(data.corpus.values())), {f"c{n}": f"p{n // 5}" for n in range(200)}
    levels, voices = ({p: rng.normal(size=size) for p in speakers.values()} for size in (1, (60, 1)))
    known = Dataset(
        name="voices",
        corpus={
            c: Ratings(rng.normal(levels[p], 0.2, (2, clip.samples)), rate_hz=1) for c, p in speakers.items()
        },
        features={c: Signal(voices[p].repeat(clip.samples, 1), rate_hz=1) for c, p in speakers.items()},
        participants=speakers,
    )
    ridge, unknown = Ridge(lags_s=(0, 1)), replace(known, participants={})
    assert ridge.evaluate(trial_of(unknown, KFold())).metrics["ccc_mean"] > 0.85
    assert abs(ridge.evaluate(trial_of(known, KFold())).metrics["ccc_mean"]) < 0.3
    with pytest.raises(InputError, match="participant_column=guest"):
        trial_of(replace(unknown, groupings={"guest": speakers}))


def test_k_fold_tests_each_clip_once_and_its_moments_rebuild_the_score(data, trial_of):
    outcome = LSTM(model=replace(QUICK, max_epochs=3), seeds=2).evaluate(trial_of(data, KFold(folds=3)))
    for seed, rows in outcome.tables["moments"].groupby("seed"):
        assert dict(zip(rows["clip"], rows["participant"], strict=True)) == data.participants
        assert len(rows) == len(data.corpus)
        assert ccc_of_sums(rows[list(SUMS)].sum().to_numpy()) == pytest.approx(
            outcome.metrics[f"seed_{seed:02}_ccc"]
        )
    assert len(outcome.tables["seeds"]) == 2 and len(outcome.tables["fits"]) == 6
    assert len(outcome.curves["seed_01_fold_2_loss"]) == 3


@each
def test_the_papers_protocol_chooses_on_the_test_clips_and_says_so(predictor, trial):
    honest, paper = predictor.evaluate(trial), replace(predictor, protocol="paper").evaluate(trial)
    assert paper.metrics["validation_ccc"] == pytest.approx(paper.metrics["ccc_mean"], abs=1e-5)
    assert honest.metrics["validation_ccc"] != pytest.approx(honest.metrics["ccc_mean"], abs=1e-3)
    assert OPTIMISTIC in paper.notes and OPTIMISTIC not in honest.notes


def test_fast_ratings_are_predicted_at_1_hz(trial, trial_of):
    fast = changed(trial.dataset, trial.dataset.corpus, ratings=lambda clip: resample(clip, 10.0))
    outcome = Ridge().evaluate(trial_of(fast))
    assert outcome.metrics == pytest.approx(Ridge().evaluate(trial).metrics)
    assert "1 Hz" in outcome.notes[0]


def test_feature_columns_meet_by_name(trial, trial_of):
    clips = trial.folds[0].split.test
    turned = changed(
        trial.dataset, clips, features=lambda s: replace(s, values=s.values[::-1], names=s.names[::-1])
    )
    assert Ridge().evaluate(trial_of(turned)).metrics == Ridge().evaluate(trial).metrics
    renamed = changed(trial.dataset, clips, features=lambda s: replace(s, names=("pitch", *s.names[1:])))
    with pytest.raises(InputError, match=f"{clips[0]}.*'pitch'"):
        Ridge().evaluate(trial_of(renamed))


def test_one_wild_feature_value_does_not_ruin_the_score(trial, trial_of):
    def spiked(signal):
        return replace(signal, values=signal.values + 1e6 * (signal.times == 5))

    wild = changed(trial.dataset, trial.folds[0].split.test[:1], features=spiked)
    assert Ridge().evaluate(trial_of(wild)).metrics["ccc_mean"] > 0.55


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (lambda signal: replace(signal, start_s=1e4), "No training clip has features and ratings"),
        (lambda signal: Signal(signal.values * 0 + 0.1, rate_hz=1.0), "No feature varies"),
    ],
)
def test_useless_features_are_refused(data, trial_of, features, message):
    with pytest.raises(InputError, match=message):
        Ridge().evaluate(trial_of(changed(data, data.corpus, features=features)))


def test_a_prediction_without_held_out_clips_is_refused(data, trial_of):
    with pytest.raises(InputError, match="split=auto"):
        Ridge().evaluate(trial_of(data, Whole()))


def test_the_evaluations_load_neither_torch_nor_opensmile():
    code = (
        "import sys, raterfuse.prediction.lstm, raterfuse.prediction.ridge, raterfuse.prediction.applying\n"
        "sys.exit(bool({'torch', 'pytorch_lightning', 'opensmile', 'transformers'} & set(sys.modules)))"
    )
    assert subprocess.call([sys.executable, "-c", code]) == 0
