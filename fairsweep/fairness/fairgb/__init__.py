"""FairGB (Li et al., 2024): train on mixtures of counterfactual pairs, and balance the groups."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple, Unpack

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from fairsweep.backbones.base import Backbone
from fairsweep.components import Share
from fairsweep.data.dataset import UNKNOWN, Dataset
from fairsweep.errors import UserError
from fairsweep.fairness.base import Loss, Optimiser, Parts
from fairsweep.fairness.fairgb.virtual_nodes import VirtualNodes
from fairsweep.fairness.plain import Balanced
from fairsweep.graph.devices import Draws
from fairsweep.graph.pattern import select


class Mixture(NamedTuple):
    """One virtual node per training node."""

    partners: Tensor  # positions among the training nodes
    shares: Tensor  # λ, the node's own part
    picked: Tensor  # a sample of each training node's neighbours, as ones and zeros
    hosts: Tensor  # whose sample the virtual node takes: the node's or the partner's


class FairGB(Balanced):
    """A cell holds the training nodes of one label and group. Its number is 2 group + label."""

    capturable = True

    def __init__(
        self,
        parts: Parts,
        *,
        eta: Share,
        mix_neighbours: bool,
        warmup_epochs: Annotated[int, Field(ge=0)],
        **optimiser: Unpack[Optimiser],
    ) -> None:
        super().__init__(parts, **optimiser)
        self.eta, self.mix_neighbours, self.warmup_epochs = eta, mix_neighbours, warmup_epochs
        self.warmup_left = warmup_epochs
        graph = self.graph
        rows = graph.train.rows.cpu().numpy()
        labels = graph.train.labels.cpu().numpy().astype(np.intp)
        cells = _cells(labels, graph.groups[rows], range(graph.group_count))
        self.membership = graph.tensor(cells[:, None] == np.unique(cells[cells >= 0]))
        self.pools, self.starts, self.sizes = map(graph.structure.tensor, _pools(cells))
        self.virtual = VirtualNodes(graph.structure, rows)
        self.neighbour_counts = graph.structure.degree.long() - 1
        self.draws = Draws(self.rng, graph.device)

    @classmethod
    def require(cls, data: Dataset, backbone: type) -> None:
        rows = data.rows("train")
        _cells(data.labels[rows], data.groups[rows], data.group_names)

    @classmethod
    def capturable_with(cls, backbone: type[Backbone]) -> bool:
        """Attention needs the grown graph's own structure, which is built anew in each epoch."""
        return backbone.needs != "edges"

    def step(self) -> Loss:
        if self.warmup_left:
            self.warmup_left -= 1
            return super().step()
        return self.optimizer.descend(self.mixed_loss(self.draw()))

    def draw(self) -> Mixture:
        draws, count = self.draws, len(self.membership)
        across_labels = draws.uniform(1) < self.eta
        starts, sizes = (
            pair[0].where(across_labels, pair[1]) for pair in (self.starts, self.sizes)
        )
        partners = self.pools[starts + draws.below(sizes, count)]
        wanted = self.neighbour_counts[draws.below(len(self.neighbour_counts), count)]
        picked = self.virtual.pick(wanted.minimum(self.virtual.sizes), self.rng)
        first, second, third = draws.uniform(3, count)  # their median follows Beta(2, 2)
        shares = third.clamp(first.minimum(second), first.maximum(second))
        hosts = torch.arange(count, device=shares.device)
        if self.mix_neighbours:
            hosts = torch.where(draws.uniform(count) < shares, hosts, partners)
        return Mixture(partners, shares.to(self.graph.x.dtype), picked, hosts)

    def mixed_loss(self, mixture: Mixture) -> Tensor:
        graph, view = self.graph, self.augmenter.view(self.graph.x)
        partners, share = mixture.partners, mixture.shares
        x = view.features(graph.train.rows)
        mixed = select(x, partners).lerp(x, share[:, None])
        scores = self.virtual.scores(self.model, view, mixed, mixture.picked, mixture.hosts)

        def both(values: Tensor) -> Tensor:
            """Of each node, and then of each partner."""
            return torch.cat([values, select(values, partners)])

        shares, membership = torch.cat([share, 1 - share]), both(self.membership)
        labels = both(graph.train.labels)
        losses = self.task.loss(scores.repeat(2), labels, reduction="none")
        contributions = (shares * -(-losses.detach()).expm1()) @ membership
        weights = contributions.min() / (contributions + 1e-6)
        usual = weights.mean()  # for a node in no cell
        return (shares * (usual + membership @ (weights - usual))) @ losses / len(scores)


def _pools(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Possible partners, and where each node's start and how many they are: across labels, groups.

    A node of unknown group has no counterfactual, so it is its own partner.
    """
    pools, known = [np.arange(len(cells))], cells >= 0
    starts, sizes = np.tile(pools[0], (2, 1)), np.ones((2, len(cells)), dtype=int)
    for cell in np.unique(cells[known]):
        other_group = known & (cells % 2 == cell % 2) & (cells != cell)
        for kind, members in enumerate([cells == cell ^ 1, other_group]):
            starts[kind, cells == cell] = sum(map(len, pools))
            sizes[kind, cells == cell] = members.sum()
            pools.append(np.flatnonzero(members))
    return np.concatenate(pools), starts, sizes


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
