"""What every backbone provides, and the classifier built on one."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field
from torch import Tensor, nn

from fairsweep.components import Traits
from fairsweep.files import Json
from fairsweep.graph.dense import Dense, dense
from fairsweep.graph.view import View
from fairsweep.learning import Nodes
from fairsweep.tasks.base import Task
from fairsweep.tasks.binary import BINARY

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


class Backbone(nn.Module, Traits, ABC):
    """Built as `Backbone(number_of_features, **settings)`."""

    TRAITS: ClassVar = Traits.TRAITS | {
        "needs": "edges",
        "reads_weights": False,
        "is_convolution": False,
        "reach": None,
    }
    needs: ClassVar[Literal["edges", "sums", "features"]]  # sums are `propagate` and `convolve`
    reads_weights: ClassVar[bool]  # where it needs edges. Sums always follow the weights
    is_convolution: ClassVar[bool]  # whether it is its `layer`, a `Convolution`, and nothing else
    reach: int | None  # as `Predictor.hops`

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width

    @classmethod
    def ignores_weights(cls, settings: Json) -> str | None:
        """Why it would read the links and not their weights, if so."""
        if cls.needs == "edges" and not cls.reads_weights:
            return "its class does not declare reads_weights = True"
        return None

    @abstractmethod
    def forward(self, view: View, rows: Tensor | None = None) -> Tensor:
        """The embeddings of `rows`, or of all nodes."""

    def read_out(self, view: View, weight: Tensor, bias: Tensor, rows: Tensor | None) -> Tensor:
        """A linear layer on the embeddings, which a backbone may fold into its own last one."""
        return dense(self(view, rows), weight, bias)

    @property
    def reads_edges(self) -> bool:
        return self.needs != "features" and self.reach != 0

    def standardise(self, view: View, rows: Tensor | None = None) -> None:
        """If it scales its inputs, take the scales from these rows."""

    def linear_form(self, views: Sequence[View]) -> LinearForm | None:
        """An optional shortcut, with which a method need not form every node's embedding."""
        return None


class Model(nn.Module):
    """A backbone with a linear head, which gives the task's scores."""

    def __init__(self, backbone: Backbone, task: Task = BINARY) -> None:
        super().__init__()
        self.backbone, self.task = backbone, task
        self.head = linear(backbone.width, task.outputs)

    def forward(self, view: View, rows: Tensor | None = None) -> Tensor:
        return self.task.scores(
            self.backbone.read_out(view, self.head.weight, self.head.bias, rows)
        )

    @property
    def hops(self) -> int | None:
        """As `Predictor.hops`."""
        return self.backbone.reach if self.backbone.reads_edges else 0

    def place(self, nodes: Nodes) -> None:
        """As `Predictor.place`."""

    def save(self, folder: Path, ids: np.ndarray) -> Json:
        """Write and describe what the weights and the backbone's settings do not hold."""
        return {}

    def load(self, folder: Path) -> None:
        """Read what `save` wrote."""
