"""A callback that times each epoch of a run, and a bare torch loop on the same batches.

The two take turns in one process, so that a busy machine slows both alike.
"""

import json
import time
from copy import deepcopy
from pathlib import Path
from timeit import timeit

import numpy as np
import torch
from pytorch_lightning import Callback, LightningModule, Trainer

from raterfuse.prediction.lightning import ccc_loss

WARM_UP = 2  # epochs


class Stopwatch(Callback):
    """Writes the mean CPU time of the run's epochs and of the bare ones to ``epochs.json``."""

    def setup(self, trainer: Trainer, module: LightningModule, stage: str) -> None:
        data, self.network = deepcopy(trainer.datamodule), deepcopy(module.cpu(), {id(trainer): None})
        self.loaders = data.train_dataloader(), data.val_dataloader()
        self.optimizer = torch.optim.Adam(self.network.parameters(), module.learning_rate, fused=True)
        self.autocast = torch.autocast("cpu", torch.bfloat16, enabled=trainer.precision == "bf16-mixed")
        self.ours: list[float] = []
        self.bare: list[float] = []

    def on_train_epoch_start(self, trainer: Trainer, module: LightningModule) -> None:
        epoch = trainer.current_epoch
        if epoch:  # the last epoch has ended, its checkpoint included
            self.ours.append(time.process_time() - self.started)
        # Whoever meets a shape first pays for compiling it, so each goes first in every other epoch.
        while epoch % 2 == 0 and len(self.bare) <= epoch:
            self.bare.append(timeit(self.bare_epoch, "gc.enable()", time.process_time, number=1))
        self.started = time.process_time()

    def on_train_end(self, trainer: Trainer, module: LightningModule) -> None:
        pairs = list(zip(self.ours, self.bare, strict=False))[WARM_UP:]
        Path("epochs.json").write_text(json.dumps(np.mean(pairs, axis=0).tolist()))

    def bare_epoch(self) -> None:
        training, validation = self.loaders
        for features, targets in training:
            self.optimizer.zero_grad()
            with self.autocast:
                loss = ccc_loss(self.network.forward(features), targets)
            loss.backward()
            self.optimizer.step()
        with torch.no_grad(), self.autocast:
            for features, targets in validation:
                ccc_loss(self.network.forward(features), targets)
