"""NIFTY's projector and predictor, for both views at once.

    projector: linear, batch norm, ReLU, linear, batch norm
    predictor: linear, batch norm, ReLU, linear

Batch statistics are over all nodes, while the loss is over a few. Behind linear maps, a batch norm
needs only the mean and covariance of their input. So all nodes pass through one layer, up to the
first ReLU, and only the nodes of the loss go further. A bias ahead of a batch norm cancels, and is
left out.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.linalg import vector_norm

from fairsweep.backbones.base import LinearForm
from fairsweep.graph.dense import dense, each_dense, is_tall, summed_products
from fairsweep.graph.repeatable import distinct_indices

MOMENTUM, EPSILON = 0.1, 1e-5  # as in `nn.BatchNorm1d`


class Siamese(nn.Module):
    mean: Tensor  # the running statistics of the three batch norms
    variance: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        maps = [nn.init.xavier_uniform_(torch.empty(width, width)) for _ in range(4)]
        self.weight = nn.Parameter(torch.stack(maps))
        self.gain = nn.Parameter(torch.ones(3, width))
        self.bias = nn.Parameter(torch.zeros(3, width))  # ahead of each ReLU, and of the output
        self.register_buffer("mean", torch.zeros(3, width))
        self.register_buffer("variance", torch.ones(3, width))

    def forward(self, embeddings: list[Tensor] | LinearForm, rows: Tensor) -> Tensor:
        """The disagreement on `rows`, from each view's embeddings of all nodes."""
        weights, gains, biases = self.weight.unbind(), self.gain.unbind(), self.bias.unbind()
        hidden, first_mean, first_variance = (
            _first_of_form(embeddings, weights[0], gains[0], biases[0])
            if isinstance(embeddings, LinearForm)
            else _first_of_embeddings(embeddings, weights[0], gains[0], biases[0])
        )
        centred, covariance, mean = _Moments.apply(hidden.relu_(), rows)
        project, second_variance = _Normalised.apply(weights[1], gains[1], covariance)
        predict, third_variance = _Normalised.apply(
            weights[2].expand_as(project).bmm(project), gains[2], covariance
        )
        with torch.no_grad():
            means = torch.stack([first_mean, F.linear(mean, weights[1])], 1)
            variances = torch.cat([first_variance, second_variance, third_variance], 2).mT
            variances *= hidden.size(1) / (hidden.size(1) - 1)
            running = self.mean[:2]  # the third's input has mean zero
            for batch_mean, batch_variance in zip(means.unbind(), variances.unbind(), strict=True):
                running.lerp_(batch_mean, MOMENTUM)
                self.variance.lerp_(batch_variance, MOMENTUM)
            projected = centred.bmm(project.mT)
        inner = each_dense(centred, predict, biases[1]).relu_()
        return _Disagreement.apply(F.linear(inner, weights[3], biases[2]), projected)

    def evaluate(self, embeddings: Tensor) -> Tensor:
        """The disagreement under the running statistics, from views x nodes x width."""
        weight, bias = self.weight, self.bias.unbind()
        scale = self.gain * (self.variance + EPSILON).rsqrt_()
        maps, shifts = (weight[:3] * scale.unsqueeze(2)).unbind(), -self.mean * scale
        hidden = F.linear(embeddings, maps[0], shifts[0] + bias[0]).relu_()
        projected = F.linear(hidden, maps[1], shifts[1])
        inner = F.linear(projected, maps[2], bias[1]).relu_()
        return _Disagreement.apply(F.linear(inner, weight[3], bias[2]), projected)


def _first_of_embeddings(
    embeddings: list[Tensor], weight: Tensor, gain: Tensor, bias: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """The output of the first linear map and batch norm, and that batch's mean and variance."""
    normalised = (
        torch.native_batch_norm(dense(view, weight), gain, bias, None, None, True, 0, EPSILON)
        for view in embeddings
    )
    outputs, mean, scale = map(torch.stack, zip(*normalised, strict=True))
    return outputs, mean, scale.detach().unsqueeze(2) ** -2 - EPSILON


def _first_of_form(
    form: LinearForm, weight: Tensor, gain: Tensor, bias: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """The same, with the backbone's layer, that map and the batch norm as one map."""
    own, columns = form.layer.weight, form.layer.in_features
    mean = form.inputs.mean(0)
    centred = (form.inputs - mean).transpose(0, 1)  # padded, which is faster
    covariance = summed_products(centred, centred)[:, :columns, :columns] / centred.size(1)
    mapping, variance = _Normalised.apply(weight @ own, gain, covariance)
    with torch.no_grad():
        mean = F.linear(F.linear(mean[:, :columns], own, form.layer.bias), weight)
    return each_dense(centred[..., :columns], mapping, bias), mean, variance


class _Normalised(torch.autograd.Function):
    """A linear map and its batch norm as one map of centred inputs, and the batch's variance.

    The map is one for all views, or one for each. Autograd would take three times the kernels.
    """

    @staticmethod
    def forward(ctx: Any, weight: Tensor, gain: Tensor, covariance: Tensor) -> Any:
        weights = weight.expand(len(covariance), -1, -1)
        spread = weights.bmm(covariance)
        variance = (spread * weights).sum(2, True).relu_()  # rounding can take it below zero
        inverse = (variance + EPSILON).rsqrt_()
        scale = gain[:, None] * inverse
        ctx.kept = weights, spread, inverse, scale
        ctx.mark_non_differentiable(variance)
        ctx.set_materialize_grads(False)
        return weights * scale, variance

    @staticmethod
    def backward(ctx: Any, grad: Tensor, _: None) -> tuple[Tensor, Tensor, Tensor | None]:
        weights, spread, inverse, scale = ctx.kept
        of_gain = (grad * weights).sum(2, True).mul_(inverse)
        pull = (of_gain * scale).mul_(inverse)  # minus twice the variance's gradient
        of_weights = (grad * scale).addcmul_(pull, spread, value=-1)
        of_covariance = (
            (weights * pull).mT.bmm(weights).mul_(-0.5) if ctx.needs_input_grad[2] else None
        )
        return of_weights, of_gain.squeeze(2), of_covariance  # autograd sums over the views


class _Disagreement(torch.autograd.Function):
    """Minus the mean cosine between each view's prediction and the other's constant projection."""

    @staticmethod
    def forward(ctx: Any, predicted: Tensor, projected: Tensor) -> Tensor:
        opposite = projected.flip(0)
        own, other = (vector_norm(each, dim=2, keepdim=True) for each in (predicted, opposite))
        lengths = (own * other).clamp_(min=1e-8)
        cosines = (predicted * opposite).sum(2, True).div_(lengths)
        ctx.kept = predicted, opposite, other, lengths, cosines
        return cosines.mean().neg_()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        predicted, opposite, other, lengths, cosines = ctx.kept
        along = (cosines * other).mul_(other).div_(lengths)
        across = opposite.addcmul(predicted, along, value=-1)
        return across.mul_(grad / (lengths * -cosines.numel())), None


class _Moments(torch.autograd.Function):
    """Of each view: the centred `rows`, and the covariance and (constant) mean of all rows."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        mean = x.mean(1, keepdim=True)  # no larger than the spread, so little is lost to rounding
        ctx.save_for_backward(x, rows, mean)
        if is_tall(x):
            covariance = summed_products(x, x).div_(x.size(1)).addcmul_(mean.mT, mean, value=-1)
        else:
            covariance = torch.baddbmm(mean.mT * mean, x.mT, x, beta=-1, alpha=1 / x.size(1))
        ctx.mark_non_differentiable(constant := mean.squeeze(1))
        return x.index_select(1, rows).sub_(mean), covariance, constant

    @staticmethod
    def backward(ctx: Any, of_rows: Tensor, of_covariance: Tensor, _: Tensor) -> tuple[Any, ...]:
        x, rows, mean = ctx.saved_tensors
        maps = (of_covariance + of_covariance.mT) / x.size(1)
        shifts = torch.baddbmm(of_rows.sum(1, True), mean, maps, beta=-1 / x.size(1), alpha=-1)
        gradient = torch.baddbmm(shifts, x, maps)
        with distinct_indices():
            for view, direct in zip(gradient, of_rows, strict=True):
                view.index_add_(0, rows, direct)
        return gradient, None
