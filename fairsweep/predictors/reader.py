"""From the tables of people to be scored to a predictor's input."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch

from fairsweep.data.adjacency import Adjacency
from fairsweep.data.graphs import as_edge_list
from fairsweep.data.missing import spread_out
from fairsweep.data.own.discards import require_links, require_one_kind
from fairsweep.data.own.encoding import Encoding
from fairsweep.data.own.ends import find_ends
from fairsweep.data.own.links import node_ids, read_pairs, typed_ids
from fairsweep.data.own.reading import Input, read_table
from fairsweep.data.own.table import Decimal, Dialect, Table, key
from fairsweep.data.shift import APPEND, LINKS, Profile, overruling
from fairsweep.errors import UserError
from fairsweep.graph.edges import Edges, Structure
from fairsweep.graph.view import View
from fairsweep.learning import Nodes, Scorer
from fairsweep.predictors.roster import Roster

log = logging.getLogger(__name__)

CPU = torch.device("cpu")


class Batch(NamedTuple):
    """The people to be scored. The view may hold others too, who are their neighbours."""

    ids: np.ndarray
    table: Table  # the rows of the first of them; any others are only named by edges
    view: View
    rows: np.ndarray  # where each of them is in the view


@dataclass(frozen=True, eq=False)
class Reader:
    folder: Path
    predictor: Scorer
    encoding: Encoding | None
    mean: np.ndarray  # the features of a node without attributes
    edges: str | None  # the fingerprint of the graph that the model was trained on
    grouped: bool  # whether the model has an offset for each group
    profile: Profile | None
    roster: Roster | None

    def read(
        self,
        nodes: Input,
        edges: Input | None,
        *,
        edge_columns: Sequence[str] | None = None,
        edge_only_nodes: bool = False,
        decimal: Decimal | None = None,
        text_encoding: str = "utf-8",
        allow: str | Sequence[str] = (),
        prefix: str = "",
    ) -> Batch:
        """The ids, the network's input and the rows. `prefix` is how messages spell the options.

        Input that is unlike the training graph is refused, except in what `allow` names.
        """
        allow = [allow] if isinstance(allow, str) else allow
        encoding = self.encoding
        if encoding is None:
            raise UserError(f"{self.folder} was not trained on a table, so it cannot score one")
        linked = self.predictor.reads_edges
        if linked and edges is None and encoding.similarity is None:
            raise UserError(f"This model was trained on given edges, so it needs {prefix}edges")
        dialect = Dialect(
            text_encoding=text_encoding,
            decimal=decimal or encoding.decimal,
            missing=encoding.missing,
            header=not encoding.widths,
            prefix=prefix,
        )
        wanted = [*filter(None, [encoding.id]), *encoding.columns]
        wanted += [attribute.column for attribute in encoding.sensitive if self.grouped]
        table = read_table(nodes, dialect, wanted).with_header(wanted)
        if encoding.widths and int(table.columns[-1]) not in encoding.widths:
            raise UserError(
                f"{table.name} has {table.columns[-1]} columns. The model was trained without a "
                f"header, so it needs the same {encoding.widths[-1]} in the same order."
            )
        ids = node_ids(table, encoding.id and table.find(encoding.id, "the model"))
        observed = encoding.observed(table)
        rows = encoding.transform(table.only(observed))
        named, new = ids.to_numpy(dtype=object), np.zeros(len(table), dtype=bool)
        if self.roster:
            new = self.roster.newcomers(named)
        if self.profile:
            self.profile.check_rows(encoding, table.only(observed), rows, new[observed], allow)
        encoding.check_new_values(table)
        pairs = np.empty((2, 0), dtype=np.int32)
        if linked and LINKS not in allow:
            self._check_company(encoding, table, edges is not None)
        if edges is not None and (linked or edge_only_nodes):
            edge_only_nodes |= encoding.edge_only_nodes
            pairs, ids = _given_pairs(encoding, table, ids, edges, edge_columns, edge_only_nodes)
        elif linked:
            pairs = encoding.similar_pairs(table, named, observed)
        observed = np.pad(observed, (0, len(ids) - len(table)))
        x, adjacency = spread_out(rows, observed, self.mean), Adjacency.from_pairs(pairs, len(ids))
        if self.profile:
            given = adjacency if edges is not None and linked else None
            self.profile.check_graph(encoding, table, observed, given, new, allow)
        x = self.place(ids, x, observed, adjacency)
        view = View(torch.as_tensor(x), Edges(Structure(adjacency, CPU))).cached()
        return Batch(typed_ids(ids), table, view, np.arange(len(ids)))

    def _check_company(self, encoding: Encoding, table: Table, given: bool) -> None:
        """People's neighbours must be of the kind that the test people had."""
        rule, problem = encoding.similarity, None
        among = rule.nodes if rule else self.roster.size if self.roster else 0
        few = f"The model was trained among {among:,} people, and {table.name} has {len(table):,}."
        if rule and given:
            problem = (
                "This model builds its edges by similarity, and other links would give wrong "
                f"scores. Leave out {table.dialect.setting('edges')}."
            )
        elif rule and rule.neighbours and 2 * len(table) < among:
            problem = f"{few} Among so few, neighbours are unlike and scores wrong. {APPEND}"
        elif not rule and 2 * len(table) < among:
            log.warning(
                f"{few} If these or their neighbours have more links than are given, their scores "
                f"are wrong. {APPEND}"
            )
        if problem and self.profile:
            raise UserError(f"{problem} {overruling(table, [LINKS])}")
        if problem:
            log.warning(problem)

    def place(
        self, ids: Any, x: np.ndarray, observed: np.ndarray, adjacency: Adjacency
    ) -> np.ndarray:
        """Tell the predictor of these nodes, and fill in their missing rows."""
        named = not self.encoding or bool(self.encoding.id) or adjacency.fingerprint == self.edges
        self.predictor.place(Nodes(np.asarray(ids).astype(str), observed, adjacency, named))
        return x if observed.all() else spread_out(x[observed], observed, self.mean)


def _given_pairs(
    encoding: Encoding,
    table: Table,
    ids: pd.Series,
    edges: Input,
    columns: Sequence[str] | None,
    edge_only_nodes: bool,
) -> tuple[np.ndarray, pd.Series]:
    links = read_table(as_edge_list(edges, ids), table.dialect, columns or (), "edges")
    if len(links.columns) > 2:
        columns = columns or encoding.edge_columns
    links, ends = find_ends(links, ids, columns, edge_only_nodes)
    if not columns and {*map(key, ends)} != {*map(key, encoding.edge_columns or ())}:
        require_one_kind(links, ends, None)
    require_links(links, ends, encoding.edge_unused)
    return read_pairs(links, ends, ids, table.name, edge_only_nodes)
