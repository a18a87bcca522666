import numpy as np

from raterfuse.standardize import Scale


def test_rows_taken_in_blocks_give_numpys_moments():
    rng = np.random.default_rng(0)
    rows = np.where(rng.random((2500, 3)) < 0.2, np.nan, rng.normal([0, 1e6, -3], [1, 2, 1e-3], (2500, 3)))
    scale = Scale.of(rows)
    np.testing.assert_allclose([scale.mean, scale.sd], [np.nanmean(rows, 0), np.nanstd(rows, 0)])
