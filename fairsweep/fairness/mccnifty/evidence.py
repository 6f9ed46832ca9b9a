"""Evidential learning (Sensoy et al., 2018; Han et al., 2021). The last axis is over classes.

Evidence e stands for a Dirichlet with a = e + 1. With T = Σ a and C classes, belief is e / T and
uncertainty is C / T.
"""

import math
from functools import reduce

import torch
from torch import Tensor


def certainty(evidence: Tensor) -> Tensor:
    """One minus the uncertainty."""
    total = evidence.sum(-1)
    return total / (total + evidence.size(-1))


def fused(evidence: Tensor) -> Tensor:
    """Dempster's rule over the first axis. Written in evidence, its conflict term cancels."""
    classes = evidence.size(-1)
    return reduce(lambda one, other: one + other + one * other / classes, evidence.unbind())


def evidential_loss(evidence: Tensor, labels: Tensor, annealing: Tensor | float) -> Tensor:
    """The expected cross-entropy, plus how far the wrong evidence leads from the uniform."""
    classes = evidence.size(-1)
    right = labels[:, None] == torch.arange(classes, device=labels.device)
    whole, wrong = evidence + 1, evidence * ~right + 1
    entropy = whole.sum(-1).digamma() - (whole * right).sum(-1).digamma()
    total = wrong.sum(-1, keepdim=True)
    terms = (wrong - 1) * (wrong.digamma() - total.digamma()) - wrong.lgamma()
    divergence = total.squeeze(-1).lgamma() - math.lgamma(classes) + terms.sum(-1)
    return (entropy + annealing * divergence).mean()
