"""A test of what fairsweep expects of any method, learner, backbone or augmenter."""

import tempfile
from pathlib import Path

import numpy as np
import torch

from fairsweep.components import factory, packages_of
from fairsweep.config.arguments import write_value
from fairsweep.config.idle import has_network
from fairsweep.data.cache import read_dataset
from fairsweep.graph.graph import Graph
from fairsweep.learning import Predictor
from fairsweep.pipeline.predictions import score
from fairsweep.planning.plan import plan
from fairsweep.predictors.saved import load_model, save_model
from fairsweep.training.fit import learner_of

SMALL = ("dataset.nodes=200", "dataset.missing_rate=0.1")


def check_component(*overrides: str, epochs: int = 5) -> None:
    """Raise an `AssertionError` that names the broken promise, if the job with these has one.

    `overrides` are those of the command, as in `"--config-dir=conf", "fairness=mine"`. The job
    trains on a small generated graph, unless they name a dataset. As on a user's own data, that
    graph hides the validation groups.
    """
    own_data = any(word.startswith("dataset=") for word in overrides)
    with tempfile.TemporaryDirectory() as scratch:
        words = [*([] if own_data else SMALL), *overrides, "seeds=[0]"]
        words += [f"trainer.epochs={epochs}"] * has_network(plan(words)[0].config)
        (run,) = plan([*words, "device=cpu", f"output_dir={write_value(scratch)}"])[0].jobs[0].runs
        settings, data = run.settings, read_dataset(run.dataset).for_fitting()

        def fitted() -> tuple[Predictor, np.ndarray]:
            graph = Graph(data, torch.device("cpu"), task=factory(settings["task"])())
            before = graph.x.clone()
            blind = data.protocol == "inductive" or not own_data
            predictor = learner_of(settings).fit(graph.blind() if blind else graph, 0)
            _require(torch.equal(graph.x, before), "leave the graph's features as they are")
            return predictor, score(predictor, graph)

        predictor, scores = fitted()
        _require(scores.shape[1] == len(data.ids), "give a score to every node")
        _require(np.isfinite(scores).all(), "give finite scores")
        _require(np.array_equal(fitted()[1], scores), "draw only from its seeded generators")

        save_model(Path(scratch, "model"), predictor, settings["task"], data)
        saved = load_model(Path(scratch, "model"), packages_of(settings))
        again = score(saved.predictor, saved.graph(data))
        _require(np.allclose(again, scores, atol=1e-5), "score alike once it is saved and loaded")


def _require(holds: bool | np.bool_, promise: str) -> None:
    if not holds:
        raise AssertionError(f"A component must {promise}")
