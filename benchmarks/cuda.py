"""Time epochs on a GPU: NIFTY beside PyTorch Geometric, and every method, captured and not.

python -m benchmarks.cuda [--part nifty] [--data-dir FOLDER] [--rounds 3] [--only GRAPH]
"""

import argparse
import os
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import torch

from benchmarks.baselines import DELTAS
from benchmarks.careful_nifty import CarefulNifty
from benchmarks.components import METHOD_WARM_UP
from benchmarks.graphs import POKEC, load, options, settings
from benchmarks.plain_nifty import PlainNifty
from benchmarks.timing import Timer, figure, in_turns, ratio, table, train
from fairsweep.data.dataset import Dataset
from fairsweep.errors import UserError
from fairsweep.exits import exit_on_user_error
from fairsweep.graph.graph import Graph
from fairsweep.steps import SIDE_BY_SIDE
from fairsweep.training.capture import BLOCK, on_own_stream
from fairsweep.training.fit import fitting

CUDA = torch.device("cuda")
GRAPHS = [*DELTAS, POKEC]
UNCAPTURED_EPOCHS, TIMED_BLOCKS = 10, 2  # in one round
SWEEP, METHOD_SWEEP = 48, 16  # runs
USUAL_DELTA = 0.25


class Case(NamedTuple):
    name: str
    label: str
    dataset: Dataset
    graph: Graph


def prepare(name: str, data_dir: Path | None, cache: Path) -> Case:
    label, dataset = load(name, data_dir)
    return Case(name, f"`{label}`", dataset, Graph(dataset, CUDA, cache))


def clock() -> float:
    """The wall time at which the GPU has done all that was asked of it."""
    torch.cuda.synchronize()
    return time.perf_counter()


class Runs:
    """Endless runs, side by side, each brought to where it replays its last stage."""

    def __init__(self, case: Case, overrides: Sequence[str], count: int) -> None:
        chosen = settings(*overrides, "trainer.epochs=1000000000", "device=cpu")
        own = {k: 1 if k.endswith("_epochs") else v for k, v in chosen["fairness"].items()}
        self.runs = []
        for seed in range(count):
            steps = fitting(case.graph, chosen | {"fairness": own}, seed)
            self.runs.append(on_own_stream(CUDA, steps))
            next(self.runs[-1])
            clock()  # they share the graph, and what the first derives from it

    def seconds(self, count: int) -> float:
        """For one epoch of each of the first runs. Every timed block is also read and judged."""
        start, due = clock(), [(run, lambda: True, TIMED_BLOCKS) for run in self.runs[:count]]
        while due:
            run, ready, left = due.pop(0)
            if ready():
                ready, left = next(run), left - 1
            if left:
                due.append((run, ready, left))
        return (clock() - start) / (TIMED_BLOCKS * BLOCK)

    def per_run(self, count: int) -> float:
        """In a sweep, whose runs come in waves of as many as a card takes."""
        waves = (min(SIDE_BY_SIDE, left) for left in range(count, 0, -SIDE_BY_SIDE))
        return sum(map(self.seconds, waves)) / count

    def close(self) -> None:
        for run in self.runs:
            run.close()


def baseline_timer(kind: type[PlainNifty], dataset: Dataset, delta: float) -> Timer:
    with CUDA:
        baseline = kind(dataset, delta=delta, related=True)

    def timer() -> float:
        baseline.epoch()
        start = clock()
        for _ in range(UNCAPTURED_EPOCHS):
            baseline.epoch()
        return (clock() - start) / UNCAPTURED_EPOCHS

    return timer


def nifty(cases: Sequence[Case], rounds: int) -> None:
    def row(case: Case) -> list[str]:
        delta = DELTAS.get(case.name, USUAL_DELTA)
        words = "fairness=nifty", "augmenter=biased", f"augmenter.delta={delta}"
        timers = [baseline_timer(kind, case.dataset, delta) for kind in (PlainNifty, CarefulNifty)]
        with closing(Runs(case, words, SIDE_BY_SIDE)) as runs:
            timers += [partial(runs.per_run, count) for count in (1, SWEEP)]
            ordinary, careful, *ours = in_turns(timers, rounds)
        cells = [case.label, milliseconds(ordinary), milliseconds(careful)]
        for seconds in ours:
            cells += [milliseconds(seconds), f"{figure(ratio(careful, seconds))}x"]
        return cells

    header = ["Graph", "Ordinary PyG", "Careful PyG", "One run", "Ratio", f"Among {SWEEP}", "Ratio"]
    table("Milliseconds per NIFTY-GCN epoch, and ratios to careful PyG:", header, map(row, cases))


def methods(cases: Sequence[Case], rounds: int) -> None:
    def cell(method: str, case: Case) -> str:
        def uncaptured() -> float:
            words = f"fairness={method}", "trainer.capture=false"
            return train(case.graph, words, UNCAPTURED_EPOCHS, METHOD_WARM_UP + 1, clock).epochs[-1]

        try:
            before = [uncaptured() for _ in range(rounds)]
        except UserError:
            return "refused"
        with closing(Runs(case, [f"fairness={method}"], METHOD_SWEEP)) as runs:
            taken = in_turns([partial(runs.per_run, n) for n in (1, METHOD_SWEEP)], rounds)
        return " / ".join(map(milliseconds, [before, *taken]))

    table(
        f"Milliseconds per epoch of the last stage: uncaptured / alone / among {METHOD_SWEEP}:",
        ["Method", *(case.label for case in cases)],
        ([f"`{name}`", *(cell(name, case) for case in cases)] for name in options("fairness")),
    )


def milliseconds(seconds: Sequence[float]) -> str:
    return figure(1000 * median(seconds))


@exit_on_user_error
def main() -> None:
    parts = {part.__name__: part for part in (nifty, methods)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--part", action="append", choices=parts)
    parser.add_argument("--data-dir", type=Path, help="as data_dir; nothing is downloaded")
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 101), metavar="N")
    parser.add_argument("--only", action="append", choices=GRAPHS, help="a graph")
    arguments = parser.parse_args()
    os.environ["CUDA_DEVICE_MAX_CONNECTIONS"] = str(SIDE_BY_SIDE)  # as in a card's worker
    if not torch.cuda.is_available():
        raise UserError("torch finds no CUDA device")
    torch.set_num_threads(1)
    torch.manual_seed(0)
    print(f"Wall time on {torch.cuda.get_device_name()},", end=" ")
    print(f"with torch {torch.__version__}. Epochs include validation and selection.")

    with tempfile.TemporaryDirectory() as cache:
        cases = [
            prepare(name, arguments.data_dir, Path(cache)) for name in arguments.only or GRAPHS
        ]
        for part in arguments.part or parts:
            parts[part](cases, arguments.rounds)


if __name__ == "__main__":
    main()
