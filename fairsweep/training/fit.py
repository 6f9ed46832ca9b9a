"""Train one seed."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.utils import parametrize

from fairsweep.backbones.base import Model
from fairsweep.components import factory, locate
from fairsweep.fairness.base import Method
from fairsweep.files import Json
from fairsweep.graph.graph import Graph
from fairsweep.graph.repeatable import repeatable
from fairsweep.training.trainer import History, Progress, Trainer


class Fitted(NamedTuple):
    model: Model  # in evaluation mode, with plain weights
    history: History
    seconds: float


def fit(
    graph: Graph, settings: Mapping[str, Json], seed: int, progress: Progress | None = None
) -> Fitted:
    """`settings` holds the checked `augmenter`, `backbone`, `fairness` and `trainer` sections."""
    trainer: Trainer = factory(settings["trainer"])()
    with _isolated(seed, trainer.threads, graph.device), repeatable(graph.device):
        start = time.perf_counter()
        method = build_method(graph, settings, np.random.default_rng(seed))
        history = trainer.fit(method, progress)
        seconds = time.perf_counter() - start
    return Fitted(_plain_weights(method.model.eval()), history, seconds)


def build_method(graph: Graph, settings: Mapping[str, Json], rng: np.random.Generator) -> Method:
    own = dict(settings["fairness"])
    parts = factory(settings["backbone"]), factory(settings["augmenter"])
    return locate(own.pop("_target_")).assemble(graph, *parts, rng, **own).to(graph.device)


@contextmanager
def _isolated(seed: int, threads: int, device: torch.device) -> Iterator[None]:
    """Seed torch's generator, which stock layers draw from, and leave no trace afterwards."""
    before = torch.get_num_threads()
    with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []):
        torch.default_generator.manual_seed(seed)
        if device.type == "cuda":
            with torch.cuda.device(device):
                torch.cuda.manual_seed(seed)
        torch.set_num_threads(threads)
        try:
            yield
        finally:
            torch.set_num_threads(before)


def _plain_weights(model: Model) -> Model:
    for module in list(model.modules()):
        for name in list(getattr(module, "parametrizations", [])):
            parametrize.remove_parametrizations(module, name)
    return model
