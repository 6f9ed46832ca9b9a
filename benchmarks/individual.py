"""InFoRM, REDRESS and GUIDE: what they cost, and what they do for held-out people.

python -m benchmarks.individual [epochs | memory | results] [--data-dir DIR]
"""

import argparse
import resource
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

import torch

from benchmarks.graphs import POKEC, load, settings
from benchmarks.timing import FRESH, epoch_timer, figure, in_turns, on_cpu, ratio, table
from fairsweep.evaluation.metrics import METRICS
from fairsweep.evaluation.summary import measure_with_intervals
from fairsweep.pipeline.predictions import score, tabulate
from fairsweep.postprocess.calibration import Calibration
from fairsweep.predictors.ensemble import combined
from fairsweep.training.fit import learner_of

METHODS = [f"fairness={name}" for name in ("inform", "redress", "guide")]
PLAIN = "fairness=inform fairness.weight=0"
SHOWN = ["auc", "individual_bias", "ndcg", "ndcg_random", "individual_bias_ratio", "delta_sp"]
TIMED = 50  # epochs, which include REDRESS's new lists


def epochs(data_dir: Path | None, rounds: int) -> None:
    label, dataset = load("credit_rebuilt", data_dir)
    graph = on_cpu(dataset)

    def row(backbone: str) -> list[str]:
        words = ([method, f"backbone={backbone}"] for method in ("fairness=none", *METHODS))
        plain, *others = in_turns([epoch_timer(graph, each, TIMED) for each in words], rounds)
        cells = (f"{figure(1000 * median(t))} ({figure(ratio(t, plain))}x)" for t in others)
        return [backbone, figure(1000 * median(plain)), *cells]

    title = f"Milliseconds of CPU time per epoch on {label}, with validation:"
    table(title, ["Backbone", "Plain", *METHODS], map(row, ("sign", "gcn", "gcn2")))


def memory(data_dir: Path | None, rounds: int) -> None:
    def rows() -> Iterator[list[str]]:
        for method in METHODS:
            with ProcessPoolExecutor(1, FRESH) as pool:
                yield [method, *pool.submit(_peak, data_dir, method).result()]

    table("Loading, 10 epochs and scoring every node:", ["Method", "Graph", "Peak GB"], rows())


def _peak(data_dir: Path | None, method: str) -> list[str]:
    torch.set_num_threads(1)
    label, dataset = load(POKEC, data_dir)
    graph = on_cpu(dataset)
    predictor = learner_of(settings(method, "trainer.epochs=10")).fit(graph, 0)
    predictor.score(graph.view)
    return [label, f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f}"]


def results(data_dir: Path | None, rounds: int) -> None:
    """Of the model that a job hands over, which averages its seeds."""
    for name in ("credit_rebuilt", "income"):
        label, dataset = load(name, data_dir)
        graph, rows = on_cpu(dataset), []
        for words in (PLAIN, *METHODS):
            learner = learner_of(settings(*words.split()))
            scores = combined([score(learner.fit(graph, seed), graph) for seed in range(rounds)])
            nodes = tabulate(graph.task, scores, dataset, None, Calibration())
            found = measure_with_intervals(nodes[nodes["split"] == "test"])
            cells = ("{value:.1f} ({low:.1f} to {high:.1f})".format(**found[m]) for m in SHOWN)
            rows.append([words, *cells])
        table(f"Test people of {label}:", ["Job", *(METRICS[m].label for m in SHOWN)], rows)


def main() -> None:
    parts = {part.__name__: part for part in (epochs, memory, results)}
    parser = argparse.ArgumentParser("python -m benchmarks.individual", description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--data-dir", type=Path, help="as data_dir; nothing is downloaded")
    parser.add_argument("--rounds", type=int, default=3, help="of timing, or seeds of a model")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    parts[arguments.part](arguments.data_dir, arguments.rounds)


if __name__ == "__main__":
    main()
