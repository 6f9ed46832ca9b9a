"""Gradient-boosted trees, with the whole front from one fit."""

import time
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.special import softmax

from fairsweep.components import Count, NonNegative, Positive
from fairsweep.data.dataset import UNKNOWN
from fairsweep.evaluation.objectives import GroupGap
from fairsweep.fairness.boosted.inputs import inputs
from fairsweep.fairness.boosted.mixture import Sample, Tradeoff, balanced
from fairsweep.fairness.boosted.predictor import BoostedTrees, Hops
from fairsweep.fairness.boosted.trees import Booster, Trees
from fairsweep.graph.graph import Graph
from fairsweep.learning import Fit, History, Learner, Predictor, Progress
from fairsweep.settings import Section
from fairsweep.steps import Steps, finish

SMALLEST_GROUP = 20  # of fewer nodes, neither a rate nor a proxy can be learnt
MOST_UNLABELLED = 10_000  # nodes that lend only their group


@dataclass(kw_only=True)
class Boosted(Learner):
    """Trees estimate the label, and the group from its proxies. `mixture` combines the two.

    They are grown on the training and validation nodes together. The validation nodes' scores,
    and all that the combination is fitted to, are out of fold. `weight` and `gap` change no tree.
    """

    weight: NonNegative
    gap: GroupGap
    hops: Hops
    rounds: Count
    lr: Positive
    leaves: Annotated[int, Field(ge=2, le=4096)]
    threads: Count

    @classmethod
    def needs_groups(cls, settings: Section) -> bool:
        return bool(settings["weight"])

    def fit(self, graph: Graph, seed: int) -> Predictor:
        return finish(self.fitting(graph, seed)).predictor

    def fitting(self, graph: Graph, seed: int, progress: Progress | None = None) -> Steps[Fit]:
        yield from ()
        start = time.perf_counter()
        hops = self.hops if graph.structure.adjacency.edges else 0
        rows, labels, groups = _nodes(graph, seed)
        table = inputs(graph.view, hops)[rows]
        booster = Booster(
            rounds=self.rounds, lr=self.lr, leaves=self.leaves, seed=seed, threads=self.threads
        )

        def estimate(booster: Booster, classes: np.ndarray) -> tuple[Trees, np.ndarray]:
            known = classes != UNKNOWN
            trees, out_of_fold = booster.grow_once(table[known], classes[known], graph.cache)
            logits = np.empty((len(table), out_of_fold.shape[1]))
            logits[known] = out_of_fold
            if not known.all():
                logits[~known] = trees.logits(table[~known])
            return trees, logits

        label, logits = estimate(booster, labels)
        group, chances, lines = None, np.ones((len(rows), 1)), balanced(labels)
        if self.weight and groups.max() > 0:
            # Fewer and longer steps, as a round grows a tree for each group.
            rounds = max(1, self.rounds // min(int(groups.max()) + 1, 10))
            quick = replace(booster, rounds=rounds, lr=2 * self.lr)
            group, group_logits = estimate(quick, groups)
            chances = softmax(group_logits, 1)
            sample = Sample(logits[:, 1], chances, labels, groups)
            lines = Tradeoff(sample, self.gap, self.weight).best(graph.task.rate)
        validation = lines.scores(logits[:, 1], chances)[: len(graph.val.rows)]
        predictor = BoostedTrees(hops, label, group, lines)
        return Fit(predictor, History(0, [], []), time.perf_counter() - start, validation)


def _nodes(graph: Graph, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows, labels and groups of the validation nodes, the training nodes, and some others.

    The groups that are large enough are numbered anew, and the rest are UNKNOWN.
    """
    rows, labels, groups = (
        np.concatenate([getattr(part, name).cpu().numpy() for part in (graph.val, graph.train)])
        for name in ("rows", "labels", "groups")
    )
    rng = np.random.default_rng(seed)
    others = np.setdiff1d(graph.disclose(None, rng).rows.cpu().numpy(), rows)
    others = np.sort(rng.permutation(others)[:MOST_UNLABELLED])
    labels = np.concatenate([labels, np.full(len(others), UNKNOWN)]).astype(np.int8)
    groups = np.concatenate([groups, graph.groups[others]])
    sizes = np.bincount(groups[groups != UNKNOWN], minlength=graph.group_count)
    numbers = np.where(sizes >= SMALLEST_GROUP, (sizes >= SMALLEST_GROUP).cumsum() - 1, UNKNOWN)
    return np.concatenate([rows, others]), labels, np.append(numbers, UNKNOWN)[groups]
