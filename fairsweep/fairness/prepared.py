"""A model that changes its input before the backbone sees it, in training and once saved."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from torch import Tensor, nn

from fairsweep.backbones.base import Backbone, Model
from fairsweep.components import Traits
from fairsweep.data.adjacency import Adjacency
from fairsweep.files import Json
from fairsweep.graph.view import View
from fairsweep.learning import Nodes
from fairsweep.tasks.base import Task
from fairsweep.tasks.binary import BINARY


class Preparation(nn.Module, Traits, ABC):
    """Built as `Preparation(number_of_features, **settings)`, and saved as those and its weights.

    One that is tied to the nodes of its training graph also overrides `save`, `load` and `place`.
    """

    TRAITS: ClassVar = {"is_rowwise": False}
    is_rowwise: ClassVar[bool]  # whether it changes each node's features alone, and no edge

    def __init__(self, settings: dict[str, Any] | None = None) -> None:
        super().__init__()
        target = f"{type(self).__module__}.{type(self).__qualname__}"
        self.described = {"_target_": target, **(settings or {})}

    @abstractmethod
    def forward(self, view: View) -> View:
        """The backbone's input, with as many features. It must not be random."""

    def save(self, folder: Path, ids: np.ndarray) -> None:
        """Write what the weights do not hold. `ids` are the training graph's, as text."""

    def load(self, folder: Path) -> None:
        """Read what `save` wrote."""

    def place(self, ids: np.ndarray, adjacency: Adjacency) -> None:
        """Get ready to score this graph, or refuse it."""


class PreparedModel(Model):
    def __init__(self, backbone: Backbone, preparation: Preparation, task: Task = BINARY) -> None:
        super().__init__(backbone, task)
        self.preparation = preparation

    def forward(self, view: View, rows: Tensor | None = None) -> Tensor:
        return self.classify(self.preparation(view), rows)

    def classify(self, prepared: View, rows: Tensor | None = None) -> Tensor:
        return super().forward(prepared, rows)

    @property
    def hops(self) -> int | None:
        return super().hops if self.preparation.is_rowwise else None

    def place(self, nodes: Nodes) -> None:
        self.preparation.place(nodes.ids, nodes.adjacency)

    def save(self, folder: Path, ids: np.ndarray) -> Json:
        self.preparation.save(folder, ids)
        return {"preparation": self.preparation.described}

    def load(self, folder: Path) -> None:
        self.preparation.load(folder)
