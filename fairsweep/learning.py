"""What a seed trains, and what it leaves: a `Learner` fits a graph, and gives a `Predictor`."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from fairsweep.data.adjacency import Adjacency
from fairsweep.data.dataset import Dataset
from fairsweep.files import Json
from fairsweep.graph.graph import Graph
from fairsweep.graph.view import View
from fairsweep.settings import Section
from fairsweep.steps import Steps
from fairsweep.tasks.base import Task

Progress = Callable[[float], None]  # receives the share of the work that is done


class Nodes(NamedTuple):
    """Those of a graph that is about to be scored."""

    ids: np.ndarray  # as text
    observed: np.ndarray  # whether each has attributes
    adjacency: Adjacency
    named: bool  # whether an id that training saw is the same node; a row number may not be


class Stored(NamedTuple):
    """What a predictor is loaded from."""

    folder: Path
    described: Json  # what its `save` returned, among other entries
    features: int
    task: Task
    part: Callable[[str, type], Callable[..., Any]]  # an entry's constructor, if it is trusted


class Scorer(ABC):
    """Scores graphs, on the CPU once it is loaded."""

    @property
    def reads_edges(self) -> bool:
        return True

    @property
    def hops(self) -> int | None:
        """A score depends on the features and degrees of nodes this many links away, or nearer.

        New people are scored on that part of the stored graph. None stands for all of it.
        """
        return None if self.reads_edges else 0

    @property
    def estimates_groups(self) -> bool | None:
        """Whether an estimate of a node's group enters its score, for the model card."""
        return None

    def leads(self, view: View, rows: np.ndarray, mean: np.ndarray) -> np.ndarray | None:
        """Rows x features: a quick guess of how far each one moves its own node's score.

        On a wide table, reasons then try only the likeliest columns. No other node hears from the
        `rows`. Zero says that a feature does no more than its `mean` would.
        """
        return None

    def place(self, nodes: Nodes) -> None:  # noqa: B027 - most need not know their nodes
        """Get ready to score these nodes, or refuse them."""

    @abstractmethod
    def score(self, view: View) -> np.ndarray:
        """The task's scores of every node."""


class Predictor(Scorer):
    """A scorer with files of its own, which must run no code on loading."""

    @abstractmethod
    def save(self, folder: Path, ids: np.ndarray) -> Json:
        """Write its files, and return its entries of `model.json`. `ids` are those of training."""

    @classmethod
    @abstractmethod
    def load(cls, stored: Stored) -> Self: ...


class History(NamedTuple):
    epoch: int  # the selected one, counted from zero
    train_loss: list[float]
    val_loss: list[float]


class Fit(NamedTuple):
    predictor: Predictor
    history: History
    seconds: float
    # If the validation labels were trained on: those nodes' scores, in order, from a fit without
    # them. They stand in for the predictor's own.
    validation: np.ndarray | None = None


class Fairness:
    """What the `fairness` group names: a `Learner`, or a `Method` that trains a network."""

    tasks: ClassVar[tuple[str, ...]] = ("binary",)  # any other is refused before training
    weighs_links: ClassVar[bool] = False  # if so, its backbone must read weights on any graph

    @classmethod
    def needs_groups(cls, settings: Section) -> bool:
        """If so, it is refused on data without a sensitive column."""
        return True

    @classmethod
    def require(cls, data: Dataset, backbone: type) -> None:
        """Raise a `UserError`, before any job starts, if it cannot run on these."""


class NoBackbone:
    """What the `backbone` group names beside a `Learner`."""


class Learner(Fairness, ABC):
    """Built from its settings alone."""

    @abstractmethod
    def fit(self, graph: Graph, seed: int) -> Predictor: ...

    def fitting(self, graph: Graph, seed: int, progress: Progress | None = None) -> Steps[Fit]:
        """Override this to report progress and learning curves, or to pause for a GPU."""
        yield from ()
        start = time.perf_counter()
        return Fit(self.fit(graph, seed), History(0, [], []), time.perf_counter() - start)
