"""One seed's network through its epochs, with early stopping."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from raterfuse.errors import require
from raterfuse.prediction.batches import TARGET_SD, Clips, Resident, shuffled_batches
from raterfuse.prediction.model import Model
from raterfuse.prediction.network import Network, pooled_ccc
from raterfuse.prediction.problem import Problem
from raterfuse.storage.cache import Arrays


class Setup:
    """What all seeds of a problem share: the device, the arithmetic and the data."""

    def __init__(self, problem: Problem, model: Model, *, crowd: bool) -> None:
        has_gpu = torch.cuda.is_available()
        require(has_gpu or model.device != "cuda", "model.device is cuda, but torch finds no GPU; use auto.")
        self.device = torch.device("cuda" if has_gpu and model.device != "cpu" else "cpu")
        self.precision = model.precision
        if self.device.type == "cuda":
            self.precision = "float32"  # cuDNN's LSTM would turn bfloat16 into float16, and is slower in it
        elif model.precision == "auto":
            self.precision = "bfloat16" if torch.cpu._is_avx512_bf16_supported() else "float32"
        self.problem, self.model, self.raters = problem, model, len(problem.outputs) if crowd else None
        self.train, self.stopping, self.test = (
            Resident(part, self.device, getattr(torch, self.precision))
            for part in (problem.train, problem.stopping, problem.test)
        )
        self.stopping_rows = self.stopping.in_order(model.batch_size)

    def autocast(self) -> torch.autocast:
        return torch.autocast(
            self.device.type, torch.bfloat16, self.precision == "bfloat16", cache_enabled=False
        )


class Run:
    """Call `begin_epoch` and `end_epoch` in turn until `done`; `network` then has its best weights."""

    def __init__(self, setup: Setup, seed: int) -> None:
        self.setup, self.seed, self.rng = setup, seed, np.random.default_rng(seed)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            self.network = Network(setup.model, setup.problem.train.features.shape[1], setup.raters)
        self.network.to(setup.device)
        self.optimizer = self.network.configure_optimizers()
        self.losses: list[float] = []
        self.scores: list[float] = []
        self.done = False
        self._weights = list(self.network.parameters())
        self._best = [weight.detach().clone() for weight in self._weights]
        self._pending = torch.empty(2)

    def crowded(self) -> bool:
        """Whether the device should take no further seed."""
        return True

    def begin_epoch(self) -> None:
        """On a GPU this only queues the work, so that other seeds can queue theirs."""
        batches = shuffled_batches(self.setup.train.lengths, self.setup.model.batch_size, self.rng)
        self._pending = torch.stack(self._epoch(batches))

    def end_epoch(self) -> None:
        loss, score = self._pending.tolist()
        require(np.isfinite(loss + score), "The training diverged; lower model.learning_rate.")
        self.losses.append(loss)
        self.scores.append(score)
        stale = len(self.scores) - 1 - int(np.argmax(self.scores))
        if not stale:
            self._copy(self._weights, self._best)
        self.done = stale >= self.setup.model.patience or len(self.scores) >= self.setup.model.max_epochs
        if self.done:
            self._copy(self._best, self._weights)

    def summary(self) -> Arrays:
        """The only place where the test clips are read."""
        setup = self.setup
        predictions = self._predict(setup.test, setup.test.in_order(setup.model.batch_size))
        return {
            "sums": setup.problem.test.sums(predictions[:-1].cpu().double().numpy() / TARGET_SD),
            "loss": np.array(self.losses),
            "validation_ccc": np.array(self.scores),
            "arithmetic": np.array(f"{setup.device.type} {setup.precision}"),
        }

    def _epoch(self, batches: list[Clips]) -> tuple[Tensor, Tensor]:
        losses = [self._step(torch.from_numpy(clips), self.setup.train.padded(clips)) for clips in batches]
        return torch.stack(losses).mean(), self._validate()

    def _step(self, clips: Tensor, samples: int) -> Tensor:
        self.optimizer.zero_grad()
        with self.setup.autocast():
            loss = self.network.training_step(self.setup.train.batch(self.setup.train.rows(clips, samples)))
        loss.backward()
        self.optimizer.step()
        return loss.detach()

    def _validate(self) -> Tensor:
        stopping = self.setup.stopping
        return pooled_ccc(self._predict(stopping, self.setup.stopping_rows), stopping.targets)

    @torch.no_grad()
    def _predict(self, part: Resident, batches: list[Tensor]) -> Tensor:
        """Shaped like ``part.targets``, whose last row takes the padding."""
        predictions = torch.empty_like(part.targets)
        with self.setup.autocast():
            for rows in batches:
                predictions[rows] = self.network(part.batch(rows)[0], rows < len(predictions) - 1)
        return predictions

    @torch.no_grad()
    def _copy(self, sources: Sequence[Tensor], targets: Sequence[Tensor]) -> None:
        for source, target in zip(sources, targets, strict=True):
            target.copy_(source)
