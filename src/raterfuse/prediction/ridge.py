"""A linear model with a closed form, which scores a gold standard far sooner than an LSTM."""

from dataclasses import dataclass
from itertools import pairwise
from math import ceil
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from raterfuse.errors import require
from raterfuse.evaluation.trial import Trial
from raterfuse.metrics import ccc
from raterfuse.prediction.lagged import Lagged
from raterfuse.prediction.predictor import Fitted, Predictor, Trained
from raterfuse.prediction.problem import Problem
from raterfuse.ratings import Array
from raterfuse.storage.cache import Arrays, digest, remember, software_version
from raterfuse.threads import one_thread

_MOST_COLUMNS = 12_000  # their products take 1.2 GB
_LONGEST_LAG_S = 86_400


@dataclass(frozen=True, kw_only=True)
class Ridge(Predictor):
    """Ridge regression on the means of each feature over stretches of the past.

    The lagged design depends on the features alone. It is factorized once, and cached, after which a
    target costs one pass over the plain features for all penalties together.
    """

    single_fit_sd = 0.0

    lags_s: tuple[float, ...] = (0, 1, 2, 4, 8, 16, 32)  # where one stretch ends and the next starts
    penalties: tuple[float, ...] = (1e-3, 1e-2, 1e-1, 1.0, 10.0, 100.0)  # for each sample, on standard scores

    def validate(self) -> None:
        super().validate()
        require(
            len(self.lags_s) > 1 and all(0 <= a < b <= _LONGEST_LAG_S for a, b in pairwise(self.lags_s)),
            f"evaluation.ridge.lags_s must be two or more rising times from 0 to {_LONGEST_LAG_S} seconds, "
            "such as [0,1,2,4].",
        )
        require(
            self.penalties and all(0 < penalty < np.inf for penalty in self.penalties),
            "evaluation.ridge.penalties must be one or more positive numbers.",
        )

    def fit(self, problem: Problem, trial: Trial) -> list[Fitted]:
        spans = tuple(pairwise(sorted({ceil(lag * problem.rate_hz - 1e-6) for lag in self.lags_s})))
        require(
            spans, f"evaluation.ridge.lags_s lie within one sample at {problem.rate_hz:g} Hz; widen them."
        )
        train, stopping, test = (
            Lagged(part.features, part.lengths, spans)
            for part in (problem.train, problem.stopping, problem.test)
        )
        # One thread, because a sum's last bits depend on how it is shared out.
        with one_thread():
            weights, offsets = self._solve(
                train, problem.train.targets[:, 0], trial.cache and trial.cache / "ridge"
            )
            candidates = stopping.times(weights) + offsets
            scores = [ccc(candidate, problem.stopping.targets[:, 0]) for candidate in candidates.T]
            best = int(np.argmax(scores))
            predictions = test.times(weights[:, [best]]) + offsets[best]
        tensors = {"weights": weights[:, [best]], "offset": offsets[[best]]}
        fitted = Fitted(
            sums=problem.test.sums(predictions),
            validation_ccc=scores[best],
            details={"penalty": self.penalties[best]},
            trained=Trained({"kind": "ridge", "spans": spans}, tensors, predictions),
        )
        return [fitted]

    def _solve(self, design: Lagged, target: Array, cache: Path | None) -> tuple[Array, Array]:
        """The weights, as (columns, penalties), and the offset for each penalty."""
        rated = ~np.isnan(target)
        key = digest(software_version(), design, rated)
        basis = remember(cache, key, lambda: _factorize(design, rated))
        covariances = design.against(np.nan_to_num(target)) / rated.sum()  # the target's mean is 0
        variances = basis["variances"][:, None]
        rotated = (covariances @ basis["axes"])[:, None] / (variances + self.penalties)
        # A penalty shrinks the prediction, which CCC would punish: give it the target's spread again.
        spread = np.sqrt((variances * rotated**2).sum(axis=0))
        weights = basis["axes"] @ rotated / np.where(spread > 0, spread, 1)
        return weights, -basis["mean"] @ weights


def _factorize(design: Lagged, rated: NDArray[np.bool_]) -> Arrays:
    """The mean and the principal axes of the rated rows."""
    require(
        design.columns <= _MOST_COLUMNS,
        f"The ridge model would have {design.columns} columns, and takes {_MOST_COLUMNS}. "
        "Give fewer features, or fewer evaluation.ridge.lags_s.",
    )
    products, total = np.zeros((design.columns, design.columns)), np.zeros(design.columns)
    for rows, block in design.blocks():
        used = block[rated[rows]]
        products += used.T @ used
        total += used.sum(axis=0)
    mean = total / rated.sum()
    variances, axes = np.linalg.eigh(products / rated.sum() - np.outer(mean, mean))
    return {"mean": mean, "variances": variances.clip(min=0), "axes": axes}
