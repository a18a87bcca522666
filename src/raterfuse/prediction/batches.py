"""Clips that stay on the training device as tensors, and the order in which they are visited."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from raterfuse.prediction.network import Batch
from raterfuse.prediction.problem import Part

Clips = NDArray[np.intp]

# About the spread of the paper's targets on 0 to 1, for which its learning rate was chosen.
TARGET_SD = 0.2
_JITTER = 0.05  # clips whose lengths differ by less than about this share meet in batches at random
_GRAIN = 4  # padded lengths are multiples of this, because each new shape costs a compilation


class Resident:
    """One `Part` on a device. The clip number -1 is an empty clip, to fill a batch."""

    def __init__(self, part: Part, device: torch.device, dtype: torch.dtype) -> None:
        self.lengths = part.lengths
        padding = ((0, 1), (0, 0))  # one row, which every padded sample reads
        targets = np.pad(part.targets * TARGET_SD, padding, constant_values=np.nan)
        self.targets = torch.from_numpy(targets).to(device, torch.float32)
        self._features = torch.from_numpy(np.pad(part.features, padding)).to(device, dtype)
        self._spans = torch.from_numpy(np.pad([part.starts, part.lengths], padding[::-1])).to(device)

    def padded(self, clips: Clips) -> int:
        return -(-int(self.lengths[clips].max()) // _GRAIN) * _GRAIN

    def rows(self, clips: Tensor, samples: int) -> Tensor:
        """Where each of the (samples, clips) lies in `targets`."""
        starts, lengths = self._spans[:, clips]
        ticks = torch.arange(samples, device=clips.device)[:, None]
        return torch.where(ticks < lengths, starts + ticks, len(self.targets) - 1)

    def batch(self, rows: Tensor) -> Batch:
        return torch.embedding(self._features, rows), torch.embedding(self.targets, rows)

    def in_order(self, size: int) -> list[Tensor]:
        """The `rows` of batches that cover every clip with the least padding."""
        order = _longest_first(np.arange(len(self.lengths)), self.lengths)
        batches = np.split(order, range(size, len(order), size))
        return [self.rows(torch.from_numpy(c).to(self.targets.device), self.padded(c)) for c in batches]


def shuffled_batches(lengths: NDArray[np.intp], size: int, rng: np.random.Generator) -> list[Clips]:
    """One epoch: batches of clips of similar length, in random order.

    The one batch that is not full falls anywhere in the order of lengths. Were it always the last, the
    longest clips would weigh more than the others in every epoch.
    """
    order = np.argsort(lengths * np.exp(rng.uniform(-_JITTER, _JITTER, len(lengths))))
    full, spare = divmod(len(lengths), size)
    sizes = rng.permutation([size] * full + [spare] * (spare > 0))
    batches = np.split(order, np.cumsum(sizes)[:-1])
    return [_longest_first(batches[i], lengths) for i in rng.permutation(len(batches))]


def _longest_first(clips: Clips, lengths: NDArray[np.intp]) -> Clips:
    return clips[np.argsort(-lengths[clips], kind="stable")]
