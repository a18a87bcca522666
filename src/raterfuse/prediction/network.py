"""The stress paper's networks and their loss. Tensors are (samples, clips, channels), padded at the end."""

import torch
from pytorch_lightning import LightningModule
from torch import Tensor, nn

from raterfuse.prediction.model import Model
from raterfuse.prediction.recurrence import Packing, suits

Batch = tuple[Tensor, Tensor]  # features, and targets that are NaN in gaps and in the padding


def concordance(predictions: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Lin's CCC along the first axis, and where it is defined: on two samples or more. Elsewhere it is 0."""
    rated = ~targets.isnan()
    count = rated.sum(dim=0)
    share, targets = rated / count.clamp(min=1), targets.nan_to_num()
    mean_x, mean_y = (share * predictions).sum(dim=0), (share * targets).sum(dim=0)
    x, y = predictions - mean_x, targets - mean_y
    spread = (share * (x * x + y * y)).sum(dim=0) + (mean_x - mean_y) ** 2
    return 2 * (share * x * y).sum(dim=0) / (spread + 1e-12), count > 1


def ccc_loss(predictions: Tensor, targets: Tensor) -> Tensor:
    """1 minus the mean of the clips' CCCs, summed over the outputs that have a clip in the batch."""
    ccc, defined = concordance(predictions, targets)
    return (((1 - ccc) * defined).sum(dim=0) / defined.sum(dim=0).clamp(min=1)).sum()


def pooled_ccc(predictions: Tensor, targets: Tensor) -> Tensor:
    """The CCC over all rows of (rows, outputs), averaged over the outputs that have any."""
    ccc, defined = concordance(predictions, targets)
    return ccc.sum() / defined.sum().clamp(min=1)


class CrowdLayer(nn.Module):
    """A hidden layer and an output of its own for each rater, computed for all raters together."""

    def __init__(self, hidden: int, raters: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(hidden, raters * hidden)
        self.output = nn.Linear(hidden, raters)  # row r reads only rater r's hidden layer

    def forward(self, shared: Tensor) -> Tensor:
        own = self.hidden(shared).relu().unflatten(-1, self.output.weight.shape)
        return (own * self.output.weight).sum(dim=-1) + self.output.bias


class Network(LightningModule):
    """A projection, stacked one-way LSTM layers, a hidden layer, and one output or a crowd layer.

    A sample's output depends on no later sample, so padding changes nothing. `training.train` drives
    the module without a ``Trainer``, which can fit it too.
    """

    def __init__(self, model: Model, features: int, raters: int | None = None) -> None:
        super().__init__()
        self.learning_rate = model.learning_rate
        self.projection = nn.Linear(features, model.hidden, bias=False)
        self.lstm = nn.LSTM(model.hidden, model.hidden, model.layers)
        self.hidden = nn.Linear(model.hidden, model.hidden)
        self.output = nn.Linear(model.hidden, 1) if raters is None else CrowdLayer(model.hidden, raters)

    def forward(self, features: Tensor, wanted: Tensor | None = None) -> Tensor:
        """With `wanted`, a clip's outputs mean nothing after the last sample that it marks."""
        if not suits(features, self.lstm.hidden_size):
            return self._head(self.lstm(self.projection(features))[0])
        packing = Packing(torch.ones(features.shape[:2], dtype=torch.bool) if wanted is None else wanted)
        return packing.unpack(self._head(packing.run(self.lstm, self.projection(packing.pack(features)))))

    def training_step(self, batch: Batch, index: int = 0) -> Tensor:
        features, targets = batch
        return ccc_loss(self(features, ~targets.isnan().all(dim=-1)), targets)

    def configure_optimizers(self) -> torch.optim.Adam:
        on_gpu = self.device.type == "cuda"
        return torch.optim.Adam(self.parameters(), self.learning_rate, fused=True, capturable=on_gpu)

    def _head(self, states: Tensor) -> Tensor:
        hidden = self.hidden(states).relu()
        if isinstance(self.output, CrowdLayer):
            return self.output(hidden)
        # In bfloat16 the output would move in steps larger than an untrained network's whole range.
        with torch.autocast(states.device.type, enabled=False):
            return self.output(hidden.float())
