"""EDITS (Dong et al., 2022): drop features and edit edges, then train a plain classifier."""

import copy
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
import torch
from filelock import FileLock
from pydantic import Field
from safetensors.numpy import load_file, save_file
from torch import Tensor

from fairsweep.backbones.base import Backbone
from fairsweep.components import Count, NonNegative, Seed
from fairsweep.data.adjacency import Adjacency
from fairsweep.data.dataset import UNKNOWN, Dataset
from fairsweep.errors import UserError
from fairsweep.fairness.base import NewAugmenter, NewBackbone
from fairsweep.fairness.editing import Editor
from fairsweep.fairness.plain import Plain
from fairsweep.fairness.prepared import Preparation, PreparedModel
from fairsweep.files import array_digest, atomic, digest
from fairsweep.graph.edges import Edges, Structure
from fairsweep.graph.graph import Graph
from fairsweep.graph.view import View
from fairsweep.provenance import code_digest

MAX_NODES = 32_000  # editing holds 6 bytes per pair of nodes
NODES, CHANGES = "nodes.parquet", "edits.safetensors"
Arrays = dict[str, np.ndarray]


class Edited(Preparation):
    """Zeroes the dropped features, and puts the edited edges in place of the training graph's."""

    kept: Tensor
    fingerprint: str  # of the edges that were edited
    changes: np.ndarray  # 2 x E pairs, each added or removed
    edges: Edges

    def __init__(self, features: int) -> None:
        super().__init__()
        self.register_buffer("kept", torch.ones(features))

    def apply_to(self, adjacency: Adjacency, changes: np.ndarray) -> None:
        self.fingerprint, self.changes = adjacency.fingerprint, changes
        toggled = adjacency.matrix != Adjacency.from_pairs(changes, adjacency.nodes).matrix
        edited = Adjacency.from_pairs(np.stack(toggled.nonzero()), adjacency.nodes)
        self.edges = Edges(Structure(edited, self.kept.device))
        self._last: tuple[View, View] | None = None  # a kept view, and what became of it

    def forward(self, view: View) -> View:
        """Training passes views of the edited graph. Scoring passes the graph as it was."""
        if self._last is None or self._last[0] is not view:
            edges = view.edges
            if edges.structure is not self.edges.structure:
                if edges.structure.adjacency.fingerprint != self.fingerprint:
                    raise _another_graph("edges")
                edges = self.edges
            edited = View(view.features() * self.kept, edges)
            if not view.is_kept:
                return edited
            self._last = view, edited.kept()
        return self._last[1]

    def save(self, folder: Path, ids: np.ndarray) -> None:
        pd.DataFrame({"node": ids}).to_parquet(folder / NODES)
        fingerprint = np.frombuffer(bytes.fromhex(self.fingerprint), dtype=np.uint8)
        save_file({"changes": self.changes.copy(), "fingerprint": fingerprint}, folder / CHANGES)

    def load(self, folder: Path) -> None:
        saved, ids = load_file(folder / CHANGES), pd.read_parquet(folder / NODES)["node"]
        self._saved = pd.Index(ids), saved["changes"], saved["fingerprint"].tobytes().hex()

    def place(self, ids: np.ndarray, adjacency: Adjacency) -> None:
        """The same nodes and edges may come in any order."""
        known, changes, fingerprint = self._saved
        positions = known.get_indexer(pd.Index(ids))
        if len(ids) != len(known) or (positions < 0).any():
            raise _another_graph("nodes")
        pairs = positions[np.stack([adjacency.sources, adjacency.targets])]
        if Adjacency.from_pairs(pairs, len(ids)).fingerprint != fingerprint:
            raise _another_graph("edges")
        self.apply_to(adjacency, positions.argsort()[changes])


class Edits(Plain):
    """Its own epochs train the classifier. `assemble` edits the graph, once for all seeds."""

    def __init__(
        self,
        *parts: Any,
        editing_epochs: Count,
        editing_seed: Seed,
        fidelity_weight: NonNegative,
        gap_weight: NonNegative,
        threshold: Annotated[float, Field(gt=0, le=1)],
        dropped_features: Annotated[int, Field(ge=0)] | None,
        **settings: Any,
    ) -> None:
        super().__init__(*parts, **settings)

    @classmethod
    def require(cls, data: Dataset, backbone: type[Backbone]) -> None:
        _require(len(data.ids), data.groups[data.rows("train")])

    @classmethod
    def assemble(
        cls,
        graph: Graph,
        backbone: NewBackbone,
        augmenter: NewAugmenter,
        rng: np.random.Generator,
        **settings: Any,
    ) -> Self:
        nodes, features = graph.x.shape
        _require(nodes, graph.groups[graph.train.rows.cpu().numpy()])
        dropped = settings["dropped_features"]
        dropped = min(4, features // 5) if dropped is None else dropped
        if dropped >= features:
            raise UserError(f"fairness.dropped_features={dropped}: the data has only {features}")
        names = ("editing_epochs", "editing_seed", "fidelity_weight", "gap_weight", "threshold")
        learnt = _edit(graph, *(settings[name] for name in names))
        edited = Edited(features).to(graph.device)
        edited.kept[learnt["gates"].argsort(kind="stable")[:dropped]] = 0
        edited.apply_to(graph.structure.adjacency, learnt["changes"])
        graph = copy.copy(graph)
        vars(graph).pop("pools", None)
        graph.structure, graph.view = edited.edges.structure, View(graph.x, edited.edges).kept()
        model = PreparedModel(backbone(features), edited).to(graph.device)
        return cls(graph, model, augmenter(graph, rng), rng, **settings)


def _edit(
    graph: Graph, epochs: int, seed: int, fidelity: float, gap: float, threshold: float
) -> Arrays:
    def learn() -> Arrays:
        editor = Editor(graph, np.random.default_rng(seed), fidelity, gap)
        for _ in range(epochs):
            editor.step()
        changes = np.ascontiguousarray(editor.changed_pairs(threshold))
        return {"gates": editor.gates.value.cpu().numpy(), "changes": changes}

    if graph.cache is None:
        return learn()
    rows = graph.train.rows.cpu().numpy()
    data = array_digest(graph.x.cpu().numpy(), rows, graph.groups[rows])
    machine = graph.device.type, torch.get_num_threads()  # which decide the rounding
    chosen = epochs, seed, fidelity, gap, threshold
    key = digest(data, graph.structure.adjacency.fingerprint, chosen, machine, code_digest())
    return _once(graph.cache / f"edits-{key}.safetensors", learn)


def _once(path: Path, learn: Callable[[], Arrays]) -> Arrays:
    """A worker with another seed waits for the first, and so needs no memory of its own."""
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            with atomic(path) as scratch:
                save_file(learn(), scratch)
    return load_file(path)


def _require(nodes: int, training_groups: np.ndarray) -> None:
    if nodes > MAX_NODES:
        raise UserError(
            f"fairness=edits learns a weight for every pair of nodes, which for {nodes:,} nodes "
            f"would take {6 * nodes**2 / 1e9:,.1f} GB. Its limit is {MAX_NODES:,} nodes"
        )
    if len(np.setdiff1d(training_groups, [UNKNOWN])) < 2:
        raise UserError("fairness=edits needs training nodes from two groups")


def _another_graph(part: str) -> UserError:
    return UserError(
        f"EDITS edited the graph that this model was trained on, and these {part} differ from that "
        "graph's. Train on the new graph, with its new nodes unlabelled, or choose another method"
    )
