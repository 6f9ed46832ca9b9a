"""What became of the files: the lines that open a run."""

import numpy as np

from fairsweep.data.dataset import UNKNOWN, Dataset
from fairsweep.data.own.table import listed
from fairsweep.data.shift import extreme_nodes


def account(dataset: Dataset) -> dict[str, str]:
    """A line for each topic, of any source's dataset."""
    reading, nodes = dataset.reading, len(dataset.ids)
    negative, positive = dataset.encoding.get("outcomes") or ("label 0", "label 1")
    sizes = np.bincount(
        dataset.groups.astype(int) - UNKNOWN, minlength=len(dataset.group_names) + 1
    )
    labels = [int((dataset.labels == label).sum()) for label in (1, 0, UNKNOWN)]
    groups = (
        f"{name} ({size:,})" for name, size in zip(dataset.group_names, sizes[1:], strict=True)
    )
    alone = int((np.diff(dataset.adjacency.offsets) == 1).sum())  # its self-loop
    constant = listed(dataset.encoding.get("constant", []))
    extreme = listed(
        (f"{column} (id {listed(ids, 3)})" for column, ids in extreme_nodes(dataset).items()), 5
    )
    lines = {
        "People": [
            ", ".join(filter(None, [f"{nodes:,}", reading.get("nodes")])),
            f"{len(dataset.missing):,} have no attributes" * bool(len(dataset.missing)),
            f"{alone:,} have no edge" * (0 < alone < nodes),
        ],
        "Labels": [
            _classes(dataset)
            or f"positive means {positive} ({labels[0]:,}), negative {negative} ({labels[1]:,})",
            f"{labels[2]:,} have none",
        ],
        "Groups": [listed(groups), f"{sizes[0]:,} have none"] if dataset.group_names else ["none"],
        "Edges": [", ".join(filter(None, [f"{dataset.adjacency.edges:,}", reading.get("edges")]))],
        **({"Weights": [reading["weights"]]} if "weights" in reading else {}),
        **({"Similar": [reading["similar"]]} if "similar" in reading else {}),
        "Columns": [
            f"{dataset.x.shape[1]:,} features"
            + ", all derived from the links" * dataset.structural,
            f"unused: {reading['unused'] or 'none'}" if "unused" in reading else "",
            f"left out as constant in training: {constant}" * bool(constant),
            f"extreme values cut back in: {extreme}" * bool(extreme),
        ],
    }
    return {topic: "; ".join(filter(None, parts)) for topic, parts in lines.items()}


def _classes(dataset: Dataset) -> str:
    names = dataset.class_names
    each = (f"{name} ({(dataset.labels == at).sum():,})" for at, name in enumerate(names))
    return f"{len(names)} classes: {listed(each)}" * bool(names)
