from dataclasses import replace

import numpy as np
import pytest
import torch

from fairsweep.components import factory
from fairsweep.errors import UserError
from fairsweep.fairness.plain import Plain
from fairsweep.training.fit import fit
from tests.graphs import on_cpu, settings, small_dataset

GRAPH = on_cpu(small_dataset())
OVERSHOOTING = ("fairness.lr=0.1", "backbone=gin")  # whose best epoch comes early


def train(*overrides, progress=None):
    model, history, _ = fit(GRAPH, settings(*OVERSHOOTING, *overrides), 0, progress)
    return model(GRAPH.view).detach(), history


@pytest.mark.parametrize("method", ["fairness=none", "fairness=nifty"])
def test_the_selected_model_is_the_one_that_stopping_at_the_best_epoch_gives(method):
    scores, history = train(method, "trainer.epochs=40")
    assert history.epoch == np.argmin(history.val_loss) < 39
    stopped, _ = train(method, f"trainer.epochs={history.epoch + 1}", "trainer.selection=last")
    assert torch.equal(scores, stopped)
    last, history = train(method, "trainer.epochs=40", "trainer.selection=last")
    assert history.epoch == 39
    assert not torch.equal(scores, last)


class Clamping(Plain):
    def step(self):
        loss = super().step()
        for parameter in self.parameters():
            parameter.data = parameter.data.clamp(-1, 1)
        return loss


def test_so_it_is_when_a_method_replaces_its_weights():
    def run(*words):
        chosen = settings(*OVERSHOOTING, "fairness=none", *words)
        own = chosen["fairness"] | {"_target_": f"{__name__}.Clamping"}
        return fit(GRAPH, chosen | {"fairness": own}, 0)

    best = run("trainer.epochs=40")
    assert best.history.epoch < 39
    stopped = run(f"trainer.epochs={best.history.epoch + 1}", "trainer.selection=last")
    assert torch.equal(best.model(GRAPH.view), stopped.model(GRAPH.view))


def test_patience_stops_that_many_epochs_after_the_best():
    _, history = train("fairness=none", "trainer.patience=7")
    assert len(history.val_loss) == history.epoch + 8 < 100


def test_progress_is_told_of_every_epoch():
    shares = []
    train("trainer.epochs=4", progress=shares.append)
    assert shares == [0.25, 0.5, 0.75, 1]


def test_training_leaves_torchs_generator_and_threads_alone():
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    train("trainer.epochs=1", f"trainer.threads={threads + 1}")
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.get_num_threads() == threads


def test_a_loss_that_overflows_is_explained():
    dataset = small_dataset()
    with pytest.raises(UserError, match=r"loss became nan at epoch 0.*dataset\.scale"):
        fit(on_cpu(replace(dataset, x=dataset.x * 1e30)), settings(), 0)


def test_a_missing_device_is_named():
    trainer = factory({**settings()["trainer"], "device": "cuda:99"})()
    with pytest.raises(UserError, match=r"trainer\.device=cuda:99"):
        trainer.resolve_device()
