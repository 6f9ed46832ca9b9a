"""Any stock PyTorch Geometric layer, on an ordinary edge list."""

import inspect
from typing import Annotated, Any

import torch_geometric.nn
from pydantic import AfterValidator, Field
from torch import Tensor, nn

from fairsweep.backbones.base import Backbone, Width
from fairsweep.files import Json
from fairsweep.graph.view import View, select

# Layers that read a node's neighbours and their degrees, and nothing else of the graph.
ONE_HOP = ("GCNConv", "SAGEConv", "GraphConv", "GATConv", "GATv2Conv", "TransformerConv")


def _layer_name(name: str) -> str:
    if name not in torch_geometric.nn.conv.__all__:
        raise ValueError("should name a layer of torch_geometric.nn.conv, such as GATv2Conv")
    return name


class PyG(Backbone):
    """`depth` layers built as `layer(inputs, width, **options)`, with ReLU between."""

    def __init__(
        self,
        features: int,
        *,
        layer: Annotated[str, AfterValidator(_layer_name)],
        depth: Annotated[int, Field(ge=1, le=128)],
        width: Width,
        options: dict[str, Any],
    ) -> None:
        build = getattr(torch_geometric.nn.conv, _layer_name(layer))
        outputs = width * (options.get("heads", 1) if options.get("concat", True) else 1)
        super().__init__(outputs)
        sizes = [features] + [outputs] * (depth - 1)
        self.layers = nn.ModuleList(build(inputs, width, **options) for inputs in sizes)
        if type(self) is PyG and layer in ONE_HOP:
            self.reach = depth

    @classmethod
    def ignores_weights(cls, settings: Json) -> str | None:
        if cls.forward is not PyG.forward:
            return super().ignores_weights(settings)
        layer = getattr(torch_geometric.nn.conv, settings["layer"])
        if "edge_weight" in inspect.signature(layer.forward).parameters:
            return None
        return f"{settings['layer']} takes no edge_weight, as GCNConv and GraphConv do"

    def forward(self, view: View, rows: Tensor | None = None) -> Tensor:
        x, weights = view.features(), view.edges.edge_weight
        weighted = {} if weights is None else {"edge_weight": weights}
        for depth, layer in enumerate(self.layers):
            x = layer(x.relu() if depth else x, view.edges.edge_index, **weighted)
        return select(x, rows)
