"""One LSTM layer's steps, forward and back, compiled by Numba.

Rows ``edges[t]:edges[t + 1]`` of each array are step t, with a row for each clip that is still running, in
whole tiles. Step 0 is the state before the clips begin. The four gates lie side by side, and each is held
as a tanh, since sigmoid(2x) = (1 + tanh(x)) / 2.

All compiled code stays in this file, since Numba's cache does not notice a change to another.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Edges = NDArray[np.int64]

_TARGET = cpu_target.target_context.codegen().magic_tuple()  # the processor, by which Numba keys its cache
# A tile of a matrix product: eight vector registers of sums, which keep two multipliers busy.
ROWS = 4
COLUMNS = 32 if "+avx512f" in str(_TARGET) else 16

_INPUT, _FORGET, _CANDIDATE, _OUTPUT = range(4)  # torch's order
_ONE, _HALF, _SATURATED = np.array([1, 0.5, 8], np.float32)
# A minimax fit of tanh(x) / x as a ratio of polynomials in x^2, from the highest power.
_ABOVE = np.array([1.52924482e-08, 2.19391153e-05, 3.57431279e-03, 1.34467949e-01, 1], np.float32)
_BELOW = np.array([8.54768925e-07, 3.41571773e-04, 2.61748018e-02, 4.67801242e-01, 1], np.float32)

_compiled = numba.njit(cache=True, error_model="numpy", fastmath={"contract"})


@_compiled
def forward(
    edges: Edges,
    inputs: Floats,
    upward: Floats,
    onward: Floats,
    bias: Floats,
    gates: Floats,
    cells: Floats,
    states: Floats,
) -> None:
    """Fill the last three arrays, after step 0."""
    width = cells.shape[1]
    each = gates.reshape(-1, 4, width)
    for t in range(1, len(edges) - 1):
        last, first, end = edges[t - 1 : t + 2]
        now = gates[first:end]
        _affine(now, bias, inputs[first:], upward)
        _affine(now, now, states[last:], onward)
        flat = now.ravel()
        for j in range(len(flat)):
            flat[j] = tanh(flat[j])
        for clip in range(len(now)):
            row = first + clip
            for j in range(width):
                kept = _sigmoid(each[row, _FORGET, j]) * cells[last + clip, j]
                cells[row, j] = kept + _sigmoid(each[row, _INPUT, j]) * each[row, _CANDIDATE, j]
        for row in range(first, end):
            for j in range(width):
                states[row, j] = _sigmoid(each[row, _OUTPUT, j]) * tanh(cells[row, j])


@_compiled
def backward(
    edges: Edges,
    d_states: Floats,
    downward: Floats,
    back: Floats,
    gates: Floats,
    cells: Floats,
    d_inputs: Floats,
    d_bias: Floats,
) -> None:
    """Fill the last two arrays, and replace each gate by the gradient of what went into its tanh."""
    width = cells.shape[1]
    each, carried = gates.reshape(-1, 4, width), np.zeros((3, edges[1], width), np.float32)
    d_later, d_cell, zero = carried[0], carried[1], carried[2]
    for t in range(len(edges) - 2, 0, -1):
        last, first, end = edges[t - 1 : t + 2]
        now = gates[first:end]
        for clip in range(len(now)):
            row = first + clip
            for j in range(width):
                squashed, output = tanh(cells[row, j]), each[row, _OUTPUT, j]
                d_state = d_states[row, j] + d_later[clip, j]
                d_cell[clip, j] += d_state * _sigmoid(output) * _slope(squashed)
                each[row, _OUTPUT, j] = d_state * squashed * _HALF * _slope(output)
            for j in range(width):
                entry, forget, new = each[row, _INPUT, j], each[row, _FORGET, j], each[row, _CANDIDATE, j]
                d, before = d_cell[clip, j], cells[last + clip, j]
                each[row, _INPUT, j] = d * new * _HALF * _slope(entry)
                each[row, _FORGET, j] = d * before * _HALF * _slope(forget)
                each[row, _CANDIDATE, j] = d * _sigmoid(entry) * _slope(new)
                d_cell[clip, j] = d * _sigmoid(forget)
            for j in range(len(d_bias)):
                d_bias[j] += now[clip, j]
        _affine(d_inputs[first:end], zero, now, downward)
        _affine(d_later[: len(now)], zero, now, back)


@_compiled
def tanh(x: np.float32) -> np.float32:
    """Within 4e-7. Unlike a call to the C library, it lets a loop be vectorized."""
    x = min(max(x, -_SATURATED), _SATURATED)
    square, above, below = x * x, _ABOVE[0], _BELOW[0]
    for power in range(1, len(_ABOVE)):
        above, below = above * square + _ABOVE[power], below * square + _BELOW[power]
    return x * above / below


@_compiled
def _sigmoid(gate: np.float32) -> np.float32:
    return _HALF + _HALF * gate


@_compiled
def _slope(gate: np.float32) -> np.float32:
    return _ONE - gate * gate


@_compiled
def _affine(result: Floats, start: Floats, left: Floats, right: Floats) -> None:
    """``result = start + left @ matrix``, where `right` is the matrix in panels of `COLUMNS` columns.

    BLAS would repack the matrix at every step, which costs a third of so small a product.
    """
    for panel in range(len(right)):
        for row in range(0, len(result), ROWS):
            _tile(result, start, left, right, row, panel)  # type: ignore[call-arg]


@intrinsic
def _tile(typing: Any, result: Any, start: Any, left: Any, right: Any, row: Any, panel: Any) -> Any:
    """Spelt out in Numba's low-level API, because a plain loop does not keep its sums in registers."""
    vector, lane_zero = ir.VectorType(ir.FloatType(), COLUMNS), ir.VectorType(ir.IntType(32), COLUMNS)(None)
    number, fused = cgutils.intp_t, ["contract"]

    def generate(context: Any, code: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        result, start, left, right, row, panel = zip(signature.args, arguments, strict=True)

        def at(array: Any, *index: ir.Value, kind: ir.Type = vector) -> ir.Value:
            fields = context.make_array(array[0])(context, code, array[1])
            pointer = cgutils.get_item_pointer(context, code, array[0], fields, index)
            return code.bitcast(pointer, kind.as_pointer())

        rows, column = [code.add(row[1], number(i)) for i in range(ROWS)], code.mul(panel[1], number(COLUMNS))
        sums = [cgutils.alloca_once_value(code, code.load(at(start, i, column), align=4)) for i in rows]
        depth = code.extract_value(context.make_array(left[0])(context, code, left[1]).shape, 1)
        with cgutils.for_range(code, depth) as inner:
            across = code.load(at(right, panel[1], inner.index, number(0)), align=4)
            for i, total in zip(rows, sums, strict=True):
                factor = code.load(at(left, i, inner.index, kind=vector.element))
                factor = code.insert_element(vector(None), factor, number(0))
                term = code.fmul(code.shuffle_vector(factor, factor, lane_zero), across, flags=fused)
                code.store(code.fadd(code.load(total), term, flags=fused), total)
        for i, total in zip(rows, sums, strict=True):
            code.store(code.load(total), at(result, i, column), align=4)

    return numba.void(result, start, left, right, row, panel), generate
