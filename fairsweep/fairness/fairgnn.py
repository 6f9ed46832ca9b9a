"""FairGNN (Dai and Wang, 2021): a covariance penalty and an adversary, on estimated groups."""

from typing import Unpack

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fairsweep.backbones.base import Width, linear
from fairsweep.backbones.gcn import TwoLayerGCN
from fairsweep.components import Count, NonNegative
from fairsweep.data.dataset import UNKNOWN
from fairsweep.evaluation.metrics import ANY_LABEL
from fairsweep.fairness.base import Method, Optimiser, Parts, Stage
from fairsweep.fairness.plain import Plain
from fairsweep.fairness.shared.groups import disclosed, group_entropy, log_chances
from fairsweep.graph.graph import Part
from fairsweep.graph.view import View, select

ESTIMATOR_DROPOUT = 0.5


class FairGNN(Plain):
    """Cross-entropy + α |Cov(group, probability)| - β (the adversary's cross-entropy)."""

    capturable, tasks = True, ANY_LABEL

    def __init__(
        self,
        parts: Parts,
        *,
        alpha: NonNegative,
        beta: NonNegative,
        sensitive_budget: Count | None,
        estimator_epochs: Count,
        estimator_width: Width,
        **optimiser: Unpack[Optimiser],
    ) -> None:
        super().__init__(parts, **optimiser)
        self.alpha, self.beta, self.estimator_epochs = alpha, beta, estimator_epochs
        graph, others = self.graph, self.graph.group_count - 1
        self.known = disclosed(graph, sensitive_budget, self.rng)
        self.adversary = linear(self.model.backbone.width, others)
        network = GroupNetwork(graph.x.size(1), estimator_width, others)
        self.estimator = Estimator(parts.preparing(network), known=self.known, **optimiser)

    def stages(self) -> list[Stage]:
        return [Stage(lambda: self.estimator, self.estimator_epochs), Stage(self._with_estimates)]

    @torch.no_grad()
    def _with_estimates(self) -> Method:
        """Fix each group's probability for each node: the truth where it is known."""
        self.groups = log_chances(self.estimator.model.eval()(self.graph.view)).exp()
        truth = F.one_hot(self.known.labels, self.graph.group_count)
        self.groups[:, self.known.rows] = truth.T.to(self.groups.dtype)
        self.centred = self.groups - self.groups.mean(1, keepdim=True)
        return self

    def step(self) -> Tensor:
        head, adversary = self.model.head, self.adversary
        both = torch.cat([head.weight, adversary.weight]), torch.cat([head.bias, adversary.bias])
        outputs = self.model.backbone.read_out(self.augmenter.view(self.graph.x), *both, None)
        own, guesses = outputs[:, : self.task.outputs], outputs[:, self.task.outputs :]
        guessing = -(self.groups * log_chances(guesses)).sum(0).mean()
        loss = self._penalised(self.task.scores(own), self.graph.train) - self.beta * guessing
        self.optimizer.zero_grad()
        loss.backward()
        # The adversary descends where the classifier ascends, so one pass serves both.
        for parameter in adversary.parameters():
            assert parameter.grad is not None
            parameter.grad.div_(-self.beta or 1)
        self.optimizer.step()
        return loss.detach()

    def validate(self) -> Tensor:
        return self._penalised(self.model(self.graph.view), self.graph.val)

    def _penalised(self, scores: Tensor, part: Part) -> Tensor:
        covariances = self.centred @ self.task.probabilities(scores) / len(scores)
        weight = self.alpha * max(self.task.outputs / 2, 1)  # half of the sum over classes
        return self.loss(select(scores, part.rows), part) + weight * covariances.abs().mean()


class GroupNetwork(nn.Module):
    def __init__(self, features: int, width: int, outputs: int) -> None:
        super().__init__()
        self.backbone = TwoLayerGCN(features, width=width, dropout=ESTIMATOR_DROPOUT)
        self.head = linear(width, outputs)

    def forward(self, view: View, rows: Tensor | None = None) -> Tensor:
        return self.backbone.read_out(view, self.head.weight, self.head.bias, rows)


class Estimator(Method):
    """Learns the groups of the known nodes, and is judged by its errors on validation nodes."""

    def __init__(self, parts: Parts, *, known: Part, **optimiser: Unpack[Optimiser]) -> None:
        super().__init__(parts, **optimiser)
        self.known = known
        val = self.graph.val
        rows, groups = (values[val.groups != UNKNOWN] for values in (val.rows, val.groups))
        self.checked = Part(rows, groups, groups) if len(rows) else known
        self.optimizer = self.adam(self.model.parameters())

    def step(self) -> Tensor:
        loss = group_entropy(self.model(self.graph.view, self.known.rows), self.known.labels)
        return self.optimizer.descend(loss)

    def validate(self) -> Tensor:
        """The share of wrong guesses. The cross-entropy, worth less than one, breaks ties."""
        scores, groups = self.model(self.graph.view, self.checked.rows), self.checked.labels
        errors = (F.pad(scores, (1, 0)).argmax(1) != groups).sum()
        entropy = group_entropy(scores, groups).double()
        return (errors + entropy / (1 + entropy)) / len(groups)
