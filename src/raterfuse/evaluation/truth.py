"""A gold standard against a known truth."""

from dataclasses import dataclass

import numpy as np

from raterfuse.dataset import Dataset
from raterfuse.errors import require
from raterfuse.evaluation.trial import Evaluation, Outcome, Trial
from raterfuse.metrics import ccc, mse, pearson
from raterfuse.timegrid import onto

_SCORES = {"r": pearson, "mse": mse, "ccc": ccc}


@dataclass(frozen=True, kw_only=True)
class Truth(Evaluation):
    """Pearson's r, MSE and CCC, each averaged over the clips that have a truth, and CCC over them joined."""

    headline = "r"

    def check(self, dataset: Dataset) -> None:
        require(
            dataset.truth.keys() & dataset.corpus.keys(),
            f"{dataset.name} has no known truth. Use evaluation=held_out, which needs only ratings, "
            "or evaluation=lstm with audio or features.",
        )

    def evaluate(self, trial: Trial) -> Outcome:
        import pandas as pd

        truth = trial.dataset.truth
        pairs = {
            clip: (gold.values, onto(truth[clip], gold)[0])
            for clip, gold in trial.gold.items()
            if clip in truth
        }
        clips = pd.DataFrame(
            {"clip": clip} | {name: score(*pair) for name, score in _SCORES.items()}
            for clip, pair in pairs.items()
        )
        metrics = {name: float(clips[name].mean()) for name in _SCORES}
        metrics["pooled_ccc"] = ccc(*(np.concatenate(side) for side in zip(*pairs.values(), strict=True)))
        return Outcome(metrics=metrics, tables={"clips": clips})
