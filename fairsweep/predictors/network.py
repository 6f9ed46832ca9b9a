"""A trained network as a predictor."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import nn

from fairsweep.backbones.base import Backbone, Model
from fairsweep.completion.network import CompletingModel, Completion, Shape
from fairsweep.components import check_value
from fairsweep.fairness.individual.attention import Attending, AttendingModel
from fairsweep.fairness.mccnifty.model import EvidentialModel, Sizes
from fairsweep.fairness.prepared import Preparation, PreparedModel
from fairsweep.files import Json
from fairsweep.graph.repeatable import repeatable
from fairsweep.graph.view import View
from fairsweep.learning import Nodes, Predictor, Stored
from fairsweep.predictors.description import DESCRIPTION

WEIGHTS = "model.safetensors"
SLACK = 8  # a constructor may register parameters that it goes on to replace
STEPS_BACK = (0.0, 0.75)  # shares of the way from a node's features to the mean


@dataclass(frozen=True)
class Network(Predictor):
    model: Model  # in evaluation mode
    backbone: Json  # its settings

    @property
    def reads_edges(self) -> bool:
        return self.hops != 0

    @property
    def hops(self) -> int | None:
        return self.model.hops

    @property
    def estimates_groups(self) -> bool:
        return False

    def leads(self, view: View, rows: np.ndarray, mean: np.ndarray) -> np.ndarray | None:
        """Integrated gradients (Sundararajan et al., 2017), in a few steps from the mean."""
        at, slopes, task, decisions = torch.as_tensor(rows), [], self.model.task, None
        way = view.x[at] - torch.as_tensor(mean)
        for back in STEPS_BACK:
            x = view.x.index_add(0, at, way, alpha=-back).requires_grad_()
            with torch.enable_grad():
                scores = self.model(View(x, view.edges), at)
                decisions = task.decisions(scores) if decisions is None else decisions
                total = task.towards(scores, decisions).sum()
            if (slope := torch.autograd.grad(total, x, allow_unused=True)[0]) is None:
                return None
            slopes.append(slope[at])
        return (way * torch.stack(slopes).mean(0)).numpy()

    def place(self, nodes: Nodes) -> None:
        self.model.place(nodes)

    def score(self, view: View) -> np.ndarray:
        with torch.no_grad(), repeatable(view.x.device):
            return self.model(view).cpu().numpy()

    def save(self, folder: Path, ids: np.ndarray) -> Json:
        state = self.model.state_dict()
        save_file({k: v.cpu().clone().contiguous() for k, v in state.items()}, folder / WEIGHTS)
        plain = {"backbone": self.backbone, "preparation": None, "completion": None}
        return plain | self.model.save(folder, ids)

    @classmethod
    def load(cls, stored: Stored) -> Self:
        weights = load_file(stored.folder / WEIGHTS)
        with torch.random.fork_rng(devices=[]), _no_larger_than(weights):
            model = _untrained(stored)
        model.load_state_dict(weights)
        model.load(stored.folder)
        return cls(model.eval(), stored.described["backbone"])


def _untrained(stored: Stored) -> Model:
    backbone, features, task = stored.part("backbone", Backbone), stored.features, stored.task
    if stored.described["preparation"]:
        preparation = stored.part("preparation", Preparation)
        return PreparedModel(backbone(features), preparation(features), task)
    if stored.described["completion"]:
        shape = Shape.model_validate(stored.described["completion"])
        return CompletingModel(backbone(shape.width), Completion(features, shape), task)
    if sizes := stored.described.get("pagerank_neighbours"):
        sizes = check_value("pagerank_neighbours", sizes, Sizes)
        return EvidentialModel(backbone(features), features, sizes, task)
    if attention := stored.described.get("attention"):
        return AttendingModel(backbone(features), Attending.model_validate(attention), task)
    return Model(backbone(features), task)


@contextmanager
def _no_larger_than(weights: dict[str, torch.Tensor]) -> Iterator[None]:
    """Stop building a network as soon as it has far outgrown the weights that it is for."""
    room = SLACK * np.array([len(weights), sum(tensor.numel() for tensor in weights.values())])
    thread = threading.get_ident()  # the hook is the whole process's

    def count(module: nn.Module, name: str, parameter: nn.Parameter) -> None:
        if threading.get_ident() == thread:
            room[:] -= 1, 0 if nn.parameter.is_lazy(parameter) else parameter.numel()
            if room.min() < 0:
                raise ValueError(f"{DESCRIPTION} describes a larger network than {WEIGHTS} holds")

    with nn.modules.module.register_module_parameter_registration_hook(count):
        yield
