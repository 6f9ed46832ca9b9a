"""CPU times of things that take turns, and tables of them."""

import multiprocessing
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import torch

from benchmarks.graphs import settings
from fairsweep.data.dataset import Dataset
from fairsweep.graph.graph import Graph
from fairsweep.training.fit import fit

Timer = Callable[[], float]  # runs one round, and returns its seconds per epoch or per call

FRESH = multiprocessing.get_context("forkserver")  # its children inherit none of our memory
FRESH.set_forkserver_preload(["benchmarks.stock", __name__])
_own: list[Timer] = []  # in a child, the timer that it serves


class Run(NamedTuple):
    """What the command line asks of every part."""

    data_dir: Path | None
    rounds: int
    only: list[str] | None

    def among(self, graphs: Iterable[str]) -> list[str]:
        return [name for name in graphs if self.only is None or name in self.only]


class Training(NamedTuple):
    start: float  # seconds until the first epoch has ended
    epochs: list[float]  # seconds per epoch, in each stage


def on_cpu(dataset: Dataset) -> Graph:
    return Graph(dataset, torch.device("cpu"))


def train(
    graph: Graph,
    overrides: Sequence[str],
    timed: int,
    warm_up: int = 2,
    clock: Timer = time.process_time,
) -> Training:
    """One short seed. Each stage's last epochs are timed, validation included."""
    epochs, ends = warm_up + timed, []
    chosen = settings(*overrides, f"trainer.epochs={epochs}", "device=cpu")
    method = {
        key: min(value, epochs) if key.endswith("epochs") and value else value
        for key, value in chosen["fairness"].items()
    }
    start = clock()
    fit(graph, chosen | {"fairness": method}, 0, lambda _: ends.append(clock()))
    lasts = range(len(ends) - 1, epochs - 2, -epochs)[::-1]
    return Training(ends[0] - start, [(ends[i] - ends[i - timed]) / timed for i in lasts])


def epoch_timer(graph: Graph, overrides: Sequence[str], timed: int) -> Timer:
    return lambda: train(graph, overrides, timed).epochs[-1]


def call_timer(work: Callable[[], object], calls: int, *, warm_up: bool = True) -> Timer:
    if warm_up:
        work()

    def timer() -> float:
        start = time.process_time()
        for _ in range(calls):
            work()
        return (time.process_time() - start) / calls

    return timer


@contextmanager
def apart(build: Callable[[], Any], epochs: int, *, warm_up: bool = True) -> Iterator[Timer]:
    """Time a program's `epoch` in its own process, free of fairsweep's allocator settings."""
    with ProcessPoolExecutor(1, FRESH, _set_up, (build, epochs, warm_up)) as pool:
        pool.submit(int).result()  # wait until it is set up
        yield lambda: pool.submit(_round).result()


def _set_up(build: Callable[[], Any], epochs: int, warm_up: bool) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    _own.append(call_timer(build().epoch, epochs, warm_up=warm_up))


def _round() -> float:
    return _own[0]()


def in_turns(timers: Sequence[Timer], rounds: int) -> list[tuple[float, ...]]:
    """Each timer's results. They alternate, so that a machine's drift falls on all alike."""
    return list(zip(*([timer() for timer in timers] for _ in range(rounds)), strict=True))


def ratio(slow: Sequence[float], fast: Sequence[float]) -> float:
    return median(one / other for one, other in zip(slow, fast, strict=True))


def compared(timers: Sequence[Timer], rounds: int) -> list[str]:
    """Cells: the first timer's milliseconds, then each other's with its ratio to the first."""
    ours, *others = in_turns(timers, rounds)
    cells = [figure(1000 * median(ours))]
    for theirs in others:
        cells += [figure(1000 * median(theirs)), f"{figure(ratio(theirs, ours))}x"]
    return cells


def figure(value: float) -> str:
    return f"{value:,.{0 if value >= 20 else 1 if value >= 1 else 2}f}"


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print Markdown, each row as soon as it is there."""
    print(f"\n{title}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for cells in rows:
        print(f"| {' | '.join(cells)} |", flush=True)
