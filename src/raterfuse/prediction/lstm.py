"""The stress paper's evaluation: how well a network learns a gold standard, over repeated seeds."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from raterfuse.dataset import Dataset
from raterfuse.errors import require
from raterfuse.evaluation.moments import ccc_of_sums
from raterfuse.evaluation.trial import Outcome, Trial
from raterfuse.fusion.progress import counted
from raterfuse.prediction.blueprint import Blueprint
from raterfuse.prediction.model import Model, Setup, require_lightning
from raterfuse.prediction.predictor import Fitted, Predictor, Trained
from raterfuse.prediction.problem import Problem
from raterfuse.storage.cache import Arrays, digest, recall, remember, software_version
from raterfuse.threads import one_thread

_MOST_SEEDS = 1000


@dataclass(frozen=True, kw_only=True)
class LSTM(Predictor):
    """Trains the paper's LSTM, or any LightningModule that `model` names, once for each seed."""

    model: Model | Blueprint = field(default_factory=Model)
    trainer: Blueprint | None = None  # None: as `model` says
    callbacks: Mapping[str, Blueprint] | None = None  # None: early stopping and a checkpoint
    seeds: int = 20

    @property
    def setup(self) -> Setup:
        return Setup.of(self.model, self.trainer, self.callbacks)

    def validate(self) -> None:
        super().validate()
        require(
            1 <= self.seeds <= _MOST_SEEDS,
            f"The evaluation's seeds is {self.seeds}; give 1 to {_MOST_SEEDS}.",
        )

    def check(self, dataset: Dataset) -> None:
        require_lightning()
        if not self.setup.is_standard or self.setup.training.device == "cuda":
            from raterfuse.prediction.lightning import training

            training.check(self.setup)

    def evaluate(self, trial: Trial) -> Outcome:
        outcome = super().evaluate(trial)
        fits, notes = outcome.tables["fits"], list(outcome.notes)
        if stuck := (fits["best_epoch"] == 1).sum():
            notes.append(f"{stuck} of {len(fits)} fits never bettered their first epoch; see model.patience.")
        if cut := fits["ran_out"].sum():
            notes.append(f"{cut} of {len(fits)} fits reached trainer.max_epochs before their early stop.")
        return replace(outcome, notes=tuple(notes))

    def fit(self, problem: Problem, trial: Trial) -> list[Fitted]:
        """Each fit is cached as it ends, with its weights if no earlier seed did as well."""
        folder = trial.cache and trial.cache / "lstm"
        recipe = digest(
            software_version(),
            self.setup.identity,
            self.per_rater,
            (problem.train, problem.stopping, problem.test),
        )
        fits, best = [], -np.inf
        for number in counted(range(self.seeds), "Training", "seed"):
            seed = int(digest(trial.seed, number)[:15], 16)
            key = digest(recipe, seed)
            scores, weights = recall(folder, key), None
            if scores is not None and scores["validation_ccc"] > best:
                weights = recall(folder, digest(key, "weights"))
            if scores is None or (weights is None and scores["validation_ccc"] > best):
                scores, weights = self._train(problem, seed, name=f"seed_{number:02}_{key[:8]}")
                if scores["validation_ccc"] > best:
                    remember(folder, digest(key, "weights"), weights.copy)
                remember(folder, key, scores.copy)
            fits.append(self._fitted(scores, weights if scores["validation_ccc"] > best else None))
            best = max(best, fits[-1].validation_ccc)
        return fits

    def _train(self, problem: Problem, seed: int, name: str) -> tuple[Arrays, Arrays]:
        """The fit's scores, and its weights with its predictions. Only here are the test clips read."""
        # Imported late: torch and Lightning take seconds, which a cached run need not spend.
        from raterfuse.prediction.lightning import modules, scores, training

        run = training.train(problem, self.setup, seed, crowd=self.per_rater, name=name)
        with one_thread():
            stopping, test = (
                modules.predict(run.module, part.by_clip(part.features), len(problem.outputs))
                for part in (problem.stopping, problem.test)
            )
        scores.require_finite(stopping)
        by_output = problem.stopping.sums(stopping).sum(axis=0)
        details = {name: getattr(run, name) for name in ("epochs", "best_epoch", "ran_out", "arithmetic")}
        summary = {
            "sums": problem.test.sums(test),
            "validation_ccc": np.array(np.nanmean(ccc_of_sums(by_output))),
            "history": np.array(json.dumps({"details": details, "curves": run.curves})),
        }
        weights = {f"weights.{name}": values for name, values in modules.weights_of(run.module).items()}
        return summary, {"predictions": test, **weights}

    def _fitted(self, scores: Arrays, weights: Arrays | None) -> Fitted:
        history, trained = json.loads(str(scores["history"])), None
        if weights is not None:
            predictions = weights.pop("predictions")
            tensors = {name.removeprefix("weights."): values for name, values in weights.items()}
            trained = Trained(self._architecture(), tensors, predictions)
        return Fitted(
            sums=scores["sums"],
            validation_ccc=float(scores["validation_ccc"]),
            details=history["details"],
            # A user's module may log under names that MLflow refuses.
            curves={re.sub(r"[^a-z0-9]+", "_", name.lower()): c for name, c in history["curves"].items()},
            trained=trained,
        )

    def _architecture(self) -> dict[str, Any]:
        if isinstance(self.model, Model):
            return {"kind": "lstm", "hidden": self.model.hidden, "layers": self.model.layers}
        return {"kind": "own", "config": dict(self.model.node)}


@dataclass(frozen=True, kw_only=True)
class Crowd(LSTM):
    """The LSTM with a crowd layer, which predicts every rater's own trace. No gold standard is involved."""

    per_rater = True
