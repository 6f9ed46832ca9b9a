"""The plain programs for wide features train as fairsweep does, from the same weights."""

import pytest
import torch

from benchmarks.corners import PlainFairSIN, PlainLinear, PlainSign
from benchmarks.plain_nifty import PlainNifty
from fairsweep.fairness.fairsin import other_group_means
from tests.fairness.newer import build
from tests.fairness.test_nifty import STILL, copy_weights, iterate_once_per_pair_of_views
from tests.graphs import double_precision, small_dataset

DATASET = small_dataset(columns=80)


def still(encoder):
    return PlainNifty(DATASET, drop_rate=0.0, attribute_rate=0.0, encoder=encoder(DATASET))


@double_precision()
def test_nifty_with_sign():
    ours, plain = build(DATASET, "fairness=nifty", "backbone=sign", *STILL), still(PlainSign)
    plain.model.encoder.layer.bias.data.zero_()
    first = ours.model.backbone.layers[0], plain.model.encoder.layer
    for layer in copy_weights(ours, plain.model, first):
        layer.register_forward_hook(iterate_once_per_pair_of_views)
    for _ in range(5):
        ours.train().step()
        assert ours.eval().validate().item() == pytest.approx(plain.epoch(), abs=1e-6)


@double_precision()
def test_a_backbone_without_weights_trains_the_same_head_without_the_projector():
    ours, plain = build(DATASET, "fairness=nifty", "backbone=linear", *STILL), still(PlainLinear)
    head, theirs = ours.model.head.parametrizations.weight, plain.model.classifier
    theirs.weight_orig.data.copy_(head.original)
    for _ in range(10):
        ours.step()
        plain.epoch()
    torch.testing.assert_close(head.original, theirs.weight_orig, rtol=0, atol=1e-9)


def test_fairsin_in_single_precision():
    ours, plain = build(DATASET, "fairness=fairsin"), PlainFairSIN(DATASET)
    graph, model, (rows, means) = ours.graph, ours.model, other_group_means(ours.graph)
    plain.held_out, plain.examples = (
        (graph.x[rows[at]], means[at]) for at in (ours.held_out, ours.examples)
    )
    mine = ours.estimator, model.backbone.layer.linear, model.head
    for source, target in zip(mine, (plain.estimator, *plain.classifier), strict=True):
        target.load_state_dict(source.state_dict())
    ours.step()
    torch.testing.assert_close(model(graph.view, graph.val.rows), plain.epoch(), rtol=0, atol=2e-3)
