"""What FairVGNN and FairSIN share: a linear discriminator, and an optimiser for each network."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch.nn.functional as F
from torch import Tensor, nn

from fairsweep.backbones.base import linear
from fairsweep.fairness.shared.adam import Adam
from fairsweep.graph.graph import Graph


class Discriminator(nn.Module):
    """One logit per group but the first, on every node whose group is known."""

    def __init__(self, graph: Graph, width: int, copies: int = 1) -> None:
        """It is shown `copies` embeddings of each node, side by side."""
        super().__init__()
        known = graph.with_groups(np.arange(len(graph.groups)))
        self.rows = None if len(known.rows) == len(graph.groups) else known.rows
        indicators = F.one_hot(known.labels, graph.group_count)[:, 1:]
        self.truth = indicators.to(graph.x.dtype).repeat(1, copies)
        self.layer = linear(width, graph.group_count - 1).to(graph.device)


@contextmanager
def descending(optimizers: Sequence[Adam]) -> Iterator[None]:
    """One step of each optimiser, on the gradients that the block computes."""
    for optimizer in optimizers:
        optimizer.zero_grad()
    yield
    for optimizer in optimizers:
        optimizer.step()


def backpropagate_entropy(
    scores: Tensor, truth: Tensor | float, into: nn.Module | None = None
) -> None:
    """The gradient of the mean cross-entropy, without its value, which costs more to compute.

    With `into`, only that network gets it, and the scores may be used again.
    """
    gradient = scores.detach().sigmoid().sub_(truth).div_(scores.numel())
    inputs = None if into is None else list(into.parameters())
    scores.backward(gradient, retain_graph=into is not None, inputs=inputs)
