import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from raterfuse.errors import InputError
from raterfuse.metrics import ccc
from raterfuse.prediction.lightning.datamodule import SimilarLengths
from raterfuse.prediction.lightning.network import Network, ccc_loss


@given(st.integers(0, 1000))
def test_the_loss_is_1_minus_the_mean_clip_ccc_summed_over_raters(seed):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(2, 3, 20, 3))
    y[rng.random(y.shape) < 0.2] = np.nan
    y[0, 1:, 0] = y[:, :, 2] = np.nan  # one sample of a clip, and nothing at all of the third rater
    expected = sum(
        1 - np.mean([ccc(x[clip, :, rater], y[clip, :, rater]) for clip in clips])
        for rater, clips in enumerate([(1, 2), (0, 1, 2)])
    )
    predictions = torch.tensor(x, requires_grad=True)
    loss = ccc_loss(predictions, torch.tensor(y))
    loss.backward()
    assert loss.item() == pytest.approx(expected, abs=1e-6)
    assert predictions.grad.isfinite().all() and not predictions.grad[np.isnan(y)].any()


def test_the_loss_takes_one_output_without_its_axis_and_broadcasts_nothing():
    x, y = torch.randn(2, 4, 4, 1)
    assert ccc_loss(x[..., 0], y) == ccc_loss(x, y)
    for wrong in (x[:, -1], x.expand(4, 4, 2), (x, None)):
        with pytest.raises(InputError, match=r"Return one tensor .* \(4, 4, 1\)"):
            ccc_loss(wrong, y)


def test_the_networks_have_the_papers_sizes():
    shared, dense = 88 * 64 + 4 * (4 * 64 * (64 + 64 + 2)) + 65 * 64, 65 * 64
    for raters, expected in ((None, shared + 65), (4, shared + 4 * (dense + 65))):
        assert sum(weight.numel() for weight in Network(88, 64, 4, raters).parameters()) == expected


def test_padding_and_other_clips_do_not_change_a_clips_output():
    network, features = Network(3, 64, 4), torch.randn(2, 12, 3)
    torch.testing.assert_close(network(features)[:1, :7], network(features[:1, :7]))


def test_each_rater_has_layers_of_their_own():
    network = Network(3, 8, 4, raters=3)
    network(torch.randn(9, 2, 3))[..., 1].sum().backward()
    for layer in (network.output.hidden, network.output.output):
        assert layer.weight.grad.reshape(3, -1).any(dim=1).tolist() == [False, True, False]


@given(st.lists(st.integers(2, 500), min_size=1, max_size=60), st.integers(1, 20))
def test_an_epoch_visits_each_clip_once_in_the_fewest_batches(lengths, size):
    batches = list(SimilarLengths(np.array(lengths), size, np.random.default_rng(0)))
    assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
    assert len(batches) == -(-len(lengths) // size) and max(map(len, batches)) <= size


def test_batches_need_little_padding_yet_change_from_epoch_to_epoch():
    rng = np.random.default_rng(0)
    lengths = rng.integers(119, 357, 203)
    sampler = SimilarLengths(lengths, 16, rng)
    first, second = list(sampler), list(sampler)
    assert sum(lengths[clips].max() * len(clips) for clips in first) < 1.1 * lengths.sum()
    assert len(set(map(frozenset, first)) & set(map(frozenset, second))) < 3
