"""What a user who knows Lightning would write. Tests of the command line copy this file into a folder."""

import os
import signal
from pathlib import Path

import pytorch_lightning as pl
import torch
from torch import nn

from raterfuse.prediction.lightning import Regressor


class GRU(Regressor):
    def __init__(self, features, outputs, hidden=8, learning_rate=0.02, batch_first=True):
        super().__init__(learning_rate)
        self.gru = nn.GRU(features, hidden, batch_first=batch_first)
        self.head = nn.Linear(hidden, outputs)

    def forward(self, features):
        return self.head(self.gru(features)[0])


class Bare(pl.LightningModule):
    """Nothing of raterfuse's, no validation_step, a lazy layer, dropout and a scheduler."""

    def __init__(self, activation=None, masked=True):
        super().__init__()
        self.save_hyperparameters(ignore="activation")
        self.layers = nn.Sequential(
            nn.LazyLinear(8), activation or nn.Tanh(), nn.Dropout(0.1), nn.Linear(8, 1)
        )

    def forward(self, features):
        return self.layers(features).squeeze(-1)

    def training_step(self, batch, batch_idx):
        loss = self.error(*batch)
        self.log("train/MSE", loss, on_step=False, on_epoch=True)
        return loss

    def error(self, features, targets):
        rated = ~targets[..., 0].isnan() if self.hparams.masked else ...
        return nn.functional.mse_loss(self(features)[rated], targets[..., 0][rated])

    def configure_optimizers(self):
        optimizer = torch.optim.AdamW(self.parameters(), 0.03)
        return [optimizer], [torch.optim.lr_scheduler.StepLR(optimizer, 1, 0.9)]


class Validated(Bare):
    def validation_step(self, batch, batch_idx):
        loss = self.error(*batch)
        self.log("val_loss", loss)
        return loss


class Tally(pl.Callback):
    def __init__(self, path):
        self.path = Path(path)

    def on_train_epoch_end(self, trainer, module):
        with self.path.open("a") as file:
            file.write(f"{trainer.current_epoch} ")


class Signalled(pl.Callback):
    def __init__(self, name):
        self.number = getattr(signal, name)

    def on_train_epoch_start(self, trainer, module):
        os.kill(os.getpid(), self.number)
