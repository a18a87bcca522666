"""A gold standard against a known truth."""

from dataclasses import dataclass

import numpy as np

from raterfuse.dataset import Dataset
from raterfuse.errors import require
from raterfuse.evaluation.moments import SUMS, sums_of
from raterfuse.evaluation.trial import Evaluation, Outcome, Trial
from raterfuse.metrics import ccc, mse, pearson
from raterfuse.timegrid import onto

_SCORES = {"r": pearson, "mse": mse, "ccc": ccc}
_BLOCKS = 10


@dataclass(frozen=True, kw_only=True)
class Truth(Evaluation):
    """Pearson's r, MSE and CCC, each averaged over the clips that have a truth, and CCC over them joined.

    The table "blocks" has sums over ten equal stretches of each clip, with the gold standard as x. They
    give an interval where there are too few clips for one.
    """

    headline = "r"

    def check(self, dataset: Dataset) -> None:
        require(
            dataset.truth.keys() & dataset.corpus.keys(),
            f"{dataset.name} has no known truth. Use evaluation=held_out, which needs only ratings, "
            "or evaluation=lstm with audio or features.",
        )

    def evaluate(self, trial: Trial) -> Outcome:
        import pandas as pd

        dataset = trial.dataset
        pairs = {
            clip: (gold.values, onto(dataset.truth[clip], gold)[0])
            for clip, gold in trial.gold.items()
            if clip in dataset.truth
        }
        clips = pd.DataFrame(
            {"clip": clip, "participant": dataset.participant(clip)}
            | {name: score(*pair) for name, score in _SCORES.items()}
            for clip, pair in pairs.items()
        )
        all_gold, all_truth = (np.concatenate(side) for side in zip(*pairs.values(), strict=True))
        level = np.nanmean(all_truth)  # taken from both, or the sums would lose precision far from zero
        blocks = pd.DataFrame(
            [
                (clip, number, *sums_of(*block))
                for clip, pair in pairs.items()
                for number, block in enumerate(np.array_split(np.array(pair) - level, _BLOCKS, axis=1))
            ],
            columns=["clip", "block", *SUMS],
        )
        metrics = {name: float(clips[name].mean()) for name in _SCORES}
        metrics["pooled_ccc"] = ccc(all_gold, all_truth)
        return Outcome(metrics=metrics, tables={"clips": clips, "blocks": blocks})
