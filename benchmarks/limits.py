"""Where a NIFTY epoch goes, and how far the hot operations are from the machine's limit."""

import cProfile
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import torch

from benchmarks.baselines import DELTAS, EPOCHS, biased
from benchmarks.graphs import load, settings
from benchmarks.timing import Run, call_timer, figure, in_turns, on_cpu, table
from fairsweep.augmenters.perturbation import Perturbation
from fairsweep.backbones.dropout import QuickDropout
from fairsweep.fairness.nifty import Nifty
from fairsweep.fairness.nifty.siamese import Siamese
from fairsweep.fairness.shared.adam import Adam
from fairsweep.graph.attention import attend
from fairsweep.graph.dense import dense
from fairsweep.graph.graph import Graph
from fairsweep.graph.view import propagated
from fairsweep.training.fit import fit

COPIED, SQUARE = 2**26, 1536  # numbers in the copy, which no cache holds; the side of the matrices
STEPS: dict[str, Callable[..., Any]] = {
    "Drawing views": Perturbation.view,
    "Propagating": propagated,
    "Projector": Siamese.forward,
    "Backward": torch.Tensor.backward,
    "Adam": Adam.step,
    "Validation": Nifty.validate,
}


class Operation(NamedTuple):
    name: str
    work: Callable[[], object]
    numbers: int  # of 4 bytes, if every input is read once and every output written once
    flops: int


def limits(run: Run) -> None:
    """A profile of NIFTY-GCN, and the hot operations beside this machine's limits."""
    graphs = {name: load(name, run.data_dir) for name in run.among(DELTAS)}
    rows = ([f"`{label}`", *_shares(on_cpu(data), name)] for name, (label, data) in graphs.items())
    table("Shares of a NIFTY-GCN epoch, by `cProfile`:", ["Graph", *STEPS, "Other"], rows)
    for name, (label, dataset) in graphs.items():
        if name != "german":  # whose operations are too small to meet any limit
            _beside_the_limit(label, list(_operations(on_cpu(dataset))), run.rounds)


def _shares(graph: Graph, name: str) -> list[str]:
    profile = cProfile.Profile(time.process_time)
    chosen = settings(*biased(name), f"trainer.epochs={EPOCHS[name]}", "device=cpu")
    ends: list[float] = []

    def tick(_: float) -> None:
        profile.enable()
        ends.append(time.process_time())

    fit(graph, chosen, 0, tick)
    profile.disable()
    spent = {entry.code: entry.totaltime for entry in profile.getstats()}
    steps = (getattr(step, "__wrapped__", step).__code__ for step in STEPS.values())
    shares = [spent[code] / (ends[-1] - ends[0]) for code in steps]
    return [f"{share:.0%}" for share in (*shares, 1 - sum(shares))]


def _operations(graph: Graph) -> Iterator[Operation]:
    nodes, entries = len(graph.x), graph.structure.adjacency.entries
    for width in (1, 32, 128):
        x = torch.randn(nodes, width)
        yield Operation(
            f"Sparse product, width {width}",
            lambda x=x: graph.structure.rows.multiply(x),
            entries + 2 * x.numel(),
            entries * width,
        )
    narrow, wide, scores = torch.randn(nodes, 16), torch.randn(nodes, 128), torch.randn(2, nodes)
    yield Operation(
        "Attention, width 16",
        lambda: attend(graph.view.edges, narrow, scores, None),
        entries + 2 * narrow.numel(),
        2 * entries * 16,
    )
    for x, width in ((narrow, 16), (narrow, 128), (wide, 128)):
        weight = torch.randn(width, x.size(1))
        yield Operation(
            f"Linear map, {x.size(1)} to {width}",
            lambda x=x, weight=weight: dense(x, weight),
            x.numel() + nodes * width,
            2 * nodes * weight.numel(),
        )
    gradient = 2 * wide.numel(), 2 * wide.numel() * 128
    yield Operation("Its weights' gradient, 128 to 128", lambda: wide.T @ wide, *gradient)
    yield Operation("Dropout, width 128", lambda: QuickDropout()(wide), 2 * wide.numel(), 0)
    augmenter = Perturbation(graph, np.random.default_rng(0), edge_drop_rate=0.1, attribute_rate=0)
    yield Operation("Dropping 10% of the entries", lambda: augmenter.view(graph.x), entries, 0)


def _beside_the_limit(label: str, operations: list[Operation], rounds: int) -> None:
    source, target, square = torch.ones(COPIED), torch.ones(COPIED), torch.randn(SQUARE, SQUARE)
    works = [lambda: target.copy_(source), lambda: dense(square, square)]
    timers = [call_timer(work, 3) for work in (*works, *(each.work for each in operations))]
    copying, multiplying, *times = map(min, in_turns(timers, rounds))
    bandwidth, rate = 8 * COPIED / copying, 2 * SQUARE**3 / multiplying
    rows = []
    for operation, taken in zip(operations, times, strict=True):
        moving, computing = 4 * operation.numbers / bandwidth, operation.flops / rate
        limit, bound = max((moving, "memory"), (computing, "arithmetic"))
        cells = figure(1000 * taken), figure(1000 * limit), bound, f"{taken / limit:.1f}x"
        rows.append([operation.name, *cells])
    table(
        f"Milliseconds on `{label}`, at {bandwidth / 1e9:.0f} GB/s and {rate / 1e9:.0f} GFLOP/s:",
        ["Operation", "Time", "Limit", "Set by", "Ratio"],
        rows,
    )
