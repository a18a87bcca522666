"""The stress paper's evaluation: how well an LSTM learns a gold standard, over repeated seeds."""

from dataclasses import dataclass, field, replace
from importlib.metadata import version

from raterfuse.errors import require
from raterfuse.evaluation.trial import Outcome, Trial
from raterfuse.prediction.model import Model
from raterfuse.prediction.predictor import Fitted, Predictor
from raterfuse.prediction.problem import Problem
from raterfuse.storage.cache import Arrays, code_version, digest, recall, remember

_MOST_SEEDS = 1000


@dataclass(frozen=True, kw_only=True)
class LSTM(Predictor):
    model: Model = field(default_factory=Model)
    seeds: int = 20

    def validate(self) -> None:
        super().validate()
        require(
            1 <= self.seeds <= _MOST_SEEDS,
            f"The evaluation's seeds is {self.seeds}; give 1 to {_MOST_SEEDS}.",
        )

    def evaluate(self, trial: Trial) -> Outcome:
        outcome = super().evaluate(trial)
        fits, notes = outcome.tables["fits"], list(outcome.notes)
        if stuck := (fits["best_epoch"] == 1).sum():
            notes.append(f"{stuck} of {len(fits)} fits never bettered their first epoch; see model.patience.")
        if cut := (fits["epochs"] - fits["best_epoch"] < self.model.patience).sum():
            notes.append(f"{cut} of {len(fits)} fits reached model.max_epochs before their early stop.")
        return replace(outcome, notes=tuple(notes))

    def fit(self, problem: Problem, trial: Trial) -> list[Fitted]:
        folder = trial.cache and trial.cache / "lstm"
        parts = (problem.train, problem.stopping, problem.test)
        recipe = digest(
            code_version("prediction", "evaluation"),
            version("torch"),
            replace(self.model, gpu_seeds=1),
            self.per_rater,
            parts,
        )
        seeds = [int(digest(trial.seed, number)[:15], 16) for number in range(self.seeds)]
        stored = {seed: recall(folder, digest(recipe, seed)) for seed in seeds}
        if missing := [seed for seed, arrays in stored.items() if not arrays]:
            # Imported late: torch and Lightning take seconds, which a cached run need not spend.
            from raterfuse.prediction.training import train

            for run in train(problem, self.model, missing, crowd=self.per_rater):
                stored[run.seed] = remember(folder, digest(recipe, run.seed), run.summary)
        return [_fitted(arrays) for arrays in stored.values() if arrays]


@dataclass(frozen=True, kw_only=True)
class Crowd(LSTM):
    """The LSTM with a crowd layer, which predicts every rater's own trace. No gold standard is involved."""

    per_rater = True


def _fitted(stored: Arrays) -> Fitted:
    scores = stored["validation_ccc"]
    return Fitted(
        sums=stored["sums"],
        validation_ccc=float(scores.max()),
        details={
            "epochs": len(scores),
            "best_epoch": int(scores.argmax()) + 1,
            "arithmetic": str(stored["arithmetic"]),
        },
        curves={name: stored[name].tolist() for name in ("loss", "validation_ccc")},
    )
