"""What every backbone provides, and the classifier built on one."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Annotated, NamedTuple

from pydantic import Field
from torch import Tensor, nn

from fairsweep.graph.dense import Dense, dense
from fairsweep.graph.view import View

Width = Annotated[int, Field(ge=1, le=4096)]
Dropout = Annotated[float, Field(ge=0, lt=1)]


def linear(inputs: int, outputs: int, *, bias: bool = True) -> nn.Linear:
    """A Xavier-uniform linear map with zero bias."""
    layer = Dense(inputs, outputs, bias=bias)
    nn.init.xavier_uniform_(layer.weight)
    if bias:
        nn.init.zeros_(layer.bias)
    return layer


class LinearForm(NamedTuple):
    """Embeddings as one linear layer on inputs that need no gradient."""

    inputs: Tensor  # nodes x views x columns; columns beyond the layer's are padding
    layer: nn.Linear

    def embeddings(self, rows: Tensor) -> Tensor:
        """Views x rows x width."""
        inputs = self.inputs.index_select(0, rows)[..., : self.layer.in_features]
        return self.layer(inputs.transpose(0, 1).contiguous())


class Backbone(nn.Module, ABC):
    """Built as `Backbone(number_of_features, **settings)`."""

    capturable = False  # see `Method`

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width

    @abstractmethod
    def forward(self, view: View, rows: Tensor | None = None) -> Tensor:
        """The embeddings of `rows`, or of all nodes."""

    def read_out(self, view: View, weight: Tensor, bias: Tensor, rows: Tensor | None) -> Tensor:
        """A linear layer on the embeddings, which a backbone may fold into its own last one."""
        return dense(self(view, rows), weight, bias)

    def linear_form(self, views: Sequence[View]) -> LinearForm | None:
        """An optional shortcut, with which a method need not form every node's embedding."""
        return None


class Model(nn.Module):
    """A backbone with a linear head. Its score is a logit, and the decision is score > 0."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.backbone = backbone
        self.head = linear(backbone.width, 1)

    def forward(self, view: View, rows: Tensor | None = None) -> Tensor:
        return self.backbone.read_out(view, self.head.weight, self.head.bias, rows).squeeze(1)
