"""NIFTY-GCN written the ordinary PyTorch Geometric way: the baseline for speed and for results.

It has no optimisation and no waste: stock `GCNConv`, an edge list resampled for every view, and no
logging or checkpoint files inside the loop. Related columns get equal weights.
"""

import copy
from typing import Any

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils import spectral_norm
from torch_geometric.nn import GCNConv, Linear

from fairsweep.data.dataset import Dataset

WIDTH, SIMILARITY_WEIGHT, TAU = 16, 0.6, 0.09


def linear(inputs: int, outputs: int, bias: bool = True) -> nn.Module:
    layer = nn.Linear(inputs, outputs, bias=bias)
    nn.init.xavier_uniform_(layer.weight)
    if bias:
        nn.init.zeros_(layer.bias)
    return spectral_norm(layer)


def edge_list(dataset: Dataset) -> Tensor:
    return torch.tensor(np.stack([dataset.adjacency.sources, dataset.adjacency.targets])).long()


class Networks(nn.Module):
    def __init__(self, features: int, encoder: nn.Module | None) -> None:
        super().__init__()
        self.encoder = encoder or GCNConv(features, WIDTH)
        if encoder is None:
            self.encoder.lin = linear(features, WIDTH, bias=False)
        for layer in encoder.modules() if encoder else ():
            if isinstance(layer, nn.Linear | Linear):
                spectral_norm(layer)
        width = getattr(encoder, "width", WIDTH)
        self.projector = nn.Sequential(
            linear(width, width), nn.BatchNorm1d(width), nn.ReLU(),
            linear(width, width), nn.BatchNorm1d(width),
        )  # fmt: skip
        self.predictor = nn.Sequential(
            linear(width, width), nn.BatchNorm1d(width), nn.ReLU(), linear(width, width)
        )
        self.classifier = linear(width, 1)

    def disagreement(self, z: list[Tensor], rows: Tensor | slice) -> Tensor:
        p = [self.projector(view) for view in z]
        h = [self.predictor(view) for view in p]
        cosines = [F.cosine_similarity(h[i][rows], p[1 - i][rows].detach()) for i in (0, 1)]
        return -(cosines[0].mean() + cosines[1].mean()) / 2

    def cross_entropy(self, z: list[Tensor], labels: Tensor, rows: Tensor | slice) -> Tensor:
        logits = [self.classifier(view)[rows, 0] for view in z]
        losses = [F.binary_cross_entropy_with_logits(view, labels) for view in logits]
        return (losses[0] + losses[1]) / 2


class PlainNifty:
    """Draws from torch's global generator. Another `encoder` may take the place of `GCNConv`."""

    def __init__(
        self,
        dataset: Dataset,
        *,
        drop_rate: float = 0.1,
        attribute_rate: float = 0.1,
        delta: float = 0.0,
        related: bool = False,
        encoder: nn.Module | None = None,
        fused: bool | None = None,
    ) -> None:
        self.drop_rate, self.delta, self.related = drop_rate, delta, related
        self.x, self.y = (
            torch.tensor(array, dtype=torch.get_default_dtype())
            for array in (dataset.x, dataset.labels)
        )
        self.train, self.val = (torch.tensor(dataset.rows(part)) for part in ("train", "val"))
        self.edges = edge_list(dataset)
        (self.sensitive,) = dataset.sensitive_columns
        s = self.x[:, self.sensitive]
        self.same_group = s[self.edges[0]] == s[self.edges[1]]

        self.odds = torch.full((self.x.size(1),), attribute_rate)
        if related:
            rho = pd.DataFrame(dataset.x).corr("spearman")[self.sensitive].abs()
            columns = [j for j in rho.index if rho[j] >= TAU and j != self.sensitive]
            self.odds[columns] += 1 / len(columns)
        self.odds[self.sensitive] = 0

        self.model = model = Networks(self.x.size(1), encoder)
        self.siamese, self.supervised = (
            torch.optim.Adam(nn.ModuleList(parts).parameters(), weight_decay=1e-5, fused=fused)
            for parts in (
                [model.encoder, model.projector, model.predictor],
                [model.encoder, model.classifier],
            )
        )
        self.val_edges, self.val_features = self.edge_views(), self.feature_views()
        self.best_loss, self.best_state = float("inf"), model.state_dict()

    def epoch(self) -> float:
        """Train and validate once, and return the validation loss."""
        self.model.train()
        self.model.zero_grad()
        self.step()
        self.model.eval()
        with torch.no_grad():
            loss = self.validate().item()
        if loss < self.best_loss:
            self.best_loss, self.best_state = loss, copy.deepcopy(self.model.state_dict())
        return loss

    def step(self) -> None:
        model, train = self.model, self.train
        views = self.feature_views(), self.edge_views()
        (SIMILARITY_WEIGHT * model.disagreement(self.encode(*views), train)).backward()
        self.siamese.step()
        # The encoder keeps its similarity gradient for the second step.
        entropy = model.cross_entropy(self.encode(*views), self.y[train], train)
        ((1 - SIMILARITY_WEIGHT) * entropy).backward()
        self.supervised.step()

    def validate(self) -> Tensor:
        z = self.encode(self.feature_views() if self.related else self.val_features, self.val_edges)
        loss = SIMILARITY_WEIGHT * self.model.disagreement(z, self.val)
        return loss + self.model.cross_entropy(z, self.y[self.val], self.val)

    def encode(self, features: list[Tensor], edges: list[Tensor]) -> list[Tensor]:
        return [self.model.encoder(x, e) for x, e in zip(features, edges, strict=True)]

    def feature_views(self) -> list[Tensor]:
        x, odds = self.x, self.odds
        first, second = (
            x + (torch.rand_like(odds) < odds) * torch.randn(1, device=x.device) for _ in (0, 1)
        )
        second[:, self.sensitive] = 1 - second[:, self.sensitive]
        return [first, second]

    def edge_views(self) -> list[Any]:
        return [self.edges[:, self.draw_kept()] for _ in (0, 1)]

    def draw_kept(self) -> Tensor:
        same_group, entries = self.same_group, self.edges.size(1)
        keep = torch.rand(entries, device=self.x.device) >= self.drop_rate
        if self.delta > 0 and not keep.all():
            shortfall = 0.5 + self.delta - same_group[~keep].float().mean().item()
            if shortfall > 0:
                removable = (keep & same_group).nonzero()[:, 0]
                restorable = (~keep & ~same_group).nonzero()[:, 0]
                wanted = int(shortfall * self.drop_rate * entries)
                swaps = min(wanted, len(removable), len(restorable))
                for pool, value in ((removable, False), (restorable, True)):
                    keep[pool[torch.randperm(len(pool), device=pool.device)[:swaps]]] = value
        return keep
