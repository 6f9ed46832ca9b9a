"""A small table of borrowers, and `dataset=custom` without the command line around it."""

from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from fairsweep.components import check, factory
from fairsweep.data.download import DataFolder

DEFAULTS = yaml.safe_load((Path(__file__).parents[1] / "conf/dataset/custom.yaml").read_text())
ROLES = {"id": "person", "label": "repaid", "sensitive": "sex"}


def people(rows=80, seed=0):
    rng = np.random.default_rng(seed)
    merit = rng.normal(size=rows)
    return pd.DataFrame(
        {
            "person": [f"{row:03}" for row in range(rows)],
            "income": (3000 + 900 * merit).round(2),
            "age": rng.integers(18, 70, rows),
            "debt": np.where(rng.random(rows) < 0.2, np.nan, rng.normal(size=rows).round(1)),
            "job": rng.choice(["clerk", "cook, head", "bäcker"], rows),
            "owner": rng.choice(["yes", "no"], rows),
            "sex": rng.choice(["f", "m"], rows),
            "repaid": np.where(merit + rng.normal(size=rows) > 0, "yes", "no"),
        }
    )


def links(nodes, seed=0):
    ends = np.random.default_rng(seed).choice(nodes["person"].to_numpy(), (3 * len(nodes), 2))
    return pd.DataFrame(ends, columns=["lender", "borrower"])


def weighted_links(nodes, seed=0):
    """Between two different people, and each pair once."""
    edges = links(nodes, seed)
    again = pd.DataFrame(np.sort(edges, axis=1)).duplicated()
    edges = edges[~again & (edges["lender"] != edges["borrower"])].reset_index(drop=True)
    return edges.assign(amount=np.random.default_rng(seed).lognormal(3, 1, len(edges)).round(2))


def save(content, path):
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def load(folder, nodes, edges=None, **settings):
    """`nodes` and `edges` are paths, or frames, text or bytes to be saved as CSV in `folder`."""
    files = {
        role: str(given if isinstance(given, Path) else save(given, folder / name))
        for role, given, name in (("nodes", nodes, "people.csv"), ("edges", edges, "links.csv"))
        if given is not None
    }
    checked = check("dataset", {**DEFAULTS, **ROLES, **files, **settings})
    return factory(checked)().load(DataFolder(folder))


def edge_set(dataset):
    ends = zip(
        dataset.ids[dataset.adjacency.sources], dataset.ids[dataset.adjacency.targets], strict=True
    )
    return {frozenset(pair) for pair in ends if pair[0] != pair[1]}
