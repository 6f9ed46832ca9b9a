"""The graphs of NetworkX, SciPy, NumPy and PyTorch, as tables."""

from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import pandas as pd
from scipy import sparse

from fairsweep.errors import UserError

WEIGHT = "weight"  # as NetworkX calls it


def is_network(source: Any) -> bool:
    return any(base.__module__ == "networkx.classes.graph" for base in type(source).__mro__)


def read_graphml(path: Path) -> Any:
    import networkx as nx

    try:
        return nx.read_graphml(path)
    except (nx.NetworkXError, ParseError) as error:
        raise ValueError(error) from error


def as_array(values: Any) -> np.ndarray:
    if hasattr(values, "detach"):  # a tensor
        values = values.detach().cpu().to_dense()
        values = values.float() if str(values.dtype) == "torch.bfloat16" else values  # not in NumPy
    return np.asarray(values.toarray() if sparse.issparse(values) else values)


def network_frame(graph: Any, role: str) -> pd.DataFrame:
    """A NetworkX graph's `nodes` or `edges`, with a column for each of their attributes."""
    if role == "edges":
        edges = list(graph.edges(data=True))
        ends = pd.DataFrame([edge[:2] for edge in edges], columns=["source", "target"], dtype="str")
        return _beside(ends, pd.DataFrame([edge[2] for edge in edges]))
    attributes = pd.DataFrame(list(graph.nodes.values()), index=range(len(graph)))
    ids = pd.DataFrame({"id": list(map(str, graph))})
    return _beside(ids, attributes)


def _beside(ids: pd.DataFrame, attributes: pd.DataFrame) -> pd.DataFrame:
    return ids.join(attributes.rename(columns={name: f"{name} attribute" for name in ids}))


def has_weights(edges: Any) -> bool:
    """Whether it is a NetworkX graph or a matrix, with links that weigh other than 1."""
    if is_network(edges):
        return any(weight != 1 for *_, weight in edges.edges(data=WEIGHT, default=1))
    shape = list(getattr(edges, "shape", []))
    if isinstance(edges, pd.DataFrame) or len(shape) != 2 or not shape[0] == shape[1] > 2:
        return False
    values = edges.tocsr().data if sparse.issparse(edges) else as_array(edges)
    return bool(((values != 0) & (values != 1)).any())


def as_edge_list(edges: Any, ids: pd.Series, weight: str | None = None) -> Any:
    """An array as a table of id pairs; anything else as it is.

    The rows and columns of an adjacency matrix stand for the `ids`, in their order. Its values
    become the column `weight`.
    """
    if isinstance(edges, str | Path | pd.DataFrame) or not hasattr(edges, "shape"):
        return edges
    shape, nodes = tuple(edges.shape), len(ids)
    if not sparse.issparse(edges):
        edges = as_array(edges)
    two_links = shape == (2, 2) and not sparse.issparse(edges) and not np.isin(edges, (0, 1)).all()
    if shape == (nodes, nodes) and edges.dtype.kind in "biuf" and not two_links:
        matrix = sparse.coo_array(edges, dtype=float, copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        if np.isnan(matrix.data).any():
            raise UserError("edges: the matrix holds NaN. Write 0 where there is no link.")
        source, target = (ids.array[end] for end in matrix.coords)
        return pd.DataFrame({"source": source, "target": target, weight or WEIGHT: matrix.data})
    if len(shape) == 2 and 2 in shape and not sparse.issparse(edges):
        return pd.DataFrame(edges if shape[1] == 2 else edges.T, columns=["source", "target"])
    raise UserError(
        f"edges has the shape {shape}. Give pairs of ids, as E x 2 or 2 x E, or a matrix of "
        f"{nodes} x {nodes} numbers in the order of the nodes."
    )
