"""FairGB (Li et al., 2024): train on mixtures of counterfactual pairs, and balance the groups."""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from pydantic import Field
from torch import Tensor

from fairsweep.backbones.base import Backbone
from fairsweep.components import Share
from fairsweep.data.dataset import UNKNOWN, Dataset
from fairsweep.errors import UserError
from fairsweep.fairness.plain import Balanced
from fairsweep.fairness.virtual_nodes import VirtualNodes
from fairsweep.graph.pattern import select

MIXING = 2.0  # both parameters of the Beta distribution


class Mixture(NamedTuple):
    """One virtual node per training node."""

    partners: np.ndarray  # positions among the training nodes
    shares: np.ndarray  # λ, the node's own part
    picked: np.ndarray  # a sample of each training node's neighbours
    hosts: np.ndarray  # whose sample the virtual node takes: the node's or the partner's


class FairGB(Balanced):
    """A cell holds the training nodes of one label and group. Its number is 2 group + label."""

    def __init__(
        self,
        *parts: Any,
        eta: Share,
        mix_neighbours: bool,
        warmup_epochs: Annotated[int, Field(ge=0)],
        **settings: Any,
    ) -> None:
        super().__init__(*parts, **settings)
        self.eta, self.mix_neighbours, self.warmup_left = eta, mix_neighbours, warmup_epochs
        graph = self.graph
        rows = graph.train.rows.cpu().numpy()
        labels = graph.train.labels.cpu().numpy().astype(np.intp)
        self.cells = _cells(labels, graph.groups[rows], range(graph.group_count))
        self.known = self.cells >= 0
        present = np.unique(self.cells[self.known])
        self.members = [np.flatnonzero(self.cells == cell) for cell in present]
        self.other_label = [np.flatnonzero(self.cells == cell ^ 1) for cell in present]
        self.other_group = [
            np.flatnonzero(self.known & (labels == cell % 2) & (self.cells != cell))
            for cell in present
        ]
        self.membership = graph.tensor(self.cells[:, None] == present)
        self.virtual = VirtualNodes(graph.structure, rows)
        self.neighbour_counts = np.diff(graph.structure.adjacency.offsets) - 1

    @classmethod
    def require(cls, data: Dataset, backbone: type[Backbone]) -> None:
        rows = data.rows("train")
        _cells(data.labels[rows], data.groups[rows], data.group_names)

    def step(self) -> float:
        if self.warmup_left:
            self.warmup_left -= 1
            return super().step()
        return self.optimizer.descend(self.mixed_loss(self.draw()))

    def draw(self) -> Mixture:
        """A node of unknown group has no counterfactual, so it is its own partner."""
        rng, count = self.rng, len(self.cells)
        pools = self.other_label if rng.random() < self.eta else self.other_group
        partners = np.arange(count)
        for members, pool in zip(self.members, pools, strict=True):
            partners[members] = rng.choice(pool, len(members))
        counts = np.minimum(self.virtual.sizes, rng.choice(self.neighbour_counts, count))
        shares, hosts = rng.beta(MIXING, MIXING, count), np.arange(count)
        if self.mix_neighbours:
            hosts = np.where(rng.random(count) < shares, hosts, partners)
        return Mixture(partners, shares, self.virtual.pick(counts, rng), hosts)

    def mixed_loss(self, mixture: Mixture) -> Tensor:
        graph, view = self.graph, self.augmenter.view(self.graph.x)
        partners, share = graph.structure.tensor(mixture.partners), graph.tensor(mixture.shares)
        x = view.features(graph.train.rows)
        mixed = select(x, partners).lerp(x, share[:, None])
        scores = self.virtual.scores(self.model, view, mixed, mixture.picked, mixture.hosts)

        def both(values: Tensor) -> Tensor:
            """Of each node, and then of each partner."""
            return torch.cat([values, select(values, partners)])

        shares, membership = torch.cat([share, 1 - share]), both(self.membership)
        labels = both(graph.train.labels)
        losses = F.binary_cross_entropy_with_logits(scores.repeat(2), labels, reduction="none")
        contributions = (shares * -(-losses.detach()).expm1()) @ membership
        weights = contributions.min() / (contributions + 1e-6)
        usual = weights.mean()  # for a node in no cell
        return (shares * (usual + membership @ (weights - usual))) @ losses / len(scores)


def _cells(labels: np.ndarray, groups: np.ndarray, names: Sequence[object]) -> np.ndarray:
    """Each training node's cell, which is negative if its group is unknown."""
    present = np.unique(groups[groups != UNKNOWN])
    if len(present) < 2:
        raise UserError("fairness=fairgb needs training nodes from two groups")
    for group in present:
        if len(np.unique(labels[groups == group])) < 2:
            raise UserError(
                "fairness=fairgb needs both labels among each group's training nodes, and group "
                f"{names[group]} has only one"
            )
    return 2 * groups.astype(np.intp) + labels
