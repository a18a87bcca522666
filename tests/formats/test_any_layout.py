"""Whatever the layout and the names, a corpus is read rightly, or refused with advice that leads there."""

import numpy as np
import pytest

from raterfuse.datasets import files
from raterfuse.errors import InputError
from raterfuse.settings import configure
from tests.support import layouts

SEEDS = [*range(30), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(30, 300))]


def test_the_names_hold_the_readers_keywords():
    assert {"ann", "joy", "time", "mean", "valence", "trigger", "truth", "clips"} <= {*layouts.KEYWORDS}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_corpus_is_read_rightly_or_the_advice_leads_to_it(seed, tmp_path):
    written = layouts.write(tmp_path, seed)
    try:
        datasets = layouts.read(tmp_path)
    except InputError as error:
        datasets = next((d for d in layouts.outcomes(tmp_path) if layouts.is_right(d, written)), None)
        assert datasets, f"No advice led to the right reading: {error}"
    assert layouts.is_right(datasets, written)

    data = datasets[-1]
    (again,) = files.datasets(configure(files.Files, {"root": tmp_path, **data.settings}))
    assert (again.dimension, list(again.corpus)) == (data.dimension, list(data.corpus))
    for name, clip in data.corpus.items():
        assert again.corpus[name].raters == clip.raters
        np.testing.assert_array_equal(again.corpus[name].values, clip.values)
