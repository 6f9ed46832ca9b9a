"""Time one NIFTY epoch with validation: fairsweep beside PyTorch Geometric, on one thread each.

python -m benchmarks.epochs [--data-dir FOLDER] [--rounds 5]
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import NamedTuple

import torch
from rich.console import Console
from rich.table import Table

from benchmarks.careful_nifty import CarefulNifty
from benchmarks.plain_fairgnn import PlainFairGNN
from benchmarks.plain_nifty import PlainNifty
from fairsweep.data.cache import read_dataset
from fairsweep.data.dataset import Dataset
from fairsweep.data.download import UnavailableError
from fairsweep.graph.graph import Graph
from fairsweep.sweep.cli import exit_on_user_error
from fairsweep.sweep.plan import plan
from fairsweep.sweep.seed import SeedTask
from fairsweep.training.fit import fit

WARM_UP = 2  # fairsweep's first epochs in each round are not timed, nor is a baseline's very first


class Case(NamedTuple):
    dataset: str
    delta: float
    epochs: int  # of fairsweep in one round; the baselines get a fifth and a twentieth as many
    stand_in: dict[str, float]  # a generated graph of the same size and homophily


CASES = [
    Case("german", 0.4, 300, {"nodes": 1000, "degree": 45, "features": 24, "homophily": 0.81}),
    Case("bail", 0.25, 60, {"nodes": 18876, "degree": 33, "features": 15, "homophily": 0.52}),
    Case(
        "credit_rebuilt",
        0.47,
        30,
        {"nodes": 30000, "degree": 96, "features": 10, "homophily": 0.94},
    ),
]


def prepare(case: Case, data_dir: Path | None, scratch: str) -> tuple[str, SeedTask]:
    """The case's name in the table, and its first seed. Nothing is downloaded."""
    common = [
        *(f"output_dir='{scratch}'", "download_from=null", "device=cpu", "augmenter=biased"),
        *(f"augmenter.delta={case.delta}", f"trainer.epochs={WARM_UP + case.epochs}"),
        *([f"data_dir='{data_dir}'"] if data_dir else []),
    ]
    try:
        return case.dataset, plan([f"dataset={case.dataset}", *common])[0].jobs[0].tasks[0]
    except UnavailableError:
        sizes = [f"dataset.{key}={value}" for key, value in case.stand_in.items()]
        task = plan(["dataset=synthetic", *sizes, *common])[0].jobs[0].tasks[0]
        return f"generated, as large as {case.dataset}", task


def fairsweep_timer(dataset: Dataset, task: SeedTask) -> Callable[[], float]:
    graph = Graph(dataset, torch.device("cpu"))

    def timer() -> float:
        ends: list[float] = []
        fit(graph, task.settings, task.seed, lambda _: ends.append(time.process_time()))
        return (ends[-1] - ends[WARM_UP - 1]) / (len(ends) - WARM_UP)

    return timer


def baseline_timer(baseline: PlainNifty | PlainFairGNN, epochs: int) -> Callable[[], float]:
    baseline.epoch()

    def timer() -> float:
        start = time.process_time()
        for _ in range(epochs):
            baseline.epoch()
        return (time.process_time() - start) / epochs

    return timer


def compare(case: Case, task: SeedTask, rounds: int) -> list[str]:
    """Milliseconds and speed-ups, each the median over rounds in which all three take turns."""
    dataset = read_dataset(task.dataset)
    timers = [
        fairsweep_timer(dataset, task),
        baseline_timer(PlainNifty(dataset, delta=case.delta, related=True), case.epochs // 20),
        baseline_timer(CarefulNifty(dataset, delta=case.delta, related=True), case.epochs // 5),
    ]
    ours, *baselines = zip(*([timer() for timer in timers] for _ in range(rounds)), strict=True)
    cells = [f"{1000 * median(ours):.1f}"]
    for theirs in baselines:
        ratios = [slow / fast for slow, fast in zip(theirs, ours, strict=True)]
        spread = f"{min(ratios):.1f} to {max(ratios):.1f}"
        cells += [f"{1000 * median(theirs):.1f}", f"{median(ratios):.1f}x ({spread})"]
    return cells


@exit_on_user_error
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--data-dir", type=Path, help="as data_dir; nothing is downloaded")
    parser.add_argument("--rounds", type=int, default=5, choices=range(1, 101), metavar="N")
    parser.add_argument("--only", choices=[case.dataset for case in CASES])
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(0)

    console = Console()
    table = Table(
        *("Graph", "fairsweep", "Ordinary PyG", "Speed-up", "Careful PyG", "Speed-up"),
        title="Milliseconds of CPU time per NIFTY epoch with validation",
        caption=f"One thread; median (and range) of {arguments.rounds} interleaved rounds",
    )
    with tempfile.TemporaryDirectory() as scratch:
        for case in (case for case in CASES if arguments.only in (None, case.dataset)):
            name, task = prepare(case, arguments.data_dir, scratch)
            if name != case.dataset:
                console.print(f"{case.dataset} is not in the data folder: timing a generated graph")
            console.print(f"Timing {name} ...")
            table.add_row(name, *compare(case, task, arguments.rounds))
    console.print(table)


if __name__ == "__main__":
    main()
