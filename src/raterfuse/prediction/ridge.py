"""A linear probe with a closed form, to screen many gold standards before any LSTM is trained."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from threadpoolctl import threadpool_limits

from raterfuse.errors import require
from raterfuse.evaluation.trial import Trial
from raterfuse.formats.cache import Arrays, code_version, digest, remember
from raterfuse.metrics import ccc
from raterfuse.prediction.predictor import Fitted, Predictor
from raterfuse.prediction.problem import Part, Problem
from raterfuse.ratings import Array

_MOST_COLUMNS = 12_000  # their products take 1.2 GB
_LONGEST_LAG = 10**6
_BLOCK = 2**21  # values of the lagged design that are in memory at a time


@dataclass(frozen=True, kw_only=True)
class Ridge(Predictor):
    """Ridge regression on the means of each feature over stretches of the past.

    The lagged design depends on the features alone. It is factorized once, and cached, after which a
    target costs two passes over the plain features for all penalties together.
    """

    lone_sd = 0.0

    lags: tuple[int, ...] = (0, 1, 2, 4, 8, 16, 32)  # in samples: where one stretch ends and the next starts
    penalties: tuple[float, ...] = (1e-3, 1e-2, 1e-1, 1.0, 10.0, 100.0)  # for each sample, on standard scores

    def validate(self) -> None:
        super().validate()
        require(
            len(self.lags) > 1 and all(0 <= a < b <= _LONGEST_LAG for a, b in pairwise(self.lags)),
            f"evaluation.ridge.lags must be two or more rising counts of samples from 0 to {_LONGEST_LAG}, "
            "such as [0,1,2,4].",
        )
        require(
            self.penalties and all(0 < penalty < np.inf for penalty in self.penalties),
            "evaluation.ridge.penalties must be one or more positive numbers.",
        )

    def fit(self, problem: Problem, trial: Trial) -> list[Fitted]:
        # One thread, because a sum's last bits depend on how it is shared out.
        with threadpool_limits(1):
            weights, offsets = self._solve(problem.train, trial)
            candidates = self._predict(problem.stopping, weights) + offsets
            scores = [ccc(candidate, problem.stopping.targets[:, 0]) for candidate in candidates.T]
            best = int(np.argmax(scores))
            sums = problem.test.sums(self._predict(problem.test, weights[:, [best]]) + offsets[best])
        return [Fitted(sums=sums, validation_ccc=scores[best], details={"penalty": self.penalties[best]})]

    def _solve(self, train: Part, trial: Trial) -> tuple[Array, Array]:
        """The weights, as (columns, penalties), and the offset for each penalty."""
        rated = ~np.isnan(train.targets[:, 0])
        key = digest(code_version("prediction"), train.features, train.lengths, rated, self.lags)
        basis = remember(trial.cache and trial.cache / "ridge", key, lambda: self._factorize(train, rated))
        # Looking ahead in the target is the transpose of looking back in the features.
        backwards = np.nan_to_num(train.targets[::-1])
        ahead = np.hstack(list(self._stretches(backwards, train.lengths[::-1])))[::-1]
        covariances = (ahead.T @ train.features).ravel() / rated.sum()  # the target's mean is 0
        variances = basis["variances"][:, None]
        rotated = (covariances @ basis["axes"])[:, None] / (variances + self.penalties)
        # A penalty shrinks the prediction, which CCC would punish: give it the target's spread again.
        spread = np.sqrt((variances * rotated**2).sum(axis=0))
        weights = basis["axes"] @ rotated / np.where(spread > 0, spread, 1)
        return weights, -basis["mean"] @ weights

    def _factorize(self, train: Part, rated: np.ndarray) -> Arrays:
        columns = train.features.shape[1] * (len(self.lags) - 1)
        require(
            columns <= _MOST_COLUMNS,
            f"The ridge probe would have {columns} columns, and takes {_MOST_COLUMNS}. "
            "Give fewer features, or fewer evaluation.ridge.lags.",
        )
        products, total = np.zeros((columns, columns)), np.zeros(columns)
        for clips in np.split(np.arange(len(train.clips)), _cuts(train.starts * columns // _BLOCK)):
            rows = slice(train.starts[clips[0]], train.starts[clips[0]] + train.lengths[clips].sum())
            design = np.hstack(list(self._stretches(train.features[rows], train.lengths[clips])))[rated[rows]]
            products += design.T @ design
            total += design.sum(axis=0)
        mean = total / rated.sum()
        variances, axes = np.linalg.eigh(products / rated.sum() - np.outer(mean, mean))
        return {"mean": mean, "variances": variances.clip(min=0), "axes": axes}

    def _predict(self, part: Part, weights: Array) -> Array:
        """Weighting comes before lagging, so that a few columns are lagged in place of every feature."""
        by_stretch = weights.reshape(len(self.lags) - 1, -1, weights.shape[1])
        weighted = np.tensordot(part.features, by_stretch, (1, 1))
        spans = enumerate(pairwise(self.lags))
        return np.sum([_means(weighted[:, i], part.lengths, *span) for i, span in spans], axis=0)

    def _stretches(self, rows: np.ndarray, lengths: np.ndarray) -> Iterator[Array]:
        return (_means(rows, lengths, near, far) for near, far in pairwise(self.lags))


def _means(rows: np.ndarray, lengths: np.ndarray, near: int, far: int) -> Array:
    """The mean of the rows that lie `near` to ``far - 1`` back. Before its start, a clip counts as 0."""
    running = np.zeros((len(rows) + 1, rows.shape[1]))
    np.cumsum(rows, axis=0, dtype=np.float64, out=running[1:])
    first, after = np.repeat(np.cumsum(lengths) - lengths, lengths), np.arange(1, len(rows) + 1)
    return (running[np.maximum(after - near, first)] - running[np.maximum(after - far, first)]) / (far - near)


def _cuts(labels: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.diff(labels)) + 1
