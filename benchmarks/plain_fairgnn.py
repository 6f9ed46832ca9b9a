"""FairGNN as one would write it on stock PyTorch Geometric layers: an oracle and a yardstick."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric.nn import GCNConv

from benchmarks.plain_nifty import edge_list
from fairsweep.data.dataset import Dataset


class PlainFairGNN(nn.Module):
    """`groups` holds each node's estimated probability of being in the second group."""

    def __init__(self, dataset: Dataset, groups: Tensor, dropout: float = 0.5) -> None:
        super().__init__()
        width, self.alpha, self.beta = 128, 10.0, 1.0
        self.x, self.labels = (
            torch.tensor(a).to(groups.dtype) for a in (dataset.x, dataset.labels)
        )
        self.edge_index = edge_list(dataset)
        self.train_rows, self.val_rows = dataset.rows("train"), dataset.rows("val")
        self.groups, self.dropout = groups, nn.Dropout(dropout)
        self.first, self.second = GCNConv(self.x.size(1), width), GCNConv(width, width)
        self.head, self.adversary = nn.Linear(width, 1), nn.Linear(width, 1)
        classifier = nn.ModuleList([self.first, self.second, self.head])
        self.ours, self.theirs = (
            torch.optim.Adam(network.parameters(), lr=0.001, weight_decay=0.00001)
            for network in (classifier, self.adversary)
        )

    def embed(self) -> Tensor:
        hidden = self.dropout(self.first(self.x, self.edge_index).relu())
        return self.second(hidden, self.edge_index)

    def penalised(self, embeddings: Tensor, rows: Tensor) -> Tensor:
        scores = self.head(embeddings).squeeze(1)
        chances = scores.sigmoid()
        covariance = ((self.groups - self.groups.mean()) * (chances - chances.mean())).mean()
        entropy = F.binary_cross_entropy_with_logits(scores[rows], self.labels[rows])
        return entropy + self.alpha * covariance.abs()

    def guessing(self, embeddings: Tensor) -> Tensor:
        return F.binary_cross_entropy_with_logits(self.adversary(embeddings)[:, 0], self.groups)

    def epoch(self) -> float:
        """Update the classifier, then the adversary, then validate. Returns the training loss."""
        embeddings = self.train().embed()
        loss = self.penalised(embeddings, self.train_rows) - self.beta * self.guessing(embeddings)
        self.ours.zero_grad()
        loss.backward()
        self.ours.step()
        self.theirs.zero_grad()
        self.guessing(embeddings.detach()).backward()
        self.theirs.step()
        with torch.no_grad():
            self.penalised(self.eval().embed(), self.val_rows)
        return loss.item()
