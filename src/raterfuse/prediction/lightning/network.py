"""The stress paper's networks, their loss, and a base class for networks of your own.

A batch is a pair of tensors, features and targets, each (clips, samples, channels) and padded at the end.
"""

import torch
from pytorch_lightning import LightningModule
from torch import Tensor, nn

from raterfuse.errors import InputError

Batch = tuple[Tensor, Tensor]  # the targets are NaN in gaps and in the padding


def concordance(predictions: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Lin's CCC of each clip and output, and where it is defined: on two samples or more. Else it is 0."""
    rated = ~targets.isnan()
    count = rated.sum(dim=1, keepdim=True)
    share, targets = rated / count.clamp(min=1), targets.nan_to_num()

    def mean(values: Tensor) -> Tensor:
        return (share * values).sum(dim=1, keepdim=True)

    mean_x, mean_y = mean(predictions), mean(targets)
    x, y = predictions - mean_x, targets - mean_y
    spread = mean(x * x + y * y) + (mean_x - mean_y) ** 2
    return (2 * mean(x * y) / (spread + 1e-12))[:, 0], count[:, 0] > 1


def ccc_loss(predictions: Tensor, targets: Tensor) -> Tensor:
    """The stress paper's loss: 1 minus the mean of the clips' concordance correlation coefficients.

    Args:
        predictions: (clips, samples, outputs), or (clips, samples) for one output.
        targets: (clips, samples, outputs). NaN is left out.

    Returns:
        The loss, summed over the outputs that have a clip in the batch.

    Example:
        >>> trace = torch.arange(5.0).reshape(1, 5, 1)
        >>> round(ccc_loss(trace, trace + 1).item(), 3)
        0.2
    """
    ccc, defined = concordance(shaped(predictions, targets.shape), targets)
    return (((1 - ccc) * defined).sum(dim=0) / defined.sum(dim=0).clamp(min=1)).sum()


def shaped(predictions: object, shape: tuple[int, ...]) -> Tensor:
    """What a ``forward`` returned, as (clips, samples, outputs). Other shapes would broadcast unnoticed."""
    found = tuple(predictions.shape) if isinstance(predictions, Tensor) else f"a {type(predictions).__name__}"
    if isinstance(predictions, Tensor) and tuple(shape) in (found, (*found, 1)):
        return predictions.reshape(shape)
    raise InputError(
        f"The model's forward returned {found}. Return one tensor of (clips, samples, outputs), "
        f"here {tuple(shape)}."
    )


class Regressor(LightningModule):
    """A ``LightningModule`` that trains with Adam on `ccc_loss`. A subclass adds layers and ``forward``.

    Args:
        learning_rate: Adam's.

    Example:
        >>> class Linear(Regressor):
        ...     def __init__(self, features, outputs):
        ...         super().__init__(learning_rate=0.01)
        ...         self.layer = nn.Linear(features, outputs)
        ...
        ...     def forward(self, features):
        ...         return self.layer(features)
        >>> Linear(features=88, outputs=1)(torch.zeros(16, 60, 88)).shape
        torch.Size([16, 60, 1])
    """

    def __init__(self, learning_rate: float = 2e-4) -> None:
        super().__init__()
        self.learning_rate = learning_rate

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        features, targets = batch
        return ccc_loss(self(features), targets)

    def validation_step(self, batch: Batch, batch_idx: int) -> dict[str, Tensor]:
        """The run pools these predictions over the batches, and logs their CCC as ``validation_ccc``."""
        return {"predictions": self(batch[0])}

    def configure_optimizers(self) -> torch.optim.Optimizer:
        # In mixed precision, Lightning refuses to clip the gradients of a fused optimizer.
        fused = not self.trainer.gradient_clip_val
        return torch.optim.Adam(self.parameters(), self.learning_rate, fused=fused)


class CrowdLayer(nn.Module):
    """A hidden layer and an output of its own for each rater, computed for all raters together."""

    def __init__(self, hidden: int, raters: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(hidden, raters * hidden)
        self.output = nn.Linear(hidden, raters)  # row r reads only rater r's hidden layer

    def forward(self, shared: Tensor) -> Tensor:
        own = self.hidden(shared).relu().unflatten(-1, self.output.weight.shape)
        return (own * self.output.weight).sum(dim=-1) + self.output.bias


class Network(Regressor):
    """A projection, stacked one-way LSTM layers, a hidden layer, and one output or a crowd layer.

    A sample's output depends on no later sample, so padding changes nothing.
    """

    def __init__(
        self, features: int, hidden: int, layers: int, raters: int | None = None, learning_rate: float = 2e-4
    ) -> None:
        super().__init__(learning_rate)
        self.projection = nn.Linear(features, hidden, bias=False)
        self.lstm = nn.LSTM(hidden, hidden, layers, batch_first=True)
        self.hidden = nn.Linear(hidden, hidden)
        self.output = nn.Linear(hidden, 1) if raters is None else CrowdLayer(hidden, raters)

    def forward(self, features: Tensor) -> Tensor:
        hidden = self.hidden(self.lstm(self.projection(features))[0]).relu()
        if isinstance(self.output, CrowdLayer):
            return self.output(hidden)
        # In bfloat16 the output would move in steps larger than an untrained network's whole range.
        with torch.autocast(features.device.type, enabled=False):
            return self.output(hidden.to(self.output.weight.dtype))
