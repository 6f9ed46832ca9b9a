"""A linear map of many rows, by the fastest of torch's kernels for its shape."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fairsweep.graph.devices import is_accelerator

LARGE = 2**24  # multiplications, from which a faster kernel repays its longer set-up
LONG = 2**16  # the same for a single output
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
        narrow = x.size(1) < grad.size(1)  # the product is faster with its short side first
        return (
            dense(grad, weight.T) if of_x else None,
            (x.T @ grad).T if narrow else grad.T @ x,
            grad.sum(0) if of_bias else None,
        )
