"""A trained model as JSON and plain tensors, and predictions as CSV.

``model/model.json`` says what the model takes and gives, and ``model/fold_<n>.safetensors`` holds each fold's
weights and scaling. Reading them imports and runs nothing that they name.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from raterfuse.errors import InputError, require
from raterfuse.evaluation.trial import Outcome
from raterfuse.formats.writers import write_signals
from raterfuse.prediction.problem import Scaling
from raterfuse.ratings import Array, Signal
from raterfuse.standardize import Scale
from raterfuse.storage.cache import Arrays

FORMAT_VERSION = 1
MODEL, PREDICTIONS = "model", "predictions"  # folders


@dataclass(frozen=True, kw_only=True)
class StoredFold:
    seed: int  # its number in the table `fits`
    architecture: Mapping[str, Any]  # the `kind`, which is lstm, ridge or own, and its sizes or config
    weights: Arrays
    scaling: Scaling
    outputs: tuple[str, ...]
    rate_hz: float

    def facts(self) -> dict[str, Any]:
        plain = {name: getattr(self, name) for name in ("seed", "architecture", "rate_hz", "outputs")}
        return {**plain, "channels": self.scaling.channels}

    def tensors(self) -> Arrays:
        tensors = {f"weights.{name}": values for name, values in self.weights.items()}
        for name, scale in (("features", self.scaling.features), ("targets", self.scaling.targets)):
            tensors |= {f"{name}.mean": scale.mean, f"{name}.sd": scale.sd}
        return {name: np.asarray(values, order="C") for name, values in tensors.items()}

    @classmethod
    def of(cls, facts: Mapping[str, Any], tensors: Arrays) -> "StoredFold":
        features, targets = (Scale(tensors[f"{n}.mean"], tensors[f"{n}.sd"]) for n in ("features", "targets"))
        if (len(facts["channels"]), len(facts["outputs"])) != (len(features.sd), len(targets.sd)):
            raise ValueError("the weights belong to another model")
        return cls(
            seed=facts["seed"],
            architecture=dict(facts["architecture"]),
            weights={n.removeprefix("weights."): v for n, v in tensors.items() if n.startswith("weights.")},
            scaling=Scaling(tuple(facts["channels"]), features, targets),
            outputs=tuple(facts["outputs"]),
            rate_hz=float(facts["rate_hz"]),
        )


@dataclass(frozen=True, kw_only=True)
class StoredModel:
    features: Mapping[str, Any]  # from `Features.recipe`
    scale: tuple[float, float]  # of the ratings; predictions are kept within it
    per_rater: bool
    folds: tuple[StoredFold, ...] = ()

    @property
    def own_config(self) -> Mapping[str, Any]:
        """The ``_target_`` and settings of a user's LightningModule. Empty for the models built in."""
        return self.folds[0].architecture.get("config", {})

    def trace(self, ratings: Array, outputs: tuple[str, ...], rate_hz: float, start_s: float) -> Signal:
        """(samples, outputs) as a signal within the rating scale. For raters, their mean comes first."""
        values = ratings.T.clip(*self.scale)
        names: tuple[str, ...] = ("prediction",)
        if self.per_rater:
            values, names = (
                np.vstack([values.mean(axis=0), values]),
                (*names, *(f"rater_{n}" for n in outputs)),
            )
        return Signal(values, names=names, rate_hz=rate_hz, start_s=start_s)

    def files(self) -> dict[str, bytes]:
        facts = {
            "format": FORMAT_VERSION,
            "features": dict(self.features),
            "scale": self.scale,
            "per_rater": self.per_rater,
            "folds": [fold.facts() for fold in self.folds],
        }
        return {f"{MODEL}/model.json": json.dumps(facts, indent=1).encode()} | {
            f"{MODEL}/fold_{number}.safetensors": safetensors.numpy.save(fold.tensors())
            for number, fold in enumerate(self.folds)
        }


def read_model(run: Path) -> StoredModel:
    """The model of a run's folder. The model's own folder will do too."""
    require(run.is_dir(), f"{run} is not a folder. Give a run's folder, such as multirun/EXPERIMENT/RUN.")
    folder = run if (run / "model.json").exists() else run / MODEL
    require(
        (folder / "model.json").exists(),
        f"{run} holds no trained model. Runs with evaluation=lstm, ridge or crowd keep one, "
        "unless raterfuse 0.1.0 made them.",
    )
    try:
        facts = json.loads((folder / "model.json").read_bytes())
        require(facts["format"] <= FORMAT_VERSION, f"{folder} is from a newer raterfuse. Upgrade raterfuse.")
        folds = tuple(
            StoredFold.of(fold, safetensors.numpy.load((folder / f"fold_{n}.safetensors").read_bytes()))
            for n, fold in enumerate(facts["folds"])
        )
        if not folds:
            raise ValueError("it lists no fold")
        scale = float(facts["scale"][0]), float(facts["scale"][1])
        return StoredModel(
            features=dict(facts["features"]), scale=scale, per_rater=bool(facts["per_rater"]), folds=folds
        )
    except InputError:
        raise
    except (FileNotFoundError, ValueError, LookupError, TypeError, safetensors.SafetensorError) as error:
        raise InputError(
            f"The model in {folder} is damaged ({error}). Copy it again, or train it again."
        ) from None


def write_trained(outcomes: Mapping[str, Outcome], folder: Path) -> None:
    """Write the models and predictions of a run's evaluations. All but the first go in a folder by name."""
    trained = {name: outcome for name, outcome in outcomes.items() if outcome.files or outcome.predictions}
    for number, (name, outcome) in enumerate(trained.items()):
        home = folder / name if number else folder
        for relative, content in outcome.files.items():
            (home / relative).parent.mkdir(parents=True, exist_ok=True)
            (home / relative).write_bytes(content)
        if outcome.predictions:
            write_signals(outcome.predictions, home / PREDICTIONS)
