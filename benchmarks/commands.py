"""Time everything but the epochs: start-up, loading, edge building, audit, predict and report."""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from fairsweep.execution.processes import SINGLE_THREADED, Child, end

SHAPES = {"narrow": (10_000, 6), "wide": (2_000, 200)}  # nodes of the small table, and features
EDGES_PER_NODE = 10
ROUNDS = 3
ROLES = {"id": "id", "label": "label", "sensitive": "group"}
TABLE = [
    "dataset=custom",
    "dataset.nodes=nodes.csv",
    *(f"dataset.{k}={v}" for k, v in ROLES.items()),
]
EDGES = "dataset.edges=edges.csv"
GRID = ["fairness=none", "fairness.lr=0.01,0.02", "seeds=[0,1]", "trainer.epochs=2"]
START_UP = {
    "`import torch`": ["-c", "import torch"],
    "`fairsweep --help`": ["-m", "fairsweep", "--help"],
    "A mistyped key": ["-m", "fairsweep", "fairness.lrr=1"],
    "A mistyped option": ["-m", "fairsweep", "fairness=nify"],
    **{
        f"`--help` of {name}": ["-m", f"fairsweep.{name}", "--help"]
        for name in ("audit", "predict", "report", "tables")
    },
}
MEGABYTE = 2**20 if sys.platform == "darwin" else 2**10  # in the unit of `ru_maxrss`


class Cost(NamedTuple):
    seconds: float  # of CPU
    megabytes: float


def command(words: list[str], folder: Path, *, refused: bool = False) -> Cost:
    """Of a Python command with all its children, and the memory of the largest."""
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(
            [sys.executable, *words],
            cwd=folder,
            stdout=output,
            stderr=output,
            env=os.environ | SINGLE_THREADED,
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        if process.returncode != 2 * refused:
            raise RuntimeError(f"{' '.join(words)}: {output.read()}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / MEGABYTE)


def elsewhere(function: Callable[..., Cost | None], *arguments: object) -> Cost:
    """In a new process, so that this one stays small and no peak hides the next."""
    child = Child()
    try:
        child.submit(function, *arguments)
        return child.result()
    finally:
        end([child])


def write_tables(folder: Path, nodes: int, features: int) -> None:
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(0)
    x = rng.normal(size=(nodes, features)).round(3)
    people = pd.DataFrame(x).add_prefix("x").rename_axis("id").rename(index="p{}".format)
    label = np.where(x[:, 0] + rng.normal(size=nodes) > 0, "yes", "no")
    folder.mkdir()
    people.assign(label=label, group=rng.choice(["a", "b"], nodes)).to_csv(folder / "nodes.csv")
    ends = people.index.to_numpy()[rng.integers(nodes, size=(EDGES_PER_NODE * nodes, 2))]
    pd.DataFrame(ends, columns=["source", "target"]).to_csv(folder / "edges.csv", index=False)


def model_in(folder: Path) -> Path:
    return min(folder.glob("outputs/jobs/*/model"))


def commands(folder: Path) -> dict[str, Cost]:
    grid = command(["-m", "fairsweep", "-m", *TABLE, EDGES, *GRID], folder)
    audit = ["-m", "fairsweep.audit", *TABLE, "output_dir=audited"]
    files = ["--nodes", "nodes.csv", "--edges", "edges.csv", "--out", "scores.csv"]
    baseline = ["--baseline", "fairness.lr=0.01"]
    return {
        "A grid of 4 seeds, 2 epochs each": grid,
        "Load and audit": command([*audit, EDGES], folder),
        "Load, build edges and audit": command(audit, folder),
        "Predict": command(["-m", "fairsweep.predict", str(model_in(folder)), *files], folder),
        "Report with a baseline": command(["-m", "fairsweep.report", "outputs", *baseline], folder),
    }


def calls(folder: Path) -> dict[str, Callable[[], object]]:
    import fairsweep
    from fairsweep.reports.baseline import compare_tradeoffs
    from fairsweep.reports.page import read_report, write_page

    nodes, edges = folder / "nodes.csv", folder / "edges.csv"

    def report() -> None:
        found = read_report(folder / "outputs")
        write_page(
            found, compare_tradeoffs(found.tradeoffs, ["fairness.lr=0.01"], ["delta_sp"], [])
        )

    return {
        "Load and audit": fairsweep.from_frames(nodes, edges, **ROLES).audit,
        "Load, build edges and audit": fairsweep.from_frames(nodes, **ROLES).audit,
        "Predict": lambda: fairsweep.load_model(model_in(folder)).predict(nodes, edges),
        "Report with a baseline": report,
    }


def cost_of(work: Callable[[], object], after: Callable[[], object]) -> Cost:
    """Beyond the imports and memory of `after`, which is the same call on a tiny table."""
    after()
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    work()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Cost(time.process_time() - start, (peak - before) / MEGABYTE)


def call(name: str, tiny: Path, folder: Path) -> Cost:
    return cost_of(calls(folder)[name], after=calls(tiny)[name])


def show(headings: list[str], rows: Iterable[list[str]]) -> None:
    for cells in chain([headings, ["---"] * len(headings)], rows):
        print(f"| {' | '.join(cells)} |", flush=True)
    print(flush=True)


def compared(small: Cost, large: Cost) -> list[str]:
    memory = f"{large.megabytes / small.megabytes:.1f}x" if small.megabytes >= 1 else "n/a"
    costs = [f"{cost.seconds:.2f} s, {cost.megabytes:,.0f} MB" for cost in (small, large)]
    return [*costs, f"{large.seconds / small.seconds:.1f}x", memory]


def start_up(folder: Path) -> None:
    rounds = [
        [command(words, folder, refused="mistyped" in name) for name, words in START_UP.items()]
        for _ in range(ROUNDS)
    ]
    medians = [
        statistics.median(cost.seconds for cost in each) for each in zip(*rounds, strict=True)
    ]
    rows = zip(START_UP, medians, strict=True)
    show(["Start-up", "CPU time"], ([name, f"{seconds:.2f} s"] for name, seconds in rows))


def scaling(root: Path, shape: str, tiny: Path) -> None:
    nodes, features = SHAPES[shape]
    folders = [root / f"{shape}-{factor}" for factor in (1, 10)]
    for folder, factor in zip(folders, (1, 10), strict=True):
        elsewhere(write_tables, folder, factor * nodes, features)
    small, large = map(commands, folders)
    rows = [[name, "command", *compared(small[name], large[name])] for name in small]
    for name in list(small)[1:]:
        rows.append([name, "Python", *compared(*(elsewhere(call, name, tiny, f) for f in folders))])
    sizes = [f"{factor * nodes:,} nodes" for factor in (1, 10)]
    show([f"{features} features", "Through", *sizes, "Time", "Memory"], rows)


def main() -> None:
    """In a new interpreter, since a command's peak memory starts from that of its parent."""
    subprocess.run([sys.executable, "-m", "benchmarks.commands"], check=True)


def measure() -> None:
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        start_up(root)
        elsewhere(write_tables, tiny := root / "tiny", 200, 6)
        command(["-m", "fairsweep", "-m", *TABLE, EDGES, *GRID], tiny)
        for shape in SHAPES:
            scaling(root, shape, tiny)


if __name__ == "__main__":
    from benchmarks import commands as importable  # children cannot find `__main__`'s functions

    importable.measure()
