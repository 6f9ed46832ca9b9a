"""Ten times the nodes and edges, against fairsweep itself."""

import pickle
import resource
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import psutil
import torch

from benchmarks.graphs import generate, settings
from benchmarks.timing import FRESH, Run, epoch_timer, figure, in_turns, on_cpu, ratio, table
from fairsweep.data.dataset import Dataset
from fairsweep.files import Json
from fairsweep.training.fit import fit

NODES, DEGREE, FEATURES = 20_000, 20, 13
CASES = [
    ("nifty", "gcn"),
    ("nifty", "sage"),
    ("none", "gcn2"),
    ("none", "gat"),
    ("fairgnn", "gcn2_wide"),
]
MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


def scaling(run: Run) -> None:
    """Time and memory on ten times the nodes and edges."""
    sizes = (100, NODES, 10 * NODES)
    tiny, *datasets = (generate(nodes=n, degree=DEGREE, features=FEATURES) for n in sizes)
    graphs = [on_cpu(dataset) for dataset in datasets]

    def rows(files: list[Path]) -> Iterator[list[str]]:
        for method, backbone in CASES:
            words = [f"fairness={method}", f"backbone={backbone}"]
            timers = [epoch_timer(g, words, n) for g, n in zip(graphs, (10, 2), strict=True)]
            small, large = in_turns(timers, min(run.rounds, 3))
            chosen = settings(*words, "trainer.epochs=3", "device=cpu")
            with FRESH.Pool(1, maxtasksperchild=1) as pool:
                less, more = (pool.apply(_megabytes, (tiny, file, chosen)) for file in files)
            times = [figure(1000 * median(each)) for each in (small, large)]
            yield [
                *(f"`{method}`", f"`{backbone}`"),
                *(" to ".join(times), f"{ratio(large, small):.1f}x"),
                *(f"{figure(less)} to {figure(more)}", f"{more / max(less, 1):.1f}x"),
            ]

    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("small", "large")]
        for file, dataset in zip(files, datasets, strict=True):
            file.write_bytes(pickle.dumps(dataset, protocol=5))
        table(
            f"From {NODES:,} to {10 * NODES:,} nodes of degree {DEGREE}:",
            ["Method", "Backbone", "Milliseconds per epoch", "Ratio", "Megabytes", "Ratio"],
            rows(files),
        )


def _megabytes(tiny: Dataset, file: Path, chosen: dict[str, Json]) -> float:
    """The peak that a dataset and its training add to a process which has trained before."""
    torch.set_num_threads(1)
    fit(on_cpu(tiny), chosen, 0)
    before = psutil.Process().memory_info().rss
    with file.open("rb") as stream:
        fit(on_cpu(pickle.load(stream)), chosen, 0)
    return (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * MAXRSS_UNIT - before) / 1e6
