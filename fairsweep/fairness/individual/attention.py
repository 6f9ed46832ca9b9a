"""GUIDE's model: a person's embedding is mixed with those of the most similar stored people.

Only people who were not held out are stored, with their embeddings as training left them. So
held-out and new people are scored alike, and nobody's score depends on who else is scored.
"""

from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from pydantic import BaseModel, Field
from torch import Tensor, nn

from fairsweep.backbones.base import Backbone, Model, Width, linear
from fairsweep.data.nearest import Index
from fairsweep.data.similar import MOST_SIMILAR, closeness, spread
from fairsweep.files import Json
from fairsweep.graph.attention import SLOPE
from fairsweep.graph.view import View
from fairsweep.tasks.base import Task

PEOPLE = "similar-people.npz"
Neighbours = Annotated[int, Field(ge=1, le=100)]


class Attending(BaseModel):
    width: Width
    neighbours: Neighbours
    sensitive_columns: list[int]  # which take no part in the similarity


class Heard(NamedTuple):
    """What some people attend to."""

    embeddings: Tensor  # their own, then those of the stored people
    sources: Tensor  # people x (1 + neighbours): rows of the embeddings, the first their own
    similarity: Tensor  # (1 + neighbours) x people, up to 1; torch is slow on a short last axis


class AttendingModel(Model):
    stored: Tensor

    def __init__(self, backbone: Backbone, shape: Attending, task: Task) -> None:
        super().__init__(backbone, task)
        self.shape = shape
        self.map, self.norm = linear(backbone.width, shape.width), nn.LayerNorm(shape.width)
        self.attention = linear(shape.width, 2, bias=False)  # as the one who hears, and the heard
        self.head = linear(shape.width, task.outputs)
        self.register_buffer("stored", torch.empty(0), persistent=False)
        self._last: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None

    @torch.no_grad()
    def store(self, view: View, rows: Tensor) -> None:
        points = self._points(view)[rows.cpu().numpy()]
        self.index, self.spread = Index.of(points, "euclidean"), spread(points)
        self.stored, self._last = self.backbone(view, rows), None

    def forward(self, view: View, rows: Tensor | None = None) -> Tensor:
        return self.attend(self.heard(view, rows))

    def heard(self, view: View, rows: Tensor | None) -> Heard:
        own, at = self.backbone(view, rows), slice(None) if rows is None else rows.cpu().numpy()
        found, similarity = (each[at] for each in self._nearest(view))
        sources = np.column_stack([np.arange(len(own)), len(own) + found])
        return Heard(
            torch.cat([own, self.stored]),
            torch.as_tensor(sources, device=own.device),
            own.new_tensor(similarity.T).contiguous(),
        )

    def attend(self, heard: Heard) -> Tensor:
        """Σ_j softmax_j(S_ij LeakyReLU(a·Wh_i + b·Wh_j)) Wh_j, with W applied after the sum."""
        embeddings, sources, similarity = heard
        hearing, sending = self.attention.weight @ self.map.weight @ embeddings.T
        sent = sending.index_select(0, sources.ravel()).view_as(sources).T.contiguous()
        shares = (similarity * F.leaky_relu(sent + hearing[: len(sources)], SLOPE)).softmax(0)
        mixed = F.embedding_bag(sources, embeddings, mode="sum", per_sample_weights=shares.T)
        return self.task.scores(self.head(self.norm(self.map(mixed)).relu_()))

    def _points(self, view: View) -> np.ndarray:
        x = view.features().detach().cpu().numpy()
        return np.delete(x, self.shape.sensitive_columns, 1).astype(np.float32, order="C")

    def _nearest(self, view: View) -> tuple[np.ndarray, np.ndarray]:
        """One stored person with the very same features is passed over, as it may be oneself."""
        points = self._points(view)
        if self._last is None or not np.array_equal(self._last[0], points):
            count = min(self.shape.neighbours, len(self.stored) - 1)
            away, found = self.index.nearest(points, count + 1)
            kept = np.arange(count) + (away[:, :1] == 0)
            away, found = (np.take_along_axis(each, kept, 1) for each in (away, found))
            similarity = closeness(np.pad(away, ((0, 0), (1, 0))) ** 2, self.spread) / MOST_SIMILAR
            self._last = points, found, similarity
        return self._last[1:]

    def save(self, folder: Path, ids: np.ndarray) -> Json:
        """People's values stay out of the weights' file, which counts as holding no person."""
        arrays = {"embeddings": self.stored.cpu().numpy(), "spread": np.array(self.spread)}
        np.savez(folder / PEOPLE, allow_pickle=False, **arrays, **self.index.arrays)
        return {"attention": self.shape.model_dump()}

    def load(self, folder: Path) -> None:
        with np.load(folder / PEOPLE) as file:
            arrays = dict(file)
        self.stored = torch.as_tensor(arrays.pop("embeddings"))
        self.spread, self.index = float(arrays.pop("spread")), Index(arrays, "euclidean")
