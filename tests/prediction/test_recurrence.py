import numpy as np
import pytest
import torch
from torch import nn

from raterfuse.prediction import kernels
from raterfuse.prediction.recurrence import Packing, suits


def compiled(lstm, inputs, wanted):
    packing = Packing(wanted)
    return packing.unpack(packing.run(lstm, packing.pack(inputs)))


def test_the_rational_tanh_is_accurate_bounded_and_keeps_nan():
    x = np.r_[np.linspace(-12, 12, 20001), 1e-20, 1e30, -np.inf].astype(np.float32)
    found = np.array([kernels.tanh(value) for value in x])
    np.testing.assert_allclose(found, np.tanh(x.astype(float)), rtol=4e-7)
    assert np.abs(found).max() < 1 + 4e-7 and np.isnan(kernels.tanh(np.float32("nan")))


@pytest.mark.parametrize("seed", range(12))
def test_states_and_gradients_equal_torchs_in_double_precision(seed):
    """Clips in any order, with gaps, some of them never wanted, and inputs that saturate the gates."""
    rng = np.random.default_rng(seed)
    samples, clips, layers = (int(rng.integers(1, most)) for most in (40, 20, 4))
    width = int(rng.choice([32, 64, 96]))
    wanted = np.arange(samples)[:, None] < rng.integers(0, samples + 1, clips)
    wanted &= rng.random(wanted.shape) < 0.8
    wanted[0, 0] = True
    wanted = torch.from_numpy(wanted)
    torch.manual_seed(seed)
    lstm, inputs = nn.LSTM(width, width, layers), rng.choice([1, 30]) * torch.randn(samples, clips, width)
    pull = torch.randn(int(wanted.sum()), width)

    def with_gradients(run, dtype):
        given = inputs.to(dtype).requires_grad_()
        states = run(lstm.to(dtype), given)[wanted]
        return states, *torch.autograd.grad(states, [given, *lstm.parameters()], pull.to(dtype))

    ours = with_gradients(lambda lstm, given: compiled(lstm, given, wanted), torch.float32)
    theirs = with_gradients(lambda lstm, given: lstm(given)[0], torch.float64)
    for found, expected in zip(ours, theirs, strict=True):
        torch.testing.assert_close(found.double(), expected, rtol=0, atol=2e-5 * expected.abs().max().item())


def test_padding_is_skipped_in_whole_tiles():
    wanted = torch.arange(5)[:, None] < torch.tensor([5, 3, 3, 3, 2, 1])
    assert np.diff(Packing(wanted).edges).tolist() == [8, 8, 8, 4, 4, 4]


def test_a_second_backward_pass_is_refused_since_the_first_overwrites_the_gates():
    total = compiled(nn.LSTM(32, 32), torch.ones(3, 4, 32), torch.ones(3, 4, dtype=torch.bool)).sum()
    total.backward(retain_graph=True)
    with pytest.raises(RuntimeError, match="inplace"):
        total.backward()


def test_only_float32_in_whole_tiles_reaches_the_kernels_which_check_no_bounds():
    batch = torch.zeros(5, 16, 88)
    assert suits(batch, 64) and not suits(batch, 50) and not suits(batch.bfloat16(), 64)
