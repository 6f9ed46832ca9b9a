"""The table that the trees read: a node's own features, and its neighbourhood's."""

import numpy as np
import torch
from torch import Tensor

from fairsweep.data.own.weights import LIGHTEST
from fairsweep.graph.edges import Edges
from fairsweep.graph.view import View

BLOCK = 32  # columns that are held in double precision at a time


def inputs(view: View, hops: int) -> np.ndarray:
    """The features; for each hop, the neighbours' mean of the last block; and the degree.

    The degree is relative to the neighbours', since all degrees grow when held-out people join.
    """
    blocks = [view.features()]
    for _ in range(hops):
        blocks.append(torch.cat([_mean(view.edges, x) for x in blocks[-1].split(BLOCK, 1)], 1))
    if hops:
        links = _links(view.edges).to(view.x.dtype)
        least = 1 if view.edges.structure.weights is None else LIGHTEST
        blocks.append(links / _mean(view.edges, links).clamp(min=least))
    return torch.cat(blocks, 1).cpu().numpy()


def _mean(edges: Edges, x: Tensor) -> Tensor:
    """Over each node's neighbours. A node without any stands in for them.

    In single precision, the order of the neighbours could carry a mean across a tree's cut.
    """
    own, links = x.double().contiguous(), _links(edges)
    return torch.where(links > 0, _others(edges, own) / links, own).to(x.dtype)


def _links(edges: Edges) -> Tensor:
    """How many each node has, or their total weight."""
    if edges.structure.weights is None:
        return edges.degree - 1
    return _others(edges, torch.ones_like(edges.degree).double())


def _others(edges: Edges, x: Tensor) -> Tensor:
    """The sum over each node's neighbours. A light link would be lost beside the self-loop."""
    if edges.structure.weights is None:
        return edges.propagate(x, "sum") - x
    entries = edges.structure.rows
    return edges.scaled(entries.sources != entries.targets).propagate(x, "sum")
