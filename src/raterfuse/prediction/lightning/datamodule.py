"""A fold's training and validation clips, in batches of similar length."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from pytorch_lightning import LightningDataModule
from torch.utils.data import DataLoader, Sampler

from raterfuse.prediction.lightning.network import Batch
from raterfuse.prediction.problem import Part, Problem

# About the spread of the paper's targets on 0 to 1, for which its learning rate was chosen.
TARGET_SD = 0.2
_JITTER = 0.05  # clips whose lengths differ by less than about this share meet in batches at random
_GRAIN = 4  # padded lengths are multiples of this, because torch compiles its LSTM for each new shape


class ClipData(LightningDataModule):
    """The clips that train and those that stop the training. No hook or callback can look at others."""

    def __init__(self, problem: Problem, batch_size: int, seed: int) -> None:
        super().__init__()
        self.train, self.stopping = problem.train, problem.stopping
        self.batch_size, self.rng = batch_size, np.random.default_rng(seed)

    def train_dataloader(self) -> DataLoader[Batch]:
        return _loader(self.train, SimilarLengths(self.train.lengths, self.batch_size, self.rng))

    def val_dataloader(self) -> DataLoader[Batch]:
        return _loader(self.stopping, SimilarLengths(self.stopping.lengths, self.batch_size))


class SimilarLengths(Sampler[list[int]]):
    """Batches that need little padding. With `rng`, they and their order change from epoch to epoch."""

    def __init__(self, lengths: NDArray[np.intp], size: int, rng: np.random.Generator | None = None) -> None:
        self.lengths, self.rng = lengths, rng
        full, spare = divmod(len(lengths), size)
        self.sizes = [size] * full + ([spare] if spare else [])

    def __len__(self) -> int:
        return len(self.sizes)

    def __iter__(self) -> Iterator[list[int]]:
        if self.rng is None:
            yield from _cut(np.argsort(-self.lengths, kind="stable"), self.sizes)
            return
        jittered = self.lengths * np.exp(self.rng.uniform(-_JITTER, _JITTER, len(self.lengths)))
        # Were the batch that is not full always the last, the longest clips would weigh more in every epoch.
        batches = _cut(np.argsort(jittered), self.rng.permutation(self.sizes).tolist())
        yield from (batches[number] for number in self.rng.permutation(len(batches)))


def padded(clips: Sequence[Batch]) -> Batch:
    samples = _GRAIN * int(np.ceil(max(len(features) for features, _ in clips) / _GRAIN))
    features = torch.zeros(len(clips), samples, clips[0][0].shape[1])
    targets = torch.full((len(clips), samples, clips[0][1].shape[1]), torch.nan)
    for row, (own_features, own_targets) in enumerate(clips):
        features[row, : len(own_features)], targets[row, : len(own_targets)] = own_features, own_targets
    return features, targets


def _cut(order: NDArray[np.intp], sizes: Sequence[int]) -> list[list[int]]:
    return [batch.tolist() for batch in np.split(order, np.cumsum(sizes)[:-1])]


def _loader(part: Part, batches: SimilarLengths) -> DataLoader[Batch]:
    features, targets = torch.from_numpy(part.features), torch.from_numpy(part.targets * TARGET_SD).float()
    lengths = part.lengths.tolist()
    clips = list(zip(features.split(lengths), targets.split(lengths), strict=True))
    return DataLoader(clips, batch_sampler=batches, collate_fn=padded)  # type: ignore[arg-type]
