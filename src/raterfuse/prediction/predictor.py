"""What the predicting evaluations share: the folds, the protocol, the scores, and the model that is kept."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from raterfuse.errors import require
from raterfuse.evaluation.moments import SUMS, ccc_of_sums
from raterfuse.evaluation.trial import Evaluation, Fold, Outcome, Trial
from raterfuse.prediction.problem import Problem, Protocol, pose
from raterfuse.prediction.storing import StoredFold, StoredModel
from raterfuse.ratings import Array, Sampled, Signal
from raterfuse.storage.cache import Arrays

if TYPE_CHECKING:
    import pandas as pd

OPTIMISTIC = "protocol=paper chooses the model on the test clips, so these scores are optimistic."


@dataclass(frozen=True)
class Trained:
    """What is stored of a fit, if it is the one that a fold keeps."""

    architecture: Mapping[str, Any]  # as in `StoredFold`
    weights: Arrays
    predictions: Array  # shaped like the test part's targets


@dataclass(frozen=True, kw_only=True)
class Fitted:
    """One model on one fold."""

    sums: Array  # of the test clips, from `Part.sums`
    validation_ccc: float
    details: Mapping[str, Any] = field(default_factory=dict)  # further columns of the table `fits`
    curves: Mapping[str, Sequence[float]] = field(default_factory=dict)
    trained: Trained | None = None  # may be left out where an earlier seed has a better `validation_ccc`


@dataclass(frozen=True, kw_only=True)
class Predictor(Evaluation):
    """How well features predict the gold standard of clips, and speakers, that the model has not met."""

    headline = "ccc_mean"
    chosen_by = "validation_ccc"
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
        targets = {
            name: Signal(
                clip.values, rate_hz=clip.rate_hz, start_s=clip.start_s, names=getattr(clip, "raters", ())
            )
            for name, clip in self._targets(trial, fold).items()
        }
        return pose(trial.dataset.features, targets, fold.split, protocol=self.protocol, rate_hz=self.rate_hz)

    def evaluate(self, trial: Trial) -> Outcome:
        import pandas as pd

        model = StoredModel(
            features=trial.feature_recipe, scale=_rating_range(trial), per_rater=self.per_rater
        )
        frames, rows = [], []
        curves: dict[str, Sequence[float]] = {}
        predictions: dict[str, Signal] = {}
        notes = [OPTIMISTIC] if self.protocol == "paper" else []
        for fold_number, fold in enumerate(trial.folds):
            problem = self.pose(trial, fold)
            notes += problem.notes
            fits = self.fit(problem, trial)
            frames.append(_moments(problem, fits, fold_number))
            kept = int(np.argmax([fit.validation_ccc for fit in fits]))
            for seed, fit in enumerate(fits):
                scores = {"seed": seed, "fold": fold_number, "validation_ccc": fit.validation_ccc}
                rows.append({**scores, **fit.details, "kept": seed == kept})
                prefix = f"seed_{seed:02}_" + (f"fold_{fold_number}_" if len(trial.folds) > 1 else "")
                curves |= {prefix + name: curve for name, curve in fit.curves.items()}

            trained = fits[kept].trained
            assert trained is not None
            stored = StoredFold(
                seed=kept,
                architecture=trained.architecture,
                weights=trained.weights,
                scaling=problem.scaling,
                outputs=problem.outputs,
                rate_hz=problem.rate_hz,
            )
            model = replace(model, folds=(*model.folds, stored))
            predictions |= self._test_predictions(model, problem, trained, self._targets(trial, fold))

        moments = pd.concat(frames).query("n > 0").astype({"n": int}).reset_index()
        moments.insert(3, "participant", moments["clip"].map(trial.dataset.participant))
        metrics, tables = self._scores(moments, pd.DataFrame(rows))
        return Outcome(
            metrics=metrics,
            tables=tables,
            curves=curves,
            notes=tuple(dict.fromkeys(notes)),
            predictions=predictions,
            files=model.files(),
        )

    def _targets(self, trial: Trial, fold: Fold) -> Mapping[str, Sampled]:
        return trial.dataset.corpus if self.per_rater else fold.gold

    def _test_predictions(
        self, model: StoredModel, problem: Problem, trained: Trained, targets: Mapping[str, Sampled]
    ) -> dict[str, Signal]:
        test = problem.test
        ratings = np.where(test.measured[:, None], problem.scaling.ratings(trained.predictions), np.nan)
        return {
            clip: model.trace(
                rows, problem.outputs, min(self.rate_hz, targets[clip].rate_hz), targets[clip].start_s
            )
            for clip, rows in zip(test.clips, test.by_clip(ratings), strict=True)
        }

    def _scores(
        self, moments: "pd.DataFrame", fits: "pd.DataFrame"
    ) -> tuple[dict[str, float], dict[str, "pd.DataFrame"]]:
        """The metrics and the tables. A seed's score pools the test clips of all folds."""
        with_ccc = moments.assign(clip_ccc=ccc_of_sums(moments[list(SUMS)].to_numpy()))
        by_rater = with_ccc.groupby(["seed", "rater"])
        raters = by_rater[["clip_ccc"]].mean()
        raters.insert(0, "ccc", ccc_of_sums(by_rater[list(SUMS)].sum().to_numpy()))
        seeds = raters.groupby("seed").mean().join(fits.groupby("seed")["validation_ccc"].mean())

        metrics = {
            "ccc_mean": seeds["ccc"].mean(),
            "ccc_sd": seeds["ccc"].std() if len(seeds) > 1 else self.single_fit_sd,
            "clip_ccc_mean": seeds["clip_ccc"].mean(),
            "validation_ccc": seeds["validation_ccc"].mean(),
        } | {f"seed_{seed:02}_ccc": ccc for seed, ccc in seeds["ccc"].items()}
        tables = {"seeds": seeds.reset_index(), "fits": fits}
        if self.per_rater:
            tables |= {"moments": moments, "raters": raters.reset_index()}
        else:
            tables["moments"] = moments.drop(columns="rater")
        return {name: float(value) for name, value in metrics.items()}, tables


def _rating_range(trial: Trial) -> tuple[float, float]:
    """The stated scale, or else the lowest and highest rating of the clips that some fold learns from."""
    names = {name for fold in trial.folds for name in fold.split.train + fold.split.validation}
    clips = [trial.dataset.corpus[name] for name in names]
    values = np.concatenate([clip.scale or clip.values.ravel() for clip in clips])
    return float(np.nanmin(values)), float(np.nanmax(values))


def _moments(problem: Problem, fits: Sequence[Fitted], fold_number: int) -> "pd.DataFrame":
    """`SUMS` for each seed, test clip and output."""
    import pandas as pd

    labels = {"seed": range(len(fits)), "fold": [fold_number], "clip": problem.test.clips}
    index = pd.MultiIndex.from_product([*labels.values(), problem.outputs], names=[*labels, "rater"])
    return pd.DataFrame(np.reshape([fit.sums for fit in fits], (-1, len(SUMS))), index, SUMS)
