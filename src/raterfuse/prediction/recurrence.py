"""``nn.LSTM`` in float32 on a CPU, through `kernels`.

At this width torch's own kernels spend nearly half their time outside the matrix products, and they can
skip padding only at a far greater cost.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from raterfuse.prediction import kernels
from raterfuse.prediction.kernels import COLUMNS, ROWS

_WIDEST = 512  # wider layers' weights leave the processor's cache, and torch is faster


def suits(features: Tensor, width: int) -> bool:
    """Whether the kernels can run this batch, and faster than torch."""
    plain = features.is_cpu and features.dtype == torch.float32
    return plain and width % COLUMNS == 0 and width <= _WIDEST and features.shape[1] >= ROWS - 1


class Packing:
    """A batch as the rows of `kernels`, up to each clip's last wanted sample. Longest first packs best."""

    def __init__(self, wanted: Tensor) -> None:
        clips = wanted.shape[1]
        reach = np.r_[clips, (wanted.numpy() * np.arange(1, clips + 1)).max(axis=1)]
        counts = -(-np.maximum.accumulate(reach[::-1])[::-1] // ROWS) * ROWS
        self.edges = np.r_[0, counts.cumsum()]
        # Step 0 and the rows that fill a tile borrow any sample, and the samples left out borrow any row.
        steps, columns = np.nonzero(np.arange(counts[0]) < counts[:, None])
        self._samples = torch.from_numpy((steps - 1).clip(0) * clips + columns.clip(max=clips - 1))
        self._rows = torch.from_numpy((self.edges[1:-1, None] + np.arange(clips)).clip(max=len(steps) - 1))
        self.earlier = torch.from_numpy((self.edges[steps - 1] + columns)[counts[0] :])

    def pack(self, batch: Tensor) -> Tensor:
        return batch.flatten(0, 1).index_select(0, self._samples)

    def unpack(self, rows: Tensor) -> Tensor:
        return rows[self._rows]

    def run(self, lstm: nn.LSTM, rows: Tensor) -> Tensor:
        """The last layer's states. The LSTM is one-way, and as wide as its inputs."""
        halves = torch.tensor([0.5, 0.5, 1, 0.5]).repeat_interleave(lstm.hidden_size)  # for the sigmoids
        for upward, onward, *biases in lstm.all_weights:
            rows = _Layer.apply(self, rows, *(halves * part for part in (upward.T, onward.T, sum(biases))))
        return rows


class _Layer(torch.autograd.Function):
    """`upward` weighs the inputs, and `onward` the layer's own last state."""

    @staticmethod
    def forward(ctx: Any, packing: Packing, inputs: Tensor, *weights: Tensor) -> Tensor:
        (upward, onward, bias), first = weights, packing.edges[1]
        gates = inputs.new_empty(len(inputs), len(bias))
        cells, states = torch.empty_like(inputs), torch.empty_like(inputs)
        cells[:first] = states[:first] = 0
        laid_out = _panels(upward), _panels(onward), bias.expand(first, -1)
        kernels.forward(packing.edges, *_arrays(inputs, *laid_out, gates, cells, states))
        ctx.packing = packing
        ctx.save_for_backward(inputs, upward, onward, gates, cells, states)
        return states

    @staticmethod
    def backward(ctx: Any, d_states: Tensor) -> tuple[Tensor | None, ...]:
        inputs, upward, onward, gates, cells, states = ctx.saved_tensors
        packing, first = ctx.packing, ctx.packing.edges[1]
        d_inputs, d_bias = torch.empty_like(inputs), gates.new_zeros(gates.shape[1])
        d_inputs[:first] = 0
        laid_out = _panels(upward.T), _panels(onward.T)
        kernels.backward(packing.edges, *_arrays(d_states, *laid_out, gates, cells, d_inputs, d_bias))
        torch.autograd.graph.increment_version(gates)  # overwritten, so torch must refuse a second pass
        sides = inputs[first:], states.index_select(0, packing.earlier)
        return None, d_inputs, *(side.T @ gates[first:] for side in sides), d_bias


def _panels(matrix: Tensor) -> Tensor:
    return matrix.unflatten(1, (-1, COLUMNS)).transpose(0, 1)


def _arrays(*tensors: Tensor) -> list[kernels.Floats]:
    return [tensor.detach().contiguous().numpy() for tensor in tensors]
