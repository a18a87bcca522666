"""The paper's training as one would first write it, to measure our training's speed and scores against.

Shuffled batches, padded or packed anew at each step, float32, and Adam as it comes.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from raterfuse.metrics import ccc
from raterfuse.prediction.lightning.datamodule import TARGET_SD
from raterfuse.prediction.lightning.network import ccc_loss
from raterfuse.prediction.model import Model
from raterfuse.prediction.problem import Part, Problem

Clip = tuple[Tensor, Tensor]


class Plain:
    def __init__(self, problem: Problem, model: Model, seed: int, *, packed: bool = False) -> None:
        torch.manual_seed(seed)
        self.model, self.packed, width = model, packed, model.hidden
        self.train, self.stopping = _clips(problem.train), _clips(problem.stopping)
        self.layers = nn.ModuleList(
            [
                nn.Linear(problem.train.features.shape[1], width, bias=False),
                nn.LSTM(width, width, model.layers, batch_first=True),
                nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1)),
            ]
        )
        self.optimizer = torch.optim.Adam(self.layers.parameters(), model.learning_rate)

    def epoch(self) -> float:
        """Train on each clip once, and return the validation CCC."""
        for batch in torch.randperm(len(self.train)).split(self.model.batch_size):
            self.optimizer.zero_grad()
            ccc_loss(*self._forward([self.train[i] for i in batch])).backward()
            self.optimizer.step()
        return self.score(self.stopping)

    @torch.no_grad()
    def score(self, clips: list[Clip]) -> float:
        size = self.model.batch_size
        batches = [self._forward(clips[start : start + size]) for start in range(0, len(clips), size)]
        return ccc(*(torch.cat([t.ravel() for t in side]).numpy() for side in zip(*batches, strict=True)))

    def _forward(self, clips: list[Clip]) -> Clip:
        projection, lstm, head = self.layers
        features, targets = zip(*clips, strict=True)
        inputs = projection(pad_sequence(features, batch_first=True))
        if self.packed:
            lengths = [len(clip) for clip in features]
            packed = pack_padded_sequence(inputs, lengths, batch_first=True, enforce_sorted=False)
            states = pad_packed_sequence(lstm(packed)[0], batch_first=True)[0]
        else:
            states = lstm(inputs)[0]
        return head(states), pad_sequence(targets, batch_first=True, padding_value=np.nan)


def _clips(part: Part) -> list[Clip]:
    sides = (part.features, part.targets * TARGET_SD)
    return list(
        zip(*(torch.tensor(rows).float().split(part.lengths.tolist()) for rows in sides), strict=True)
    )
