"""Every option in conf/ trains on CUDA as it does on the CPU. Skipped without a GPU."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

import fairsweep
from fairsweep.config.sources import CONF
from fairsweep.graph.graph import Graph
from fairsweep.predictors.saved import load_model
from fairsweep.training.capture import can_capture, on_own_stream
from fairsweep.training.fit import fit, fitting
from tests.graphs import double_precision, predict, save_network, settings, small_dataset
from tests.replaying import as_on_a_gpu, needs_gpu

pytestmark = needs_gpu

CPU, CUDA = torch.device("cpu"), torch.device("cuda")
EPOCHS = 8
DOUBLE = {"rtol": 1e-7, "atol": 1e-7}  # one step of Adam moves a weight by 1e-3
SINGLE = {"rtol": 1e-4, "atol": 1e-4}


def options(group):
    names = (path.stem for path in sorted((CONF / group).glob("*.yaml")))
    return [f"{group}={name}" for name in names if name != "boosted"]  # which runs on the CPU


METHODS, PARTS = options("fairness"), [*options("backbone"), *options("augmenter")]
UNUSUAL = {
    "missing attributes": {"missing": 30},
    "four groups, some unknown": {"groups": 4, "unknown": 25},
    "wide features": {"columns": 80},
}


class DrawnOnCpu(TorchDispatchMode):
    """Run torch's random operations, and no others, on the CPU, so both devices draw the same."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        given = args, kwargs or {}
        places = [getattr(leaf, "device", leaf) for leaf in tree_leaves(given)]
        on_gpu = any(isinstance(place, torch.device) and place.type == "cuda" for place in places)
        if not (on_gpu and torch.Tag.nondeterministic_seeded in operation.tags):
            return operation(*given[0], **given[1])
        moved = tree_map_only(torch.Tensor, torch.Tensor.cpu, given)
        moved = tree_map_only(torch.device, lambda _: CPU, moved)
        drawn = operation(*moved[0], **moved[1])
        if drawn is next(iter(moved[0]), None):
            return args[0].copy_(drawn)
        return tree_map_only(torch.Tensor, lambda tensor: tensor.to(CUDA), drawn)


def short(*overrides, epochs=EPOCHS):
    chosen = settings(*overrides, f"trainer.epochs={epochs}")
    own = {  # the stages that prepare are as short
        key: min(value, epochs) if key.endswith("epochs") and value else value
        for key, value in chosen["fairness"].items()
    }
    return chosen | {"fairness": own}


def train(dataset, overrides, device, seed=0):
    graph = Graph(dataset, device)
    fitted = fit(graph, short(*overrides), seed)
    assert {weight.device.type for weight in fitted.model.parameters()} == {device.type}
    return fitted, predict(fitted.model, graph, dataset)


def assert_devices_agree(dataset, *overrides):
    """The CPU draws as a GPU does here. Other tests hold those draws to the CPU's own."""
    overrides = (*overrides, "trainer.capture=false")
    with double_precision():
        with as_on_a_gpu():
            expected, wanted = train(dataset, overrides, CPU)
        with DrawnOnCpu():
            fitted, found = train(dataset, overrides, CUDA)
    np.testing.assert_allclose(fitted.history.train_loss, expected.history.train_loss, **DOUBLE)
    np.testing.assert_allclose(fitted.history.val_loss, expected.history.val_loss, **DOUBLE)
    assert fitted.history.epoch == expected.history.epoch
    pd.testing.assert_frame_equal(found, wanted, **DOUBLE)


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("method", METHODS)
def test_losses_and_scores_equal_those_of_the_cpu(method, part):
    assert_devices_agree(small_dataset(), method, part, "trainer.selection=last")


@pytest.mark.parametrize("kind", UNUSUAL)
@pytest.mark.parametrize("option", [*METHODS, *PARTS])
def test_the_devices_agree_on_unusual_data(option, kind):
    assert_devices_agree(small_dataset(**UNUSUAL[kind]), option, "trainer.selection=last")


@pytest.mark.parametrize("method", METHODS)
def test_the_devices_agree_when_the_group_is_no_feature(method):
    assert_devices_agree(replace(small_dataset(), sensitive_columns=[]), method)


@pytest.mark.parametrize("rule", ["val_loss", "tradeoff", "gap_limit", "fairest"])
def test_the_devices_select_the_same_epoch(rule):
    assert_devices_agree(small_dataset(), "fairness.lr=0.05", f"trainer.selection={rule}")


def test_the_comparison_notices_other_dropout_masks(monkeypatch):
    monkeypatch.setitem(globals(), "DrawnOnCpu", torch.enable_grad)
    with pytest.raises(AssertionError, match="Not equal to tolerance"):
        assert_devices_agree(small_dataset(), "fairness=none", "backbone=gcn2")


LARGE = small_dataset(nodes=3000, missing=600)  # on which the order of atomic additions would vary


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("method", METHODS)
def test_captured_epochs_give_the_same_bits_as_uncaptured_ones(method, part, monkeypatch):
    replays, replay = [], torch.cuda.CUDAGraph.replay
    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", lambda g: replays.append(replay(g)))
    first, scores = train(LARGE, [method, part, "trainer.capture=false"], CUDA)
    assert not replays
    second, again = train(LARGE, [method, part], CUDA)
    assert bool(replays) == can_capture(settings(method, part))
    assert second.history == first.history
    pd.testing.assert_frame_equal(again, scores, check_exact=True)


def test_a_run_gives_the_same_bits_whatever_runs_beside_it():
    """Runs of unequal lengths, so that they start, capture and end amid the others' replays."""
    cases = [
        (short(option, epochs=40 + 7 * seed), seed) for seed, option in enumerate(METHODS + PARTS)
    ]
    runs = {
        seed: on_own_stream(CUDA, fitting(Graph(LARGE, CUDA), chosen, seed))
        for chosen, seed in cases
    }
    together = {}
    while runs:
        for seed, run in list(runs.items()):
            try:
                next(run)
            except StopIteration as end:
                together[seed] = end.value
                del runs[seed]
    for chosen, seed in cases:
        alone = fit(Graph(LARGE, CUDA), chosen, seed)
        assert together[seed].history == alone.history
        weights = (each.model.state_dict() for each in (together[seed], alone))
        torch.testing.assert_close(*weights, rtol=0, atol=0)


@pytest.mark.parametrize("option", [*METHODS, *options("backbone")])
def test_a_saved_model_scores_on_the_cpu_as_it_did_on_the_gpu(option, tmp_path):
    dataset = small_dataset(missing=20)
    fitted, nodes = train(dataset, [option], CUDA)
    save_network(tmp_path, fitted.model, settings(option), dataset)
    saved = load_model(tmp_path)
    scores = saved.predictor.score(saved.graph(dataset).view)
    np.testing.assert_allclose(scores, nodes["score"], **SINGLE)


@pytest.mark.parametrize("device", [CPU, CUDA], ids=str)
def test_training_leaves_torch_as_it_was(device):
    torch.cuda.manual_seed(123)
    before = torch.cuda.get_rng_state()
    train(small_dataset(), ["backbone=gcn2"], device)
    assert torch.equal(torch.cuda.get_rng_state(), before)
    assert not torch.are_deterministic_algorithms_enabled()


WITNESS = """
import os
import torch
from fairsweep.fairness.plain import Plain

class Witness(Plain):
    def __init__(self, *parts, **settings):
        super().__init__(*parts, **settings)
        print(self.graph.x.device.type, os.getpid())

class Hungry(Witness):
    capturable = True

    def __init__(self, *parts, **settings):
        total = torch.cuda.mem_get_info()[1]
        torch.cuda.set_per_process_memory_fraction(2**31 / total)
        super().__init__(*parts, **settings)

    def step(self):
        return super().step() + torch.zeros(2**27, device="cuda").sum()
"""


def witnessed(cli, folder, method, *words):
    """The device and the process of each seed."""
    (folder / "witness.py").write_text(WITNESS)
    done = cli("fairness=none", f"fairness._target_=witness.{method}", *words)
    assert done.returncode == 0, done.stdout + done.stderr
    (path,) = folder.glob("outputs/jobs/*/output.txt")
    return zip(*map(str.split, path.read_text().splitlines()), strict=True)


def test_a_command_takes_the_gpu_unasked_also_for_an_outside_method(cli, tmp_path):
    words = "dataset.nodes=40000", "dataset.features=263", "trainer.epochs=20"
    devices, processes = witnessed(cli, tmp_path, "Witness", *words)
    assert devices == ("cuda",) * 3
    assert len(set(processes)) == 3


def test_seeds_that_overfill_the_card_together_all_finish(cli, tmp_path):
    """Each needs a quarter of the memory that their process may use, and twice that to capture."""
    devices, _ = witnessed(cli, tmp_path, "Hungry", "device=cuda", "seeds=range(8)")
    assert devices == ("cuda",) * 8


def own_tables():
    dataset = small_dataset(nodes=600)
    nodes = pd.DataFrame(dataset.x[:, :-1]).add_prefix("x")
    edges = pd.DataFrame({"source": dataset.adjacency.sources, "target": dataset.adjacency.targets})
    return nodes.assign(id=dataset.ids, y=dataset.labels, s=dataset.groups), edges


@pytest.mark.parametrize("postprocess", options("postprocess"))
def test_a_job_on_the_gpu_decides_as_one_on_the_cpu_and_so_does_its_model(postprocess, tmp_path):
    """In single precision, and from a process that already uses CUDA, as a notebook may.

    It is the plain method, which draws nothing once its weights are set.
    """
    torch.zeros(1, device=CUDA)
    nodes, edges = own_tables()
    data = fairsweep.from_frames(nodes, edges, id="id", label="y", sensitive="s")
    words = "fairness=none", "fairness.lr=0.01", "trainer.epochs=20", postprocess
    gpu, cpu = (
        fairsweep.run(data, *words, f"device={device}", seeds=[0], output_dir=tmp_path)
        for device in (CUDA, CPU)
    )
    found = gpu.predictions()
    kept = found["split"] != "val"  # validation nodes have cross-fitted offsets
    for other in (cpu.predictions(), gpu.model().predict(nodes, edges)):
        np.testing.assert_allclose(other["score"][kept], found["score"][kept], **SINGLE)
        assert (other["decision"] == found["decision"])[kept].all()
