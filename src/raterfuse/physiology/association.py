"""A gold standard against self-reports and against skin conductance: section 4.4.3 of the stress paper."""

from dataclasses import dataclass

import numpy as np

from raterfuse.errors import require
from raterfuse.evaluation.trial import Evaluation, Outcome, Trial
from raterfuse.metrics import paired, pearson
from raterfuse.physiology.skin import skin_levels
from raterfuse.ratings import Gold, Signal
from raterfuse.timegrid import onto

_FEWEST = 3  # points for a correlation; with two, r is always 1 or -1


@dataclass(frozen=True, kw_only=True)
class Association(Evaluation):
    """Correlations with the speakers' self-reports and with their skin conductance level (SCL).

    `self_report_r` correlates each clip's mean with its self-report; `scl_r` is the median of each clip's r.
    A missing input gives a note and no error, so that a preset runs on any corpus.
    """

    headline = "scl_r"

    window_s: float = 10.0  # over which the gold standard and the skin conductance level are averaged

    def validate(self) -> None:
        require(self.window_s >= 0.1, f"window_s is {self.window_s}; give 0.1 seconds or more.")

    def evaluate(self, trial: Trial) -> Outcome:
        import pandas as pd

        dataset = trial.dataset
        levels = skin_levels(dataset.eda, trial.cache)
        clips = pd.DataFrame(
            {
                "clip": name,
                "participant": dataset.participant(name),
                "gold_mean": pd.Series(gold.values).mean(),
                "self_report": dataset.self_reports.get(name, np.nan),
                "scl_r": self.windowed_r(gold, levels[name]) if name in levels else np.nan,
            }
            for name, gold in trial.gold.items()
        )
        reported, measured = paired(clips["gold_mean"], clips["self_report"]), clips["scl_r"].dropna()
        metrics = {"self_report_clips": float(len(reported[0])), "scl_clips": float(len(measured))}
        notes = []
        if len(reported[0]) >= _FEWEST:
            metrics["self_report_r"] = pearson(*reported)
        else:
            notes.append(
                f"Fewer than {_FEWEST} clips have a self-report, so there is no r with self-reports."
            )
        if len(measured):
            metrics["scl_r"] = float(measured.median())
        else:
            notes.append(
                f"No clip has EDA for {_FEWEST} windows of {self.window_s:g} s, so there is no r with it."
            )
        return Outcome(metrics=metrics, tables={"clips": clips}, notes=tuple(notes))

    def windowed_r(self, gold: Gold, level: Signal) -> float:
        """Pearson's r over the clip's whole windows. Only samples that both traces have are averaged."""
        skin = onto(level, gold)[0]
        both = np.where(np.isnan(skin + gold.values), np.nan, [gold.values, skin])
        windows = int(gold.duration_s / self.window_s + 1e-9)
        if windows < _FEWEST:
            return np.nan
        clock = Signal(np.zeros(windows), rate_hz=1 / self.window_s)
        means = paired(*onto(Signal(both, rate_hz=gold.rate_hz), clock))
        return pearson(*means) if len(means[0]) >= _FEWEST else np.nan
