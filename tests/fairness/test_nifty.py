"""NIFTY beside the plain PyTorch Geometric program, from the same weights."""

import numpy as np
import pytest
import torch

from benchmarks.careful_nifty import CarefulNifty
from benchmarks.plain_nifty import PlainNifty
from fairsweep.components import factory
from fairsweep.fairness.nifty.spectral import SpectralNorm
from fairsweep.training.fit import build_method
from tests.graphs import double_precision, load, on_cpu, settings, small_dataset

STILL = ("augmenter=random", "augmenter.edge_drop_rate=0", "augmenter.attribute_rate=0")


def copy_weights(method, networks, first=None):
    """Returns the linear maps of `networks`. `first` is each encoder's, unless they are GCNs."""
    model = method.model
    own, theirs = first or (model.backbone.layer.linear, networks.encoder.lin)
    ours = [m.parametrizations.weight for m in (own, model.head)]
    stack = method.siamese.parametrizations.weight
    weights = [*(each.original for each in ours), *stack.original]
    vectors = [*(each[0].left[0] for each in ours), *stack[0].left[:, 0]]
    heads = (*networks.projector[::3], *networks.predictor[::3])
    layers = [theirs, networks.classifier, *heads]
    for layer, weight, vector in zip(layers, weights, vectors, strict=True):
        layer.weight_orig.data.copy_(weight)
        layer.weight_u.copy_(vector)
    return layers


def iterate_once_per_pair_of_views(layer, *_):
    if layer.training:
        (norm,) = layer._forward_pre_hooks.values()
        norm.n_power_iterations = 1 - norm.n_power_iterations


def both_validation_losses(dataset, overrides, *, same_iterations=True):
    chosen = settings(*overrides, "trainer.epochs=40")
    torch.manual_seed(0)
    method = build_method(on_cpu(dataset), chosen, np.random.default_rng(0))
    plain = PlainNifty(dataset, drop_rate=0.0, attribute_rate=0.0)
    for layer in copy_weights(method, plain.model):
        if same_iterations:
            layer.register_forward_hook(iterate_once_per_pair_of_views)
    history = factory(chosen["trainer"])().fit(method)
    return history.val_loss, [plain.epoch() for _ in history.val_loss]


@pytest.mark.parametrize(
    ("columns", "overrides"),
    [(6, STILL), (70, STILL), (6, ("augmenter=none",))],
    ids=["linear form", "wide features", "stored views"],
)
@double_precision()
def test_validation_losses_equal_the_plain_programs(columns, overrides):
    ours, plain = both_validation_losses(small_dataset(columns=columns), overrides)
    assert ours == pytest.approx(plain, abs=1e-7)


@double_precision()
def test_validation_losses_equal_the_plain_programs_on_german(shared_data):
    ours, plain = both_validation_losses(load("dataset=german", folder=shared_data), STILL)
    assert ours == pytest.approx(plain, rel=1e-7)


def test_single_precision_and_one_power_iteration_per_step_change_little():
    ours, plain = both_validation_losses(small_dataset(), STILL, same_iterations=False)
    assert ours == pytest.approx(plain, abs=0.02)
    assert plain[0] - plain[-1] > 0.2


def test_the_careful_baseline_trains_as_the_plain_one():
    losses = []
    with double_precision():
        for kind in (PlainNifty, CarefulNifty):
            torch.manual_seed(0)
            baseline = kind(small_dataset(), drop_rate=0.3, delta=0.4, related=True)
            losses.append([baseline.epoch() for _ in range(5)])
    assert losses[1] == pytest.approx(losses[0], abs=1e-7)


@pytest.mark.parametrize("shape", [(1, 5), (7, 3), (4, 6, 6)])
def test_spectral_norm_converges_to_the_largest_singular_value(shape):
    torch.manual_seed(0)
    weight = torch.randn(shape)
    norm = SpectralNorm(weight)
    for _ in range(100):
        normalised = norm(weight)
    expected = weight / torch.linalg.matrix_norm(weight, 2, keepdim=True)
    torch.testing.assert_close(normalised, expected)
    torch.testing.assert_close(norm.eval()(2 * weight), expected)
