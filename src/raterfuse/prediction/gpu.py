"""Training on a GPU, which one network this small leaves nearly idle.

Each seed records its step once as a CUDA graph, and replays it on a stream of its own. Seeds then run
side by side, yet each runs the same kernels as it would alone, and so gives the same numbers.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from raterfuse.prediction.batches import Clips
from raterfuse.prediction.run import Run, Setup


class GraphedRun(Run):
    def __init__(self, setup: Setup, seed: int) -> None:
        super().__init__(setup, seed)
        # A graph has one shape: full batches, as long as the longest clip.
        everyone = np.arange(len(setup.train.lengths))
        self._clips = torch.from_numpy(everyone[: setup.model.batch_size]).to(setup.device)
        self._stream = torch.cuda.Stream()
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            self._replay_step = self._record(lambda: self._step(self._clips, setup.train.padded(everyone)))
            self._replay_validation = self._record(self._validate)
            # Undo the rehearsal.
            self._copy(self._best, self._weights)
            for state in self.optimizer.state.values():
                for value in state.values():
                    value.zero_()

    def crowded(self) -> bool:
        free, total = torch.cuda.mem_get_info()
        return free < total / 2  # the sweep's other jobs need room too

    def begin_epoch(self) -> None:
        with torch.cuda.stream(self._stream):
            super().begin_epoch()

    def end_epoch(self) -> None:
        with torch.cuda.stream(self._stream):
            super().end_epoch()
        if self.done:
            self._stream.synchronize()

    def _epoch(self, batches: list[Clips]) -> tuple[Tensor, Tensor]:
        table = np.full((len(batches), len(self._clips)), -1)
        for row, clips in zip(table, batches, strict=True):
            row[: len(clips)] = clips
        losses = []
        # Pinned, because a plain copy would wait for the other seeds' work.
        for row in torch.from_numpy(table).pin_memory().to(self.setup.device, non_blocking=True):
            self._clips.copy_(row)
            losses.append(self._replay_step())
        return torch.stack(losses).mean(), self._replay_validation()

    def _record(self, work: Callable[[], Tensor]) -> Callable[[], Tensor]:
        work()  # a rehearsal: the libraries and the optimizer set themselves up, which cannot be recorded
        torch.cuda.empty_cache()  # finished seeds' memory cannot be reclaimed during the recording
        graph = torch.cuda.CUDAGraph()
        graph.capture_begin()
        result = work()
        graph.capture_end()

        def replay() -> Tensor:
            graph.replay()
            return result.clone()

        return replay
