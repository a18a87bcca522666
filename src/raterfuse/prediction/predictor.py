"""What the predicting evaluations share: the folds, the protocol, and the scores."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from raterfuse.errors import require
from raterfuse.evaluation.moments import SUMS, ccc_of_sums
from raterfuse.evaluation.trial import Evaluation, Fold, Outcome, Trial
from raterfuse.prediction.problem import Problem, Protocol, pose
from raterfuse.ratings import Array, Signal

OPTIMISTIC = "protocol=paper chooses the model on the test clips, so these scores are optimistic."


@dataclass(frozen=True, kw_only=True)
class Fitted:
    """One model on one fold."""

    sums: Array  # of the test clips, from `Part.sums`
    validation_ccc: float
    details: Mapping[str, Any] = field(default_factory=dict)  # further columns of the table `fits`
    curves: Mapping[str, Sequence[float]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Predictor(Evaluation):
    """How well features predict the gold standard of participants whom the model has not met."""

    headline = "ccc_mean"
    needs_split = True
    needs_features = True
    per_rater: ClassVar[bool] = False  # predict each rater's own trace in place of the gold standard
    single_fit_sd: ClassVar[float] = np.nan  # the spread over seeds to report for a single fit

    protocol: Protocol = "honest"
    rate_hz: float = 1.0  # faster ratings are averaged down to this rate

    def validate(self) -> None:
        require(self.rate_hz > 0, f"The evaluation's rate_hz is {self.rate_hz:g}; give a positive rate.")

    @abstractmethod
    def fit(self, problem: Problem, trial: Trial) -> list[Fitted]:
        """A model for each seed."""

    def pose(self, trial: Trial, fold: Fold) -> Problem:
        require(fold.split.test, "A prediction needs held-out clips; use split=auto, holdout or kfold.")
        sources = trial.dataset.corpus if self.per_rater else fold.gold
        targets = {
            name: Signal(
                clip.values, rate_hz=clip.rate_hz, start_s=clip.start_s, names=getattr(clip, "raters", ())
            )
            for name, clip in sources.items()
        }
        return pose(trial.dataset.features, targets, fold.split, protocol=self.protocol, rate_hz=self.rate_hz)

    def evaluate(self, trial: Trial) -> Outcome:
        import pandas as pd

        frames, rows = [], []
        curves: dict[str, Sequence[float]] = {}
        notes = [OPTIMISTIC] if self.protocol == "paper" else []
        for fold_number, fold in enumerate(trial.folds):
            problem = self.pose(trial, fold)
            notes += problem.notes
            fits = self.fit(problem, trial)
            labels = {"seed": range(len(fits)), "fold": [fold_number], "clip": problem.test.clips}
            index = pd.MultiIndex.from_product([*labels.values(), problem.outputs], names=[*labels, "rater"])
            frames.append(pd.DataFrame(np.reshape([fit.sums for fit in fits], (-1, len(SUMS))), index, SUMS))
            for seed, fit in enumerate(fits):
                rows.append(
                    {"seed": seed, "fold": fold_number, "validation_ccc": fit.validation_ccc, **fit.details}
                )
                prefix = f"seed_{seed:02}_" + (f"fold_{fold_number}_" if len(trial.folds) > 1 else "")
                curves |= {prefix + name: curve for name, curve in fit.curves.items()}

        moments = pd.concat(frames).query("n > 0").astype({"n": int}).reset_index()
        moments.insert(3, "participant", moments["clip"].map(trial.dataset.participant))
        by_rater = moments.assign(clip_ccc=ccc_of_sums(moments[list(SUMS)].to_numpy())).groupby(
            ["seed", "rater"]
        )
        raters = by_rater[["clip_ccc"]].mean()
        raters.insert(0, "ccc", ccc_of_sums(by_rater[list(SUMS)].sum().to_numpy()))
        fit_table = pd.DataFrame(rows)
        seeds = raters.groupby("seed").mean().join(fit_table.groupby("seed")["validation_ccc"].mean())

        metrics = {
            "ccc_mean": seeds["ccc"].mean(),
            "ccc_sd": seeds["ccc"].std() if len(seeds) > 1 else self.single_fit_sd,
            "clip_ccc_mean": seeds["clip_ccc"].mean(),
            "validation_ccc": seeds["validation_ccc"].mean(),
        } | {f"seed_{seed:02}_ccc": ccc for seed, ccc in seeds["ccc"].items()}
        tables = {"seeds": seeds.reset_index(), "fits": fit_table}
        if self.per_rater:
            tables |= {"moments": moments, "raters": raters.reset_index()}
        else:
            tables["moments"] = moments.drop(columns="rater")
        return Outcome(
            metrics={name: float(value) for name, value in metrics.items()},
            tables=tables,
            curves=curves,
            notes=tuple(dict.fromkeys(notes)),
        )
