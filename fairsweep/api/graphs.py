"""Describe a graph of your own, from DataFrames, files or PyTorch Geometric."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fairsweep.api.overrides import override
from fairsweep.audit.command import audits
from fairsweep.data.own.reading import Input, read_table
from fairsweep.data.own.table import Dialect
from fairsweep.errors import UserError
from fairsweep.files import atomic, digest

if TYPE_CHECKING:
    from torch_geometric.data import Data


@dataclass(frozen=True, eq=False, repr=False)
class Tables:
    """A graph of your own: nodes, edges, and the `dataset.*` settings that describe them."""

    nodes: Input
    edges: Input | None
    settings: Mapping[str, Any]

    def audit(self, *overrides: str) -> dict[str, pd.DataFrame]:
        """The audit's tables by title. Each one's explanation is in its `attrs["note"]`."""
        with tempfile.TemporaryDirectory() as folder:
            words = [*self.overrides(Path(folder)), *overrides, override("output_dir", folder)]
            _, audit = next(audits(words))
        tables = {}
        for section in audit["sections"]:
            tables[section["title"]] = pd.DataFrame(section["rows"], columns=section["columns"])
            tables[section["title"]].attrs["note"] = section["note"]
        return tables

    def overrides(self, folder: Path) -> list[str]:
        """The arguments for this graph. Frames are written below `folder`, for workers to read."""
        files = {role: _as_file(getattr(self, role), role, folder) for role in ("nodes", "edges")}
        settings = {**files, **self.settings}
        return ["dataset=custom", *(override(f"dataset.{k}", v) for k, v in settings.items())]


def from_frames(
    nodes: Input,
    edges: Input | None = None,
    *,
    id: str | None,
    label: str,
    sensitive: str | Sequence[str],
    **settings: Any,
) -> Tables:
    """Describe a graph by DataFrames or files. `settings` are the other `dataset.*` keys."""
    return Tables(nodes, edges, {"id": id, "label": label, "sensitive": sensitive, **settings})


def from_pyg(data: "Data", sensitive: Any, **settings: Any) -> Tables:
    """Describe a graph by its `x`, `edge_index`, `y` and, if it has them, its three masks.

    `sensitive` is one value per node, the name of such an attribute, or a column number of `x`.
    A column of `x` that equals it is the sensitive column, not an ordinary feature.
    """
    if data.x is None or data.x.dim() != 2 or data.edge_index is None:
        raise UserError("from_pyg needs data.x, as nodes x features, and data.edge_index")
    x = _array(data.x.to_dense())
    if isinstance(sensitive, str | int):
        try:
            sensitive = data[sensitive] if isinstance(sensitive, str) else x[:, sensitive]
        except LookupError:
            raise UserError(
                f"sensitive={sensitive}: data has no such attribute or column"
            ) from None
    groups = _per_node(sensitive, "sensitive", len(x))
    columns = {f"x{j}": column for j, column in enumerate(x.T) if not (column == groups).all()}
    columns |= {"node": np.arange(len(x)), "sensitive": _known(groups)}
    if data.y is not None:
        columns["y"] = _known(_per_node(data.y, "data.y", len(x)))
    masks = {part: data.get(f"{part}_mask") for part in ("train", "val", "test")}
    if any(mask is not None for mask in masks.values()):
        members = [_per_node(masks[part], f"data.{part}_mask", len(x)) > 0 for part in masks]
        if (np.sum(members, axis=0) > 1).any():
            raise UserError("data.train_mask, val_mask and test_mask must not share a node")
        columns["split"] = np.select(members, list(masks), "")
        settings = {"split_column": "split", **settings}
    edges = pd.DataFrame(_array(data.edge_index).T, columns=["source", "target"])
    roles = {"id": "node", "label": "y", "positive": 1, "sensitive": "sensitive"}
    return Tables(pd.DataFrame(columns), edges, roles | settings)


def _as_file(source: Input | None, role: str, folder: Path) -> str | Path | None:
    if not isinstance(source, pd.DataFrame):
        return source
    cells = read_table(source, Dialect(), role=role).cells
    content = digest(str(cells.dtypes.to_dict()), pd.util.hash_pandas_object(cells).sum().item())
    path = folder / "inputs" / f"{role}-{content}.parquet"
    if not path.exists():
        with atomic(path) as scratch:
            cells.to_parquet(scratch, index=False)
    return path


def _array(values: Any) -> np.ndarray:
    return np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)


def _per_node(values: Any, name: str, nodes: int) -> np.ndarray:
    array = _array(values).squeeze()
    if array.shape != (nodes,):
        raise UserError(f"{name} must hold one value for each of the {nodes:,} nodes")
    return array


def _known(values: np.ndarray) -> pd.Series:
    """Beside 0 and 1, PyG's datasets write -1 for an unknown value."""
    column = pd.Series(values)
    return column.mask(column == -1) if (column == 0).any() else column
