from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from raterfuse.errors import InputError
from raterfuse.metrics import ccc
from raterfuse.prediction import lagged
from raterfuse.prediction.ridge import Ridge


def retargeted(trial, change):
    fold = trial.folds[0]
    gold = {name: replace(clip, values=change(clip.values)) for name, clip in fold.gold.items()}
    return replace(trial, folds=(replace(fold, gold=gold),))


def gapped(values):
    return np.where(np.arange(len(values)) % 7 == 3, np.nan, values)


def dense_design(part, lags):
    """The rated rows, written out one by one."""
    rows = [
        np.concatenate(
            [
                clip[max(t - far + 1, 0) : max(t - near + 1, 0)].sum(0) / (far - near)
                for near, far in pairwise(lags)
            ]
        )
        for clip in np.split(part.features.astype(float), part.starts[1:])
        for t in range(len(clip))
    ]
    rated = ~np.isnan(part.targets[:, 0])
    return np.array(rows)[rated], part.targets[rated, 0]


@pytest.mark.parametrize("lags", [(0, 1), (0, 1, 2, 4, 8), (2, 3, 100)])
@pytest.mark.parametrize("block", [50, 2**21])
def test_the_model_equals_textbook_ridge_on_the_written_out_design(trial, lags, block, monkeypatch):
    monkeypatch.setattr(lagged, "_BLOCK", block)
    ridge, trial = Ridge(lags_s=lags, penalties=(0.01, 10.0)), retargeted(trial, gapped)
    problem = ridge.pose(trial, trial.folds[0])
    (x, y), *held_out = (dense_design(part, lags) for part in (problem.train, problem.stopping, problem.test))
    centred, scores = x - x.mean(0), []
    for penalty in ridge.penalties:
        weights = np.linalg.solve(centred.T @ centred + penalty * len(x) * np.eye(x.shape[1]), centred.T @ y)
        weights /= (x @ weights).std()
        scores.append([ccc((design - x.mean(0)) @ weights, target) for design, target in held_out])
    metrics = ridge.evaluate(trial).metrics
    assert [metrics["validation_ccc"], metrics["ccc_mean"]] == pytest.approx(max(scores), abs=1e-9)


def test_lags_are_in_seconds_whatever_the_rate(trial):
    def stretched(items):
        return {name: replace(item, rate_hz=0.25) for name, item in items.items()}

    slow = replace(
        trial,
        dataset=replace(trial.dataset, features=stretched(trial.dataset.features)),
        folds=tuple(replace(fold, gold=stretched(fold.gold)) for fold in trial.folds),
    )
    assert Ridge().evaluate(slow).metrics == Ridge(lags_s=(0, 1, 2, 4, 8)).evaluate(trial).metrics


def test_targets_share_one_factorization_unless_their_gaps_differ(trial, tmp_path):
    for change, stored in ((np.positive, 1), (np.square, 1), (gapped, 2)):
        other = retargeted(trial, change)
        assert Ridge().evaluate(replace(other, cache=tmp_path)).metrics == Ridge().evaluate(other).metrics
        assert len(list(tmp_path.rglob("*.npz"))) == stored


@pytest.mark.parametrize(
    "setting",
    [
        {"lags_s": (0,)},
        {"lags_s": (-1, 0)},
        {"lags_s": (0, 10**30)},
        {"penalties": ()},
        {"penalties": (0.0,)},
    ],
)
def test_an_impossible_setting_is_named(setting):
    with pytest.raises(InputError, match=f"evaluation.ridge.{next(iter(setting))}"):
        Ridge(**setting)


def test_a_design_too_wide_for_memory_is_refused(trial):
    with pytest.raises(InputError, match="15000 columns"):
        Ridge(lags_s=tuple(range(5001))).evaluate(trial)
