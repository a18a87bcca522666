"""Fitting the raters so that test clips never move the labels of the others. `fuse` and `run` share it."""

from collections.abc import Collection
from dataclasses import dataclass

from raterfuse.dataset import Dataset
from raterfuse.errors import require
from raterfuse.evaluation.splits import Splitter
from raterfuse.evaluation.trial import Split
from raterfuse.fusion.method import Fit, Method
from raterfuse.ratings import Corpus


def fit_without(method: Method, corpus: Corpus, test: Collection[str]) -> Fit:
    """`method`, fitted on the clips that are not in `test`. The fit can then fuse every clip."""
    held_out = set(test)
    seen = {name: clip for name, clip in corpus.items() if name not in held_out}
    require(seen, "The data list every clip as a test clip, which leaves none to fit the raters on.")
    return method.fit(seen)


def declared_test_clips(dataset: Dataset) -> tuple[str, ...]:
    """The clips that the data themselves set aside for testing."""
    return tuple(clip for clip in dataset.corpus if dataset.split.get(clip) == "test")


@dataclass(frozen=True, kw_only=True)
class Declared(Splitter):
    """What ``split=auto`` does when no model is trained: it holds out the data's own test clips, no more."""

    def split(self, dataset: Dataset) -> tuple[Split, ...]:
        train = tuple(clip for clip in dataset.corpus if dataset.split.get(clip) != "test")
        return (Split(train=train, test=declared_test_clips(dataset)),)
