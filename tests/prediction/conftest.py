import numpy as np
import pytest

from raterfuse import fusion
from raterfuse.dataset import Dataset
from raterfuse.evaluation.splits import Holdout
from raterfuse.evaluation.trial import Fold, Trial
from raterfuse.ratings import Signal
from raterfuse.simulation.raters import simulate


@pytest.fixture(scope="session")
def data():
    """Twenty short clips of ten participants. The first of three features is the truth with noise."""
    corpus, truth = simulate(20, 40)
    rng = np.random.default_rng(0)
    return Dataset(
        name="small",
        corpus=corpus,
        features={
            name: Signal(rng.normal([[1], [0], [0]] * trace, 0.2), rate_hz=1.0)
            for name, trace in truth.items()
        },
        participants={name: f"p{number // 2}" for number, name in enumerate(corpus)},
    )


@pytest.fixture(scope="session")
def trial_of():
    def build(dataset, splitter=None, **details):
        gold = fusion.fuse(dataset.corpus, "mean")
        folds = tuple(Fold(split=split, gold=gold) for split in (splitter or Holdout()).split(dataset))
        return Trial(dataset=dataset, method=fusion.build("mean", {}), gold=gold, folds=folds, **details)

    return build


@pytest.fixture(scope="session")
def trial(data, trial_of):
    return trial_of(data)
