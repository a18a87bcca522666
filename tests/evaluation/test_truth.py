import numpy as np
import pytest

import raterfuse as rf
from raterfuse.dataset import Dataset
from raterfuse.evaluation.moments import SUMS, ccc_of_sums
from raterfuse.evaluation.trial import Trial
from raterfuse.evaluation.truth import Truth
from raterfuse.simulation.raters import simulate


def test_the_blocks_of_a_clip_add_up_to_its_score_even_far_from_zero():
    corpus, truth = simulate(2, 95)
    corpus = {name: rf.Ratings(clip.values + 1e7, rate_hz=1.0) for name, clip in corpus.items()}
    signals = {name: rf.Signal(trace + 1e7, rate_hz=1.0) for name, trace in truth.items()}
    dataset = Dataset(name="simulated", corpus=corpus, truth=signals)
    tables = (
        Truth().evaluate(Trial(dataset=dataset, method=rf.Consensus(), gold=rf.fuse(corpus), folds=())).tables
    )
    by_clip = tables["blocks"].groupby("clip")
    assert by_clip["block"].apply(list).tolist() == [list(range(10))] * 2
    assert ccc_of_sums(by_clip[list(SUMS)].sum().to_numpy()) == pytest.approx(
        np.array(tables["clips"]["ccc"])
    )
