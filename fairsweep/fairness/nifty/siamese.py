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
        project, second_variance = _normalised(weights[1], gains[1], covariance)
        predict, third_variance = _normalised(weights[2] @ project, gains[2], covariance)
        with torch.no_grad():
            means = torch.stack([first_mean, F.linear(mean, weights[1])], 1)
            variances = torch.stack([first_variance, second_variance, third_variance], 1)
            variances *= hidden.size(1) / (hidden.size(1) - 1)
            for view in range(len(means)):
                self.mean[:2].lerp_(means[view], MOMENTUM)  # the third's input has mean zero
                self.variance.lerp_(variances[view], MOMENTUM)
            projected = centred.bmm(project.mT)
        inner = each_dense(centred, predict, biases[1]).relu_()
        return _disagreement(F.linear(inner, weights[3], biases[2]), projected)

    def evaluate(self, embeddings: Tensor) -> Tensor:
        """The disagreement under the running statistics, from views x nodes x width."""
        weight, bias = self.weight, self.bias
        scale = self.gain * (self.variance + EPSILON).rsqrt()
        maps, shifts = weight[:3] * scale.unsqueeze(2), -self.mean * scale
        hidden = F.linear(embeddings, maps[0], shifts[0] + bias[0]).relu_()
        projected = F.linear(hidden, maps[1], shifts[1])
        inner = F.linear(projected, maps[2], bias[1]).relu_()
        return _disagreement(F.linear(inner, weight[3], bias[2]), projected)


def _first_of_embeddings(
    embeddings: list[Tensor], weight: Tensor, gain: Tensor, bias: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """The output of the first linear map and batch norm, and that batch's mean and variance."""
    normalised = (
        torch.native_batch_norm(dense(view, weight), gain, bias, None, None, True, 0, EPSILON)
        for view in embeddings
    )
    outputs, mean, scale = map(torch.stack, zip(*normalised, strict=True))
    return outputs, mean, scale.detach() ** -2 - EPSILON


def _first_of_form(
    form: LinearForm, weight: Tensor, gain: Tensor, bias: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """The same, with the backbone's layer, that map and the batch norm as one map."""
    own, columns = form.layer.weight, form.layer.in_features
    mean = form.inputs.mean(0)
    centred = (form.inputs - mean).transpose(0, 1)[..., :columns]
    covariance = summed_products(centred, centred) / centred.size(1)
    mapping, variance = _normalised(weight @ own, gain, covariance)
    with torch.no_grad():
        mean = F.linear(F.linear(mean[:, :columns], own, form.layer.bias), weight)
    return each_dense(centred, mapping, bias), mean, variance


def _normalised(weight: Tensor, gain: Tensor, covariance: Tensor) -> tuple[Tensor, Tensor]:
    """A linear map and its batch norm as one map of centred inputs, and the batch's variance."""
    variance = (weight @ covariance * weight).sum(2).relu()  # rounding can take it below zero
    return weight * (gain * (variance + EPSILON).rsqrt()).unsqueeze(2), variance


def _disagreement(predicted: Tensor, projected: Tensor) -> Tensor:
    """Minus the mean cosine between each view's prediction and the other's projection."""
    opposite = projected.flip(0)
    squares = (predicted * predicted).sum(2) * (opposite * opposite).sum(2)
    return -((predicted * opposite).sum(2) * squares.clamp(min=1e-16).rsqrt()).mean()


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
