"""What every backbone provides, and the classifier built on one."""

from abc import ABC, abstractmethod
from typing import Annotated

from pydantic import Field
from torch import Tensor, nn

from fairsweep.graph.view import View

Width = Annotated[int, Field(ge=1, le=4096)]
Dropout = Annotated[float, Field(ge=0, lt=1)]


def linear(inputs: int, outputs: int, *, bias: bool = True) -> nn.Linear:
    """A Xavier-uniform linear map with zero bias."""
    layer = nn.Linear(inputs, outputs, bias=bias)
    nn.init.xavier_uniform_(layer.weight)
    if bias:
        nn.init.zeros_(layer.bias)
    return layer


class Backbone(nn.Module, ABC):
    """Built as `Backbone(number_of_features, **settings)`."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width

    @abstractmethod
    def forward(self, view: View, rows: Tensor | None = None) -> Tensor:
        """The embeddings of `rows`, or of all nodes."""


class Model(nn.Module):
    """A backbone with a linear head. Its score is a logit, and the decision is score > 0."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.backbone = backbone
        self.head = linear(backbone.width, 1)

    def forward(self, view: View, rows: Tensor | None = None) -> Tensor:
        return self.head(self.backbone(view, rows)).squeeze(1)
