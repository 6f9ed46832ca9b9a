import copy

import pytest
import torch
import torch.nn.functional as F

from fairsweep.fairness.shared.masking import read_out
from fairsweep.graph.view import View
from tests.fairness.newer import (
    assert_fairer_than_plain,
    assert_same_weights,
    build,
    dense_adjacency,
    descend,
    normalised,
)
from tests.graphs import double_precision, small_dataset


@pytest.mark.parametrize(("groups", "unknown", "helps"), [(2, 0, True), (3, 20, False)])
def test_epochs_equal_a_dense_loop_over_masks(groups, unknown, helps):
    dataset = small_dataset(groups=groups, unknown=unknown)
    words = ["masks=3", "keep_weight=0.5", "clamp=0.5", f"encoder_helps_discriminator={helps}"]
    words += ["discriminator_steps=2", "classifier_steps=3", "mask_steps=4"]
    with double_precision():
        ours = build(dataset, "fairness=fairvgnn", *(f"fairness.{word}" for word in words))
        model, graph, rng = ours.model, ours.graph, copy.deepcopy(ours.rng)
        mine = model.preparation, model.backbone.layer.linear, model.head, ours.discriminator.layer
        mask, encoder, c, d = theirs = copy.deepcopy(mine)
        of_mask, of_encoder, of_c, of_d = (
            torch.optim.Adam(module.parameters(), lr)
            for module, lr in zip(theirs, (0.001, 0.001, 0.01, 0.001), strict=True)
        )
        spread, known = normalised(dense_adjacency(dataset)), dataset.groups >= 0
        s = F.one_hot(torch.tensor(dataset.groups[known]).long())[:, 1:].double()

        def h(m):
            return encoder(spread @ (graph.x * m))

        def draw():
            noise = F.pad(torch.tensor(rng.logistic(size=(3, graph.x.size(1), 1))), (0, 1))
            return (mask.logits + noise).softmax(2)[..., 0]

        for _ in range(3):
            ours.step()
            fixed = draw().detach()
            for _ in range(2):
                losses = [F.binary_cross_entropy(d(h(m))[known].sigmoid(), s) for m in fixed]
                descend(sum(losses) / 3, of_d, *[of_encoder] * helps)
            for _ in range(3):
                chances = [c(h(m))[graph.train.rows, 0].sigmoid() for m in fixed]
                losses = [F.binary_cross_entropy(p, graph.train.labels) for p in chances]
                descend(sum(losses) / 3, of_c, of_encoder)
            for _ in range(4):
                losses = [
                    (d(h(m))[known].sigmoid() - 1 / groups).square().mean()
                    + 0.5 * (m - 1).square().mean()
                    for m in draw()
                ]
                descend(sum(losses) / 3, of_mask, of_encoder)
            encoder.weight.data.clamp_(-0.5 * fixed.mean(0), 0.5 * fixed.mean(0))
    assert_same_weights(mine, theirs)


@torch.no_grad()
def test_masks_are_gumbel_softmax_draws_and_scores_average_over_hard_ones():
    ours = build(small_dataset(), "fairness=fairvgnn", "fairness.masks=1000")
    model, view = ours.model.eval(), ours.graph.view
    logits = model.preparation.logits.mul_(3).expand(20_000, -1, -1)
    drawn, soft = torch.cat([ours._draw() for _ in range(20)]), F.gumbel_softmax(logits)[..., 0]
    torch.testing.assert_close(torch.std_mean(drawn, 0), torch.std_mean(soft, 0), atol=0.01, rtol=0)
    hard = F.gumbel_softmax(logits, hard=True)[..., 0]
    average = read_out(model.backbone, view, model.head, None, hard).mean(1)
    torch.testing.assert_close(model(view), average, atol=0.03, rtol=0)


@pytest.mark.parametrize("backbone", ["gcn", "gcn2", "sage", "gin", "gat", "linear", "sign", "pyg"])
@torch.no_grad()
def test_in_any_backbone_the_mask_scales_a_feature_and_the_clamp_can_shut_it_out(backbone):
    dataset = small_dataset(columns=15)  # as many features as the layers are wide
    ours = build(dataset, "fairness=fairvgnn", f"backbone={backbone}")
    model, view = ours.model.eval(), ours.graph.view
    chances = model.preparation.logits.softmax(1)[:, 0]
    torch.testing.assert_close(model(view), model.classify(View(view.x * chances, view.edges)))

    before, only = copy.deepcopy(model.state_dict()), torch.eye(16)
    ours._clamp(100 * (1 - only[2]))
    torch.testing.assert_close(model(view.shifted(only[2])), model(view))
    assert not torch.allclose(model(view.shifted(only[3])), model(view))
    changed = [name for name, value in model.state_dict().items() if not value.equal(before[name])]
    assert len(changed) == (2 if backbone == "sage" else 1)


def test_it_masks_the_group_most_and_lowers_the_gap():
    model = assert_fairer_than_plain("fairness=fairvgnn", "trainer.epochs=120")
    assert model.preparation.soft(0.0).argmin() == len(model.preparation.logits) - 1
