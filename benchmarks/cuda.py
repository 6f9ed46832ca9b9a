"""Time epochs on a GPU: NIFTY beside PyTorch Geometric, and every method beside one CPU thread.

python -m benchmarks.cuda [--data-dir FOLDER] [--rounds 3] [--only GRAPH]
"""

import argparse
import tempfile
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import torch

from benchmarks.baselines import DELTAS
from benchmarks.careful_nifty import CarefulNifty
from benchmarks.components import METHOD_WARM_UP
from benchmarks.graphs import POKEC, load, options
from benchmarks.plain_nifty import PlainNifty
from benchmarks.timing import Timer, compared, figure, in_turns, table, train
from fairsweep.data.dataset import Dataset
from fairsweep.errors import UserError
from fairsweep.graph.graph import Graph
from fairsweep.sweep.cli import exit_on_user_error

CPU, CUDA = torch.device("cpu"), torch.device("cuda")
GPU_EPOCHS = 10  # in one round
CPU_EPOCHS = {"german": 20, "bail": 10, "credit_rebuilt": 6, POKEC: 4}
USUAL_DELTA = 0.25


class Case(NamedTuple):
    name: str
    label: str
    dataset: Dataset
    gpu: Graph
    cpu: Graph


def prepare(name: str, data_dir: Path | None, cache: Path) -> Case:
    label, dataset = load(name, data_dir)
    graphs = (Graph(dataset, device, cache) for device in (CUDA, CPU))
    return Case(name, f"`{label}`", dataset, *graphs)


def clock() -> float:
    """The wall time at which the GPU has done all that was asked of it."""
    torch.cuda.synchronize()
    return time.perf_counter()


def our_timers(case: Case, *overrides: str) -> list[Timer]:
    """Of the last stage's epochs, on the GPU and on the CPU."""

    def timer(graph: Graph, epochs: int) -> float:
        return train(graph, overrides, epochs, METHOD_WARM_UP, clock).epochs[-1]

    return [partial(timer, case.gpu, GPU_EPOCHS), partial(timer, case.cpu, CPU_EPOCHS[case.name])]


def baseline_timer(kind: type[PlainNifty], dataset: Dataset, delta: float) -> Timer:
    with CUDA:
        baseline = kind(dataset, delta=delta, related=True)

    def timer() -> float:
        baseline.epoch()
        start = clock()
        for _ in range(GPU_EPOCHS):
            baseline.epoch()
        return (clock() - start) / GPU_EPOCHS

    return timer


def nifty_row(case: Case, rounds: int) -> list[str]:
    delta = DELTAS.get(case.name, USUAL_DELTA)
    timers = our_timers(case, "fairness=nifty", "augmenter=biased", f"augmenter.delta={delta}")
    timers += [baseline_timer(kind, case.dataset, delta) for kind in (PlainNifty, CarefulNifty)]
    return [case.label, *compared(timers, rounds)]


def method_row(method: str, cases: Sequence[Case], rounds: int) -> list[str]:
    cells = [f"`{method}`"]
    for case in cases:
        try:
            taken = in_turns(our_timers(case, f"fairness={method}"), rounds)
            cells.append(" / ".join(figure(1000 * median(seconds)) for seconds in taken))
        except UserError as error:
            cells.append(str(error))
    return cells


@exit_on_user_error
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--data-dir", type=Path, help="as data_dir; nothing is downloaded")
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 101), metavar="N")
    parser.add_argument("--only", action="append", choices=CPU_EPOCHS, help="a graph")
    arguments = parser.parse_args()
    if not torch.cuda.is_available():
        raise UserError("torch finds no CUDA device")
    torch.set_num_threads(1)
    torch.manual_seed(0)
    print(f"Wall time on {torch.cuda.get_device_name()} and one CPU thread,", end=" ")
    print(f"with torch {torch.__version__}. Epochs include validation.")

    with tempfile.TemporaryDirectory() as cache:
        names, rounds = arguments.only or CPU_EPOCHS, arguments.rounds
        cases = [prepare(name, arguments.data_dir, Path(cache)) for name in names]
        table(
            "Milliseconds per NIFTY-GCN epoch, on the GPU unless marked:",
            ["Graph", "fairsweep", "CPU", "Ratio", "Ordinary PyG", "Ratio", "Careful PyG", "Ratio"],
            (nifty_row(case, rounds) for case in cases),
        )
        table(
            "Milliseconds per epoch of the last stage, GPU / CPU:",
            ["Method", *(case.label for case in cases)],
            (method_row(method, cases, rounds) for method in options("fairness")),
        )


if __name__ == "__main__":
    main()
