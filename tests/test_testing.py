"""The contract test that outside authors import passes sound components, and fails the others."""

import sys
from pathlib import Path

import pytest

from fairsweep import UserError
from fairsweep.testing import check_component
from tests.harness import PLUGIN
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


@pytest.fixture
def broken(monkeypatch):
    monkeypatch.syspath_prepend(PLUGIN)


@pytest.mark.parametrize(
    ("word", "promise"),
    [
        ("fairness._target_=broken.Unseeded", "seeded generators"),
        ("fairness._target_=broken.Meddling", "features as they are"),
        ("backbone._target_=broken.Forgetful", "saved and loaded"),
    ],
)
def test_a_broken_promise_is_named(word, promise, broken):
    with pytest.raises(AssertionError, match=promise):
        check_component("fairness=none", word)


def test_a_method_is_refused_for_a_task_that_it_does_not_list(broken):
    with pytest.raises(UserError, match="fairness=none does not support task=binary"):
        check_component("fairness=none", "fairness._target_=broken.ForLinks")


def test_validation_groups_are_hidden_as_on_the_user_s_own_data(broken):
    with pytest.raises(RuntimeError, match="numel"):
        check_component("fairness=none", "fairness._target_=broken.Peeking")
