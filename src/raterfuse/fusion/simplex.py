"""Least squares over shares: numbers that are 0 or more and sum to 1."""

import numpy as np

from raterfuse.ratings import Array

_DAMPING = 1e-9  # of the largest curvature: directions that the data leave open stay where they were


def on_simplex(gram: Array, moment: Array, start: Array) -> Array:
    """The shares `x` that minimize ``d' gram d / 2 - moment' d`` for the step ``d = x - start``.

    >>> on_simplex(np.eye(2), np.array([-3.0, 1.0]), np.array([0.5, 0.5])).round(6)
    array([0., 1.])
    """
    from scipy.optimize import nnls

    size = gram.diagonal().max()
    if size <= 0:
        return start
    root = np.linalg.cholesky(gram / size + _DAMPING * np.eye(len(gram)))
    wanted = root.T @ start + np.linalg.solve(root, moment / size)
    # Where the shares sum to 1, `wanted` is itself a mix of the columns. That makes the problem the
    # shortest mix of columns, whose solution one more row fixes up to a factor.
    columns = root.T - wanted[:, None]
    columns /= np.linalg.norm(columns, axis=0).max() or 1.0
    system = np.vstack([columns, np.ones(len(gram))])
    shares = nnls(system, np.append(np.zeros(len(gram)), 1.0), maxiter=50 * len(gram))[0]
    return shares / shares.sum()
