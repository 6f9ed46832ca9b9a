"""Epochs on wide features, beside plain programs that multiply by torch's sparse matrices."""

import copy
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric.nn.conv.gcn_conv import gcn_norm

from benchmarks.baselines import MOST_SLOW_ROUNDS
from benchmarks.graphs import POKEC, load
from benchmarks.plain_nifty import PlainNifty, edge_list
from benchmarks.timing import Run, call_timer, compared, epoch_timer, on_cpu, table
from fairsweep.data.dataset import Dataset
from fairsweep.fairness.fairsin import other_group_means


def propagation(edges: Tensor, nodes: int, dtype: torch.dtype) -> Tensor:
    edges, weights = gcn_norm(edges, num_nodes=nodes, dtype=dtype)
    return torch.sparse_coo_tensor(edges.flip(0), weights, (nodes, nodes), check_invariants=False)


class PlainSign(nn.Module):
    def __init__(self, dataset: Dataset) -> None:
        super().__init__()
        self.width = 32
        self.layer = nn.Linear(2 * dataset.x.shape[1], self.width)
        x = torch.tensor(dataset.x, dtype=torch.get_default_dtype())
        self.scale, self.mean = torch.std_mean(self.blocks(x, edge_list(dataset)), 0, correction=0)

    def blocks(self, x: Tensor, edges: Tensor) -> Tensor:
        return torch.cat([x, propagation(edges, len(x), x.dtype) @ x], 1)

    def forward(self, x: Tensor, edges: Tensor) -> Tensor:
        return self.layer(((self.blocks(x, edges) - self.mean) / self.scale).asinh()).relu()


class PlainLinear(nn.Module):
    def __init__(self, dataset: Dataset) -> None:
        super().__init__()
        self.width = dataset.x.shape[1]

    def forward(self, x: Tensor, edges: Tensor) -> Tensor:
        return x


class PlainFairSIN:
    """With the default settings. The neutralised features propagate once for all ten steps."""

    def __init__(self, dataset: Dataset) -> None:
        self.graph = graph = on_cpu(dataset)
        (rows, means), (nodes, columns) = other_group_means(graph), graph.x.shape
        order, cut = torch.randperm(len(rows)), round(len(rows) / 10)
        self.held_out, self.examples = (
            (graph.x[rows[part]], means[part]) for part in (order[:cut], order[cut:])
        )
        self.matrix = propagation(edge_list(dataset), nodes, graph.x.dtype).coalesce()
        self.estimator = nn.Sequential(
            nn.Linear(columns, 18), nn.ReLU(), nn.Linear(18, 18), nn.ReLU(), nn.Linear(18, columns)
        )
        self.classifier = nn.Sequential(nn.Linear(columns, 16), nn.Linear(16, 1))
        self.estimating = torch.optim.Adam(self.estimator.parameters(), 0.01, weight_decay=0.001)
        self.classifying = torch.optim.Adam(self.classifier.parameters(), 0.01)

    def epoch(self) -> Tensor:
        """Train once, and return the validation scores."""
        graph, estimator, tried = self.graph, self.estimator, []
        for _ in range(20):
            _descend(self.estimating, F.mse_loss(estimator(self.examples[0]), self.examples[1]))
            with torch.no_grad():
                error = F.mse_loss(estimator(self.held_out[0]), self.held_out[1]).item()
            tried.append((error, copy.deepcopy(estimator.state_dict())))
        estimator.load_state_dict(min(tried, key=lambda each: each[0])[1])
        with torch.no_grad():
            inputs = self.matrix @ (graph.x + estimator(graph.x))
        own = inputs[graph.train.rows]
        for _ in range(10):
            scores = self.classifier(own)[:, 0]
            _descend(
                self.classifying, F.binary_cross_entropy_with_logits(scores, graph.train.labels)
            )
        return self.classifier(inputs[graph.val.rows])[:, 0].detach()


def _descend(optimizer: torch.optim.Optimizer, loss: Tensor) -> None:
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


def _nifty(encoder: Callable[[Dataset], nn.Module], dataset: Dataset) -> PlainNifty:
    return PlainNifty(dataset, encoder=encoder(dataset))


PROGRAMS: dict[str, Callable[[Dataset], Any]] = {
    "fairness=nifty augmenter=random backbone=sign": partial(_nifty, PlainSign),
    "fairness=nifty augmenter=random backbone=linear": partial(_nifty, PlainLinear),
    "fairness=fairsin": PlainFairSIN,
}


def corners(run: Run) -> None:
    """NIFTY with `sign` and `linear`, and FairSIN, on hundreds of features."""
    graphs = [load(name, run.data_dir) for name in run.among(["wide", POKEC])]

    def rows() -> Iterator[list[str]]:
        for label, dataset in graphs:
            graph = on_cpu(dataset)
            for words, program in PROGRAMS.items():
                ours = epoch_timer(graph, words.split(), 2)
                plain = call_timer(program(dataset).epoch, 1, warm_up=False)
                cells = compared([ours, plain], min(run.rounds, MOST_SLOW_ROUNDS))
                yield [f"`{label}`", f"`{words}`", *cells]

    header = ["Graph", "Settings", "fairsweep", "Plain", "Ratio"]
    table("Milliseconds per epoch on wide features:", header, rows())
