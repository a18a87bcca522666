"""Logged runs made by hand, so that a test decides what the store holds."""

import json
from itertools import count

import numpy as np
import pandas as pd
import pytest

from raterfuse import fusion
from raterfuse.evaluation.moments import SUMS, ccc_of_sums, sums_of
from raterfuse.formats.writers import write_table
from raterfuse.report.runs import LoggedRun

MODEL = {
    "layers": 4,
    "hidden": 64,
    "learning_rate": 2e-4,
    "batch_size": 16,
    "max_epochs": 200,
    "patience": 15,
}


def predictions(noise, seeds, people, speakers):
    """Metrics and tables of a model whose errors have the size `noise`."""
    rng, rows = np.random.default_rng(round(1000 * noise)), []
    for seed in range(seeds):
        for person in range(people):
            target = np.random.default_rng(person).normal(size=200)
            rows.append(
                [
                    seed,
                    f"clip{person}",
                    f"{person:03}" if speakers else f"clip{person}",
                    *sums_of(target + noise * rng.normal(size=200), target),
                ]
            )
    moments = pd.DataFrame(rows, columns=["seed", "clip", "participant", *SUMS])
    ccc = pd.Series(ccc_of_sums(moments.groupby("seed")[list(SUMS)].sum().to_numpy()), name="ccc")
    metrics = {"ccc_mean": ccc.mean(), "ccc_sd": ccc.std(), "validation_ccc": ccc.mean()}
    return {k: v for k, v in metrics.items() if v == v}, {"moments": moments, "seeds": ccc.to_frame()}


@pytest.fixture
def make_run(tmp_path):
    numbers = count()

    def make(
        method="mean",
        settings=None,
        *,
        evaluation="lstm",
        noise=1.0,
        seeds=3,
        people=12,
        speakers=True,
        protocol="honest",
        features="egemaps",
        split="listed",
        metrics=None,
        tables=None,
        own=None,
        data=None,
        **facts,
    ):
        settings, folder = settings or {}, tmp_path / f"run{next(numbers)}"
        known = method in fusion.names()
        target = f"raterfuse.fusion.{method}.Method" if known else "theirs.Method"
        usual = fusion.settings_of(fusion.find(method)) if known else {}
        if evaluation == "lstm":
            own = {"seeds": seeds, "protocol": protocol, "model": MODEL}
            metrics, tables = predictions(noise, seeds, people, speakers)
        if evaluation == "truth" and not tables:
            tables = {"clips": pd.DataFrame({"clip": ["a"], "r": metrics["r"]})}
        parts = {
            "clip": ["a", "b"],
            "participant": ["x", "y"] if speakers else ["a", "b"],
            "part": ["train", "test"],
        }
        stored = {f"{evaluation}/{name}": table for name, table in (tables or {}).items()} | {
            "fusion/filters": pd.DataFrame({"rater": "a", "lag_s": [0, 1], "weight": 0.5}),
            "fusion/split": pd.DataFrame({"fold": 0, **parts}),
        }
        for name, table in stored.items():
            write_table(table, folder / "tables" / f"{name}.csv")
        label = " ".join([method, *(f"{key}={value}" for key, value in settings.items())])
        changed = [key for key in settings if settings[key] != usual.get(key)]
        facts = {"dataset": "talks", "data_hash": "1", "method": label, "changed": changed} | facts
        (folder / "run.json").write_text(json.dumps(facts))
        config = {
            "choices": {"fusion": method, "evaluation": evaluation, "features": features, "split": split},
            "data": data or {},
            "fusion": {"_target_": target, **usual, **settings},
            "features": {"window_s": 0.6, "hop_s": 0.5},
            "split": {"folds": 5},
            "evaluation": {evaluation: {"_target_": "raterfuse.Evaluation", **(own or {})}},
        }
        scores = {f"{evaluation}/{name}": value for name, value in metrics.items()}
        return LoggedRun(name=label, experiment="test", config=config, metrics=scores, folder=folder)

    return make
