"""The table that the trees read: a node's own features, and its neighbourhood's."""

import numpy as np
import torch
from torch import Tensor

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
        links = view.edges.degree - 1
        blocks.append(links / _mean(view.edges, links).clamp(min=1))
    return torch.cat(blocks, 1).cpu().numpy()


def _mean(edges: Edges, x: Tensor) -> Tensor:
    """Over each node's neighbours. A node without any stands in for them.

    In single precision, the order of the neighbours could carry a mean across a tree's cut.
    """
    own, links = x.double().contiguous(), edges.degree - 1
    others = edges.propagate(own, "sum") - own
    return torch.where(links > 0, others / links.clamp(min=1), own).to(x.dtype)
