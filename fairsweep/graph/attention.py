"""Graph attention, with few passes over the entries."""

import math
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from fairsweep.graph.devices import is_accelerator
from fairsweep.graph.edges import Edges
from fairsweep.graph.pattern import Pattern, select

SLOPE = 0.2  # of the leaky ReLU


def attend(edges: Edges, x: Tensor, scores: Tensor, rows: Tensor | None) -> Tensor:
    """For each of `rows`, or each node, average its incoming rows of `x` by their attention.

    That is the softmax of LeakyReLU(`scores[0]` of the source + `scores[1]` of the target).
    An entry counts as many times as it weighs.
    """
    as_source, as_target = scores
    pattern = edges.structure.rows.only(rows)
    mask = None if edges.is_whole else pattern.inherit(edges.mask)
    counts = None if edges.structure.weights is None else edges.weights
    counts = None if counts is None else pattern.inherit(counts)
    return _Attention.apply(x, as_source, select(as_target, rows), pattern, mask, counts)


class _Attention(torch.autograd.Function):
    """The gradient of entry (i, j)'s score is weight * slope * g_i · (x_j - out_i).

    Only its sums over i and over j are needed, and those are sparse products.
    """

    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        as_source: Tensor,
        as_target: Tensor,
        pattern: Pattern,
        mask: Tensor | None,
        counts: Tensor | None,
    ) -> Tensor:
        bits = 1 / math.log(2)  # exp2 is several times faster than exp
        scores = select(as_source * bits, pattern.sources)
        scores += select(as_target * bits, pattern.targets)
        if mask is not None:
            scores += mask
        weights = F.leaky_relu(scores, SLOPE)
        weights.sub_(select(_row_maxima(weights, pattern), pattern.targets)).exp2_()
        if counts is not None:
            weights *= counts
        padded = F.pad(x.detach(), (0, 1), value=1.0)
        total = pattern.multiply(padded, weights)
        out, mass = total[:, :-1] / total[:, -1:], total[:, -1:]
        ctx.pattern = pattern
        if any(ctx.needs_input_grad):
            ctx.save_for_backward(padded, weights.copysign_(scores), out, mass)
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        padded, signed, out, mass = ctx.saved_tensors
        pattern, transposed = ctx.pattern, ctx.pattern.transposed
        grad = grad / mass
        paired = torch.column_stack([grad, -(grad * out.detach()).sum(1)])  # with `padded`
        mirrored = transposed.inherit(signed)
        of_target = (pattern.multiply(padded, _sloped(signed)) * paired).sum(1)
        of_source = (transposed.multiply(paired, _sloped(mirrored)) * padded).sum(1)
        of_x = transposed.multiply(grad, mirrored.abs_()) if ctx.needs_input_grad[0] else None
        return of_x, of_source, of_target, None, None, None


def _sloped(signed: Tensor) -> Tensor:
    """Weight * slope, from weights that carry the sign of their score."""
    return F.leaky_relu(signed, -SLOPE)


def _row_maxima(values: Tensor, pattern: Pattern) -> Tensor:
    if is_accelerator(values.device):
        return torch.segment_reduce(values, "max", offsets=pattern.offsets, unsafe=True)
    # NumPy's kernel is five times as fast. It needs rows that are not empty, as self-loops ensure.
    return torch.from_numpy(np.maximum.reduceat(values.numpy(), pattern.offsets[:-1].numpy()))
