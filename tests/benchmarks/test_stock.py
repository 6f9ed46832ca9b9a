"""The baselines must do the work that they are compared on."""

import pytest
import torch

from benchmarks.graphs import settings
from benchmarks.stock import BACKBONES, StockNifty, StockPlain
from fairsweep.components import factory
from tests.graphs import double_precision, small_dataset


def state(network):
    return dict([*network.named_parameters(), *network.named_buffers()])


def size(network):
    return sum(parameter.numel() for parameter in network.parameters())


@pytest.mark.parametrize("kind", BACKBONES)
def test_a_stock_encoder_is_as_large_as_the_backbone(kind):
    ours = factory(settings(f"backbone={kind}")["backbone"])(7)
    assert size(StockPlain(small_dataset(), kind, csr=False).encoder) == size(ours)


@pytest.mark.parametrize("program", [StockPlain, StockNifty])
@pytest.mark.parametrize("kind", BACKBONES)
@double_precision()
def test_the_csr_path_trains_as_the_edge_list(kind, program):
    listed, csr = (program(small_dataset(), kind, csr=csr) for csr in (False, True))
    for name, tensor in state(csr.model).items():
        tensor.data.copy_(state(listed.model)[name.replace("first.lin.bias", "first.bias")])
    losses = []
    for baseline in (listed, csr):
        torch.manual_seed(0)
        if program is StockNifty:
            baseline.val_edges = baseline.edge_views()
            baseline.val_features = baseline.feature_views()
        losses.append([baseline.epoch() for _ in range(3)])
    assert losses[1] == pytest.approx(losses[0], abs=1e-7)
