"""FairAC (Guo, Chu and Li, 2023): complete the attributes fairly, then train a plain classifier."""

from typing import Annotated, Any, NamedTuple, Self

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from fairsweep.augmenters.base import Augmenter
from fairsweep.backbones.base import Dropout, Model, Width
from fairsweep.completion.network import CompletingModel, Completion, Links, Shape, perceptron
from fairsweep.completion.topology import topology
from fairsweep.components import Count, NonNegative, Seed
from fairsweep.errors import UserError
from fairsweep.fairness.base import Method, NewAugmenter, NewBackbone, Stage
from fairsweep.fairness.groups import disclosed, group_entropy, log_chances
from fairsweep.fairness.plain import Plain
from fairsweep.graph.graph import Graph

HELD_OUT_SHARE, MOST_HELD_OUT = 0.1, 200  # of the nodes with attributes, to validate completion
NEIGHBOURS = 8  # in training, a node keeps about this many at most, which bounds an epoch's cost
FIRST_FIT = 1001 / 2800  # of several downstream fits, as a share of the adversarial epochs
SIZE_STEP = 128
FEWEST_NODES = 3  # one each to hide, to complete it from, and to validate


class Batch(NamedTuple):
    """Rows of the graph, all with attributes."""

    hidden: np.ndarray  # completed as if they had none
    shown: np.ndarray  # reconstructed
    links: Links  # into the hidden ones


class FairAC(Method):
    """Its own epochs train the completion. The classifier is a stage of the plain method."""

    model: CompletingModel
    new_backbone: NewBackbone
    new_augmenter: NewAugmenter

    def __init__(
        self,
        *parts: Any,
        completion_weight: NonNegative,
        beta: NonNegative,
        sensitive_budget: Count | None,
        completion_epochs: Count,
        pretraining_epochs: Annotated[int, Field(ge=0)] | None,
        downstream_fits: Annotated[int, Field(ge=1, le=1000)],
        sample_size: Annotated[int, Field(ge=2)],
        hidden_share: Annotated[float, Field(gt=0, lt=1)],
        dropout: Dropout,
        width: Width,
        topology_width: Width,
        topology_seed: Seed,
        elu: bool,
        **settings: Any,
    ) -> None:
        super().__init__(*parts, **settings)
        self.completion_weight, self.beta, self.dropout = completion_weight, beta, dropout
        self.sample_size, self.hidden_share = sample_size, hidden_share
        self.epochs, self.fits = completion_epochs, downstream_fits
        self.pretraining = self.epochs // 5 if pretraining_epochs is None else pretraining_epochs
        graph = self.graph
        self.known = self._known(sensitive_budget)
        vectors = topology(graph.structure.adjacency, topology_width, topology_seed, graph.cache)
        self.model.place(graph.observed, vectors)
        self.topology = graph.tensor(vectors)
        self.decoder = perceptron(width, 2 * width, graph.x.size(1)).to(graph.device)
        self.adversary = nn.Linear(width, graph.group_count - 1).to(graph.device)
        networks = (self.model.completion, self.decoder)
        self.optimizer = self.adam(p for network in networks for p in network.parameters())
        self.opponent = self.adam(self.adversary.parameters())
        self.adversarial = False

        rows = self.rng.permutation(np.flatnonzero(graph.observed))
        if len(rows) < FEWEST_NODES:
            raise UserError(f"fairness=fairac needs {FEWEST_NODES} nodes with attributes")
        held_out, self.pool = np.split(
            rows, [np.clip(round(HELD_OUT_SHARE * len(rows)), 1, MOST_HELD_OUT)]
        )
        self.held_out = self._batch(held_out, held_out, dropout=0.0)

    @classmethod
    def assemble(
        cls,
        graph: Graph,
        backbone: NewBackbone,
        augmenter: NewAugmenter,
        rng: np.random.Generator,
        **settings: Any,
    ) -> Self:
        completion = Completion(graph.x.size(1), Shape.model_validate(settings))
        model = CompletingModel(backbone(completion.shape.width), completion).to(graph.device)
        method = cls(graph, model, Augmenter(graph, rng), rng, **settings)
        method.new_backbone, method.new_augmenter = backbone, augmenter
        return method

    def stages(self) -> list[Stage]:
        """One fit follows the best completion. Several follow it as it trains, evenly spaced."""
        stages = [Stage(lambda: self, self.pretraining, keep_best=False)] * (self.pretraining > 0)
        ends = np.linspace(self.epochs, FIRST_FIT * self.epochs, self.fits)[::-1]
        for epochs in np.diff(np.unique(ends.round().clip(min=1)), prepend=0):
            stages.append(Stage(self._against_adversary, int(epochs), keep_best=self.fits == 1))
            stages.append(Stage(self._classifier))
        return stages

    def step(self) -> float:
        sample = self.rng.choice(self.pool, min(self.sample_size, len(self.pool)), replace=False)
        count = min(int(np.ceil(self.hidden_share * len(sample))), len(sample) - 1)
        batch = self._batch(sample[:count], sample[count:], self.dropout)
        if not (self.adversarial and self.beta):
            return self.optimizer.descend(self._losses(batch, self.known[:0], self.dropout)[0])
        known = self.rng.choice(self.known, min(self.sample_size, len(self.known)), replace=False)
        loss, completed, codes = self._losses(batch, known, self.dropout)
        groups = self.graph.with_groups(known).labels
        self.opponent.descend(group_entropy(self.adversary(codes.detach()), groups))
        unfairness = self._certainty(completed) - group_entropy(self.adversary(codes), groups)
        return self.optimizer.descend(loss + self.beta * unfairness)

    def validate(self) -> float:
        """Without the adversary's own loss, which a confidently wrong adversary would improve."""
        loss, completed, _ = self._losses(self.held_out, self.known[:0], dropout=0.0)
        return (loss + self.beta * self._certainty(completed)).item()

    def _known(self, budget: int | None) -> np.ndarray:
        rows = disclosed(self.graph, budget, self.rng).rows.cpu().numpy()
        rows = rows[self.graph.observed[rows]]
        if not len(rows):
            raise UserError(
                "no node of known group has attributes; raise fairness.sensitive_budget"
            )
        return rows

    def _batch(self, hidden: np.ndarray, shown: np.ndarray, dropout: float) -> Batch:
        usable = self.graph.observed.copy()
        usable[hidden] = False
        links = Links.into(hidden, self.graph.structure.adjacency, usable)
        chances = np.minimum(1 - dropout, NEIGHBOURS / np.bincount(links.owners)[links.owners])
        return Batch(hidden, shown, links.only(self.rng.random(len(chances)) < chances))

    def _losses(
        self, batch: Batch, also: np.ndarray, dropout: float
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Reconstruction + λ completion, the completed embeddings, and the codes of `also`."""
        completion, x, tensor = self.model.completion, self.graph.x, self.graph.structure.tensor
        wanted = (batch.shown, also, batch.links.sources)
        distinct, places = np.unique(np.concatenate(wanted), return_inverse=True)
        shown, others, sources = np.split(places, np.cumsum([len(rows) for rows in wanted[:2]]))
        rows, hidden = tensor(_rounded_up(distinct)), tensor(batch.hidden)
        codes = completion.encoder(x.index_select(0, rows))
        own = codes.index_select(0, tensor(shown))
        queries, keys = self.topology[hidden], self.topology.index_select(0, rows)
        links = Links(batch.links.owners, sources)
        completed = completion.attend(queries, keys, codes, links, own.mean(0), dropout)
        with torch.no_grad():
            targets = completion.encoder(x.index_select(0, hidden))
        loss = _distance(self.decoder(own), x.index_select(0, tensor(batch.shown)))
        loss = loss + self.completion_weight * _distance(completed, targets)
        return loss, completed, codes.index_select(0, tensor(others))

    def _certainty(self, completed: Tensor) -> Tensor:
        """The cross-entropy of the adversary's guesses against even odds."""
        return -log_chances(self.adversary(completed)).mean()

    def _against_adversary(self) -> Method:
        self.adversarial = True
        return self

    def _classifier(self) -> Method:
        """A fresh classifier on the embeddings as they are now, in the model's own memory."""
        model = self.model
        model.completion.settle(self.graph.x, self.graph.observed)
        graph = self.graph.with_features(model.embed(self.graph.view))
        classifier = Model(self.new_backbone(graph.x.size(1)))
        model.load_state_dict(classifier.state_dict(), strict=False)
        classifier.backbone, classifier.head = model.backbone, model.head
        parts = graph, classifier, self.new_augmenter(graph, self.rng), self.rng
        return Plain(*parts, lr=self.lr, weight_decay=self.weight_decay)


def _rounded_up(rows: np.ndarray) -> np.ndarray:
    """Many rows get a few repeats, so that sizes recur and `dense` can reuse its set-up."""
    return (
        rows if len(rows) < 8 * SIZE_STEP else np.resize(rows, len(rows) + -len(rows) % SIZE_STEP)
    )


def _distance(found: Tensor, wanted: Tensor) -> Tensor:
    return torch.linalg.vector_norm(found - wanted, dim=1).mean()
