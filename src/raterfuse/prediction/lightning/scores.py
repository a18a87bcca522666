"""The callback that scores any LightningModule on the validation clips, and collects what is logged."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from torch import Tensor

from raterfuse.errors import require
from raterfuse.prediction.lightning.network import Batch, concordance, shaped
from raterfuse.prediction.model import MONITORED


class Scores(Callback):
    """Logs `MONITORED`: one CCC over all validation clips joined, averaged over the outputs.

    `curves` holds, for each epoch, the mean training loss and the last value of everything that was logged.
    """

    def __init__(self) -> None:
        self.curves: dict[str, list[float]] = defaultdict(list)
        self._losses: list[Tensor] = []
        self._pairs: list[Tensor] = []  # predictions and targets, as (2, rows, outputs)

    def on_train_batch_end(self, trainer: Trainer, module: LightningModule, outputs: Any, *_: Any) -> None:
        if isinstance(outputs, Mapping) and "loss" in outputs:
            self._losses.append(outputs["loss"].detach() * trainer.accumulate_grad_batches)

    def on_validation_batch_end(
        self, trainer: Trainer, module: LightningModule, outputs: Any, batch: Batch, *_: Any
    ) -> None:
        returned = isinstance(outputs, Mapping) and "predictions" in outputs
        self._add(outputs["predictions"] if returned else module(batch[0]), batch[1])

    def on_validation_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        self._log_score(module)

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        if not trainer.enable_validation:  # the module has no validation_step
            self._validate(trainer, module)
        if self._losses:
            self.curves["loss"].append(torch.stack(self._losses).float().mean().item())
            self._losses.clear()
            require_finite(self.curves["loss"][-1])
        for name, value in trainer.callback_metrics.items():
            if name != "loss":
                self.curves[name].append(float(value))

    @torch.no_grad()
    def _validate(self, trainer: Any, module: LightningModule) -> None:
        module.eval()
        for batch in trainer.datamodule.val_dataloader():
            features, targets = (tensor.to(module.device) for tensor in batch)
            self._add(module(features.to(module.dtype)), targets)
        module.train()
        self._log_score(module)

    def _add(self, predictions: object, targets: Tensor) -> None:
        pair = torch.stack([shaped(predictions, targets.shape).float(), targets.float()])
        self._pairs.append(pair.flatten(1, 2))

    def _log_score(self, module: LightningModule) -> None:
        predictions, targets = torch.cat(self._pairs, dim=1)
        self._pairs.clear()
        ccc, defined = concordance(predictions[None], targets[None])
        module.log(MONITORED, ccc.sum() / defined.sum().clamp(min=1))


def require_finite(values: Any) -> None:
    require(
        np.isfinite(values).all(),
        "The training gave numbers that are not finite. Lower model.learning_rate; "
        "a loss of your own must skip the targets that are NaN, in gaps and in the padding.",
    )
