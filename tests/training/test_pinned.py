"""Short runs of every method and backbone keep their losses and scores.

Where a change is meant to move them, write them anew: python -m tests.training.test_pinned
"""

import json
from pathlib import Path

import numpy as np
import pytest

from fairsweep.training.fit import fit
from tests.graphs import double_precision, on_cpu, settings, small_dataset
from tests.training.test_contract import options

PINNED = Path(__file__).with_name("pinned.json")
CASES = [*options("fairness"), *options("backbone"), *options("augmenter")]
CASES += ["fairness=fairgb backbone=gcn2", "fairness=fairvgnn backbone=sage"]


@double_precision()
def short_run(case):
    graph = on_cpu(small_dataset(groups=3, unknown=10, missing=10))
    model, history, _ = fit(graph, settings(*case.split(), "trainer.epochs=8"), 0)
    scores = model(graph.view).detach().numpy()[::15]
    return {"train": history.train_loss, "val": history.val_loss, "scores": scores.tolist()}


@pytest.mark.parametrize("case", CASES)
def test_a_short_run_gives_what_it_gave(case):
    found, pinned = short_run(case), json.loads(PINNED.read_text())[case]
    tolerance = 1e-3 if "fairac" in case else 1e-6  # its topology is in single precision
    for name, values in pinned.items():
        np.testing.assert_allclose(found[name], values, tolerance, tolerance, err_msg=name)


if __name__ == "__main__":
    lines = [
        f"{json.dumps(case)}: "
        + json.dumps({name: np.round(v, 8).tolist() for name, v in short_run(case).items()})
        for case in CASES
    ]
    PINNED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
