"""A user's components, each of which breaks one promise."""

import random

from fairsweep.backbones.gcn import GCN
from fairsweep.fairness.plain import Plain


class Unseeded(Plain):
    def loss(self, scores, part):
        return super().loss(scores + random.random(), part)


class Meddling(Plain):
    def step(self):
        self.graph.x[0] += 1
        return super().step()


class Forgetful(GCN):
    calls = 0

    def forward(self, view, rows=None):
        self.calls += self.training  # no weight or buffer holds this
        return super().forward(view, rows) + self.calls


class ForLinks(Plain):
    tasks = ("links",)


class Peeking(Plain):
    def loss(self, scores, part):
        known = self.graph.groups[part.rows] >= 0
        return super().loss(scores, part) + scores[known].max()
