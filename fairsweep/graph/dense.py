"""A linear map of many rows, by the fastest of torch's kernels for its shape."""

import platform
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fairsweep.graph.devices import is_accelerator

LARGE = 2**24  # multiplications, from which a faster kernel repays its longer set-up
LONG = 2**16  # the same for a single output
FEW = 16  # about the outputs that a `Constant` is arranged for; it serves any number
HAS_ONEDNN = torch.backends.mkldnn.is_available() and platform.machine() in ("x86_64", "AMD64")
TALL = 512  # rows, from which a GPU should share a sum over them among its cores


def dense(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`F.linear` for a matrix `x`."""
    if len(weight) == 1 and x.numel() >= LONG:
        out = x.mv(weight[0]).unsqueeze(1)
        return out if bias is None else out + bias
    if x.is_cpu and x.dtype is torch.float32 and x.numel() * len(weight) >= LARGE:
        return _LargeMap.apply(x, weight, bias)
    return F.linear(x, weight, bias)


class Dense(nn.Linear):
    """`nn.Linear` through `dense`."""

    def forward(self, x: Tensor) -> Tensor:
        return dense(x, self.weight, self.bias) if x.dim() == 2 else super().forward(x)


class Constant:
    """A large matrix X that meets many small ones.

    oneDNN rearranges a matrix before each product, which for a few outputs takes as long as the
    arithmetic. So X and its transpose are stored rearranged, at twice the memory.
    """

    def __init__(self, x: Tensor) -> None:
        packs = x.is_cpu and x.dtype is torch.float32 and HAS_ONEDNN
        self._sides = [
            torch.ops.mkldnn._reorder_linear_weight(side.contiguous(), FEW) if packs else side
            for side in (x, x.T)
        ]

    def mapped(self, weight: Tensor) -> Tensor:
        """W X', which has a column for each row of X."""
        return _ConstantMap.apply(weight, *self._sides)

    def summed(self, weights: Tensor) -> Tensor:
        """W X, without a gradient."""
        return _times_stored(weights, self._sides[1])


def asinh(x: Tensor) -> Tensor:
    """It may overwrite `x`. NumPy's kernel takes many numbers at a time, and torch's takes one."""
    if x.requires_grad or is_accelerator(x.device):
        return x.asinh()
    np.arcsinh(x.numpy(), out=x.numpy())
    return x


def each_dense(x: Tensor, weights: Tensor, bias: Tensor) -> Tensor:
    """`F.linear` for each of a few tall matrices, with weights of its own."""
    return _TallMaps.apply(x, weights, bias) if is_tall(x) else torch.baddbmm(bias, x, weights.mT)


def is_tall(x: Tensor) -> bool:
    return is_accelerator(x.device) and x.size(1) >= TALL


def summed_products(a: Tensor, b: Tensor) -> Tensor:
    """A' B of each pair. cuBLAS shares out the rows of one product, but not those of a batch."""
    if is_tall(a):
        return torch.stack([left.T @ right for left, right in zip(a, b, strict=True)])
    return a.mT.bmm(b)


class _TallMaps(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weights: Tensor, bias: Tensor) -> Tensor:
        ctx.save_for_backward(x, weights)
        return torch.baddbmm(bias, x, weights.mT)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor, Tensor]:
        x, weights = ctx.saved_tensors
        of_x = grad.bmm(weights) if ctx.needs_input_grad[0] else None
        return of_x, summed_products(grad, x), grad.sum((0, 1))


class _LargeMap(torch.autograd.Function):
    """A 1 x 1 convolution is the same product.

    With a dilation, which changes nothing else, torch hands it to oneDNN. On AMD's processors that
    is twice as fast as MKL, which `F.linear` uses. Each new shape costs a millisecond to set up.
    """

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        image = x.reshape(1, len(x), 1, -1).permute(0, 3, 1, 2)
        out = F.conv2d(image, weight[:, :, None, None], bias, dilation=(1, 2))
        return out.permute(0, 2, 3, 1).flatten(0, 2).detach()  # so that it may change in place

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor, Tensor | None]:
        (x, weight), (of_x, _, of_bias) = ctx.saved_tensors, ctx.needs_input_grad
        return (
            dense(grad, weight.T) if of_x else None,
            _over_rows(x, grad).T if x.size(1) < grad.size(1) else _over_rows(grad, x),
            grad.sum(0) if of_bias else None,
        )


def _over_rows(narrow: Tensor, wide: Tensor) -> Tensor:
    """A' B, which is faster with its short side first."""
    if HAS_ONEDNN and wide.size(1) >= 4 * narrow.size(1):  # that repays transposing the other
        return _onednn_linear(narrow.T, wide.contiguous().T)
    return narrow.T @ wide


class _ConstantMap(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weight: Tensor, x: Tensor, transposed: Tensor) -> Tensor:
        ctx.transposed = transposed
        return _times_stored(weight, x)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        return _times_stored(grad, ctx.transposed), None, None


def _times_stored(small: Tensor, stored: Tensor) -> Tensor:
    return _onednn_linear(small, stored) if stored.is_mkldnn else F.linear(small, stored)


def _onednn_linear(x: Tensor, weight: Tensor) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(x.contiguous(), weight, None, "none", [], "")
