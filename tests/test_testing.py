"""The contract test that outside authors import passes sound components, and fails the others."""

import random
import sys
from pathlib import Path

import pytest

from fairsweep import UserError
from fairsweep.backbones.gcn import GCN
from fairsweep.fairness.plain import Plain
from fairsweep.testing import check_component
from tests.training.test_contract import options

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize("method", options("fairness"))
def test_built_in_methods_pass(method):
    check_component(method, epochs=2)


@pytest.mark.parametrize(
    "part", ["fairness=equal_means", "fairness=logistic", "backbone=diffusion"]
)
def test_the_examples_pass(part, monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    monkeypatch.setattr(sys, "path", [*sys.path])
    check_component("--config-dir=conf", part)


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


@pytest.mark.parametrize(
    ("word", "promise"),
    [
        (f"fairness._target_={__name__}.Unseeded", "seeded generators"),
        (f"fairness._target_={__name__}.Meddling", "features as they are"),
        (f"backbone._target_={__name__}.Forgetful", "saved and loaded"),
    ],
)
def test_a_broken_promise_is_named(word, promise):
    with pytest.raises(AssertionError, match=promise):
        check_component("fairness=none", word)


def test_a_method_is_refused_for_a_task_that_it_does_not_list():
    with pytest.raises(UserError, match="fairness=none does not support task=binary"):
        check_component("fairness=none", f"fairness._target_={__name__}.ForLinks")
