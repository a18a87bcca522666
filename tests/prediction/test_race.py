import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from raterfuse.prediction.race import rounds


@given(st.integers(1, 500), st.integers(1, 100), st.integers(1, 20))
def test_cells_dwindle_while_seeds_grow_to_all(cells, seeds, finalists):
    counts, trained = np.array(rounds(cells, seeds, finalists)).T
    assert counts[0] == cells and trained[-1] == seeds
    assert (np.diff(counts) < 0).all() and (np.diff(trained) > 0).all()
    assert counts[-1] == (min(cells, finalists) if seeds > 1 else cells)


def test_the_papers_grid_takes_at_most_a_quarter_of_its_fits():
    for cells in (65, 66):  # without and with `consensus`
        counts, trained = np.array(rounds(cells, seeds=20, finalists=4)).T
        for_the_mean = 20 - trained[0]
        assert counts @ np.diff(trained, prepend=0) + for_the_mean <= cells * 20 / 4
