"""The graphs that are timed, and the settings of conf/. Nothing is downloaded."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from fairsweep.components import check, factory
from fairsweep.config.sources import CONF
from fairsweep.data.adjacency import Adjacency
from fairsweep.data.dataset import Dataset
from fairsweep.data.download import DataFolder, UnavailableError
from fairsweep.files import Json
from fairsweep.planning.plan import plan

SECTIONS = ("task", "dataset", "augmenter", "backbone", "fairness", "trainer")
POKEC = "pokec_n_structure"  # the real edges, as source,target in edges.csv.gz; generated columns
PUBLISHED = {  # with the generated graph of the same size that stands in for an absent one
    "german": {"nodes": 1000, "degree": 45, "features": 24, "homophily": 0.81},
    "bail": {"nodes": 18876, "degree": 33, "features": 15, "homophily": 0.52},
    "credit_rebuilt": {"nodes": 30000, "degree": 96, "features": 10, "homophily": 0.94},
    POKEC: {"nodes": 66569, "degree": 16, "features": 263},
}
GENERATED = {
    "sparse": {"nodes": 50000, "degree": 3, "features": 20},
    "dense": {"nodes": 2000, "degree": 600, "features": 20},
    "hubs": {"nodes": 20000, "degree": 20, "features": 20},  # with degrees by a power law
    "narrow": {"nodes": 20000, "degree": 20, "features": 1, "proxy_columns": 0},
    "wide": {"nodes": 5000, "degree": 20, "features": 997},
}


@cache
def settings(*overrides: str) -> dict[str, Json]:
    """The checked sections, as the command line composes them."""
    config = plan(overrides)[0].config
    return {section: check(section, config[section]) for section in SECTIONS}


def options(group: str) -> list[str]:
    """Those that have epochs to time."""
    return sorted({path.stem for path in (CONF / group).glob("*.yaml")} - {"boosted"})


def generate(**sizes: float) -> Dataset:
    return factory(settings()["dataset"] | sizes)().load(DataFolder(Path()))


@cache
def load(name: str, data_dir: Path | None) -> tuple[str, Dataset]:
    """The graph, and what to call it in a table."""
    if name in GENERATED:
        dataset = generate(**GENERATED[name])
        return name, _with_hubs(dataset) if name == "hubs" else dataset
    folder = DataFolder(data_dir or Path(plan([])[0].config["data_dir"]))
    try:
        return name, _published(name, folder)
    except (UnavailableError, FileNotFoundError):
        print(f"{name} is not in {folder.path}, so a generated graph of its size stands in.")
        return f"like {name}", generate(**PUBLISHED[name])


def _published(name: str, folder: DataFolder) -> Dataset:
    if name != POKEC:
        return factory(settings(f"dataset={name}")["dataset"])().load(folder)
    pairs = pd.read_csv(folder.path / POKEC / "edges.csv.gz").to_numpy().T
    return _with_edges(generate(**PUBLISHED[POKEC] | {"degree": 0}), pairs)


def _with_hubs(dataset: Dataset) -> Dataset:
    rng, nodes, edges = np.random.default_rng(0), len(dataset.ids), dataset.adjacency.edges
    popular = (nodes ** rng.random(edges)).astype(int) - 1  # the k-th has a share of 1 / k
    ends = rng.permutation(nodes)[popular], rng.integers(nodes, size=edges)
    return _with_edges(dataset, np.stack(ends))


def _with_edges(dataset: Dataset, pairs: np.ndarray) -> Dataset:
    return replace(dataset, adjacency=Adjacency.from_pairs(pairs, len(dataset.ids)))
