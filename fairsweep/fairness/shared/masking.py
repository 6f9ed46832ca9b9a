"""A backbone's outputs with its input features masked."""

from dataclasses import dataclass
from typing import cast

import torch
from torch import Tensor, nn

from fairsweep.backbones.base import Backbone
from fairsweep.backbones.layers import Convolution
from fairsweep.graph.edges import Norm
from fairsweep.graph.view import View


def read_out(
    backbone: Backbone,
    view: View,
    layer: nn.Linear,
    rows: Tensor | None,
    masks: Tensor | None = None,
) -> Tensor:
    """`layer` on the embeddings under each row of feature `masks`, side by side.

    A one-layer GCN is linear, so the masks and both layers fold into one narrow convolution.
    """
    if not backbone.is_convolution:
        views = [view] if masks is None else [masked(view, mask) for mask in masks]
        return torch.cat([backbone.read_out(v, layer.weight, layer.bias, rows) for v in views], 1)
    encoder = cast(Convolution, backbone.layer).linear
    weight, bias = layer.weight @ encoder.weight, layer(encoder.bias)
    if masks is not None:
        weight, bias = (masks[:, None] * weight).flatten(0, 1), bias.repeat(len(masks))
    return view.convolve("symmetric", weight, bias, rows)


def masked(view: View, mask: Tensor) -> View:
    """The view with each column multiplied by its entry of `mask`."""
    return _Masked(view.features() * mask, view.edges, source=view, mask=mask)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Masked(View):
    """The mask folds into a convolution's weights, so the source's stored product serves."""

    source: View
    mask: Tensor

    def convolve(
        self, norm: Norm, weight: Tensor, bias: Tensor | None, rows: Tensor | None = None
    ) -> Tensor:
        return self.source.convolve(norm, weight * self.mask, bias, rows)
