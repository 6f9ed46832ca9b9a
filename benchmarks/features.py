"""Time methods, predictions and `evaluate` on two generated tables, one ten times the other."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.commands import (
    ROLES,
    Cost,
    command,
    compared,
    cost_of,
    elsewhere,
    show,
    write_tables,
)

SIZES, TINY, FEATURES = (5_000, 50_000), 400, 20
NEWCOMERS = 0.1  # as a share of the stored people
BOOSTED, MCCNIFTY = "`boosted`, with slices", "`mccnifty`"
JOBS = {  # each ends with its model, its card and the individual metrics
    BOOSTED: ["fairness=boosted", "dataset.slices=[region]"],
    "`task=classes`, with edge weights": [
        *("fairness=none", "task=classes", "dataset.label=region", "dataset.unused=[label]"),
        *("dataset.edges={folder}/weighted.csv", "dataset.edge_weight=weight"),
    ],
    "`inform`, `redress` and `guide`": ["fairness=inform,redress,guide", "fairness.plain_epochs=5"],
    MCCNIFTY: ["fairness=mccnifty"],
}
PREDICTIONS = {  # the model's method, and the number of reasons
    "`predict`, `boosted`": ("boosted", None),
    "The same with `--reasons 3`": ("boosted", 3),
    "`predict`, `mccnifty`": ("mccnifty", None),
}
EVALUATION = {"score": "x0", "threshold": 0, "label": "label", "sensitive": "group"}


def write_inputs(folder: Path, nodes: int) -> None:
    import numpy as np
    import pandas as pd

    write_tables(folder, nodes, FEATURES)
    people, edges = (pd.read_csv(folder / f"{name}.csv") for name in ("nodes", "edges"))
    rng = np.random.default_rng(1)
    noisy = people["x1"] + rng.normal(size=nodes)
    people["region"] = pd.qcut(noisy, 4, labels=["north", "east", "south", "west"])
    people.to_csv(folder / "nodes.csv", index=False)
    edges = edges[~pd.DataFrame(np.sort(edges, 1)).duplicated()]  # a pair has one weight
    edges.assign(weight=rng.integers(1, 9, len(edges))).to_csv(folder / "weighted.csv", index=False)
    new = people.head(int(NEWCOMERS * nodes))
    links = pd.concat([edges, edges.rename(columns={"source": "target", "target": "source"})])
    links = links[links["source"].isin(new["id"])]
    new.assign(id="new-" + new["id"]).to_csv(folder / "new.csv", index=False)
    links.assign(source="new-" + links["source"]).to_csv(folder / "new-edges.csv", index=False)


def job_words(name: str, folder: Path, output: str) -> list[str]:
    files = {"nodes": folder / "nodes.csv", "edges": folder / "edges.csv"}
    settings = {f"dataset.{key}": str(value) for key, value in (ROLES | files).items()}
    settings |= {"seeds": "[0]", "output_dir": str(folder / output)}
    settings |= {} if name == BOOSTED else {"trainer.epochs": "5"}
    settings |= dict(word.format(folder=folder).split("=") for word in JOBS[name])
    return ["-m", "dataset=custom", *(f"{key}={value}" for key, value in settings.items())]


def model_of(method: str, folder: Path) -> Path:
    return min(folder.glob(f"python-*/jobs/custom-{method}-*/model"))


def commands(folder: Path) -> dict[str, Callable[[], list[str]]]:
    def predict(method: str, reasons: int | None) -> list[str]:
        files = ["--nodes", "new.csv", "--edges", "new-edges.csv", "--out", "scores.csv"]
        why = ["--reasons", str(reasons)] if reasons else []
        return ["predict", str(model_of(method, folder)), *files, *why]

    flags = [f"--{key}={value}" for key, value in EVALUATION.items()]
    return {
        **{name: partial(job_words, name, folder, "outputs") for name in JOBS},
        **{name: partial(predict, *how) for name, how in PREDICTIONS.items()},
        "`evaluate`": lambda: ["evaluate", "nodes.csv", *flags, "--slices=region", "--out=judged"],
    }


def work(name: str, folder: Path) -> None:
    """A job does here what `fairsweep.run` hands to workers, whose start would hide its growth."""
    from fairsweep import load_model
    from fairsweep.evaluate import evaluate
    from fairsweep.pipeline.gathering import write_result
    from fairsweep.pipeline.seed import train_seed
    from fairsweep.planning.plan import plan

    if name in JOBS:
        output = Path(tempfile.mkdtemp(prefix="python-", dir=folder)).name
        for job in plan(job_words(name, folder, output))[0].jobs:
            if failure := train_seed(job.runs[0], False):
                raise RuntimeError(failure.details)
            write_result(job)
    elif name in PREDICTIONS:
        method, reasons = PREDICTIONS[name]
        model = load_model(model_of(method, folder))
        model.predict(folder / "new.csv", folder / "new-edges.csv", reasons=reasons)
    else:
        evaluate(folder / "nodes.csv", out=folder / "found", slices=["region"], **EVALUATION)


def call(name: str, tiny: Path, folder: Path) -> Cost:
    return cost_of(partial(work, name, folder), after=partial(work, name, tiny))


def main() -> None:
    """In a new interpreter, as `commands` is."""
    subprocess.run([sys.executable, "-m", "benchmarks.features"], check=True)


def measure() -> None:
    with tempfile.TemporaryDirectory() as root:
        tiny, *folders = (Path(root, str(nodes)) for nodes in (TINY, *SIZES))
        for folder in (tiny, *folders):
            elsewhere(write_inputs, folder, int(folder.name))

        def row(name: str, through: str) -> list[str]:
            costs = (
                elsewhere(call, name, tiny, folder)
                if through == "Python"
                else command(["-m", "fairsweep", *commands(folder)[name]()], folder)
                for folder in folders
            )
            return [name, through, *compared(*costs)]

        rows = (row(name, through) for through in ("Python", "command") for name in commands(tiny))
        show(["What", "Through", *(f"{n:,} nodes" for n in SIZES), "Time", "Memory"], rows)


if __name__ == "__main__":
    from benchmarks import features as importable  # children cannot find `__main__`'s functions

    importable.measure()
