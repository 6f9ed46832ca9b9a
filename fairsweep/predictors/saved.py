"""A trained model on disk, in a format that runs no code on loading."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from safetensors import SafetensorError

from fairsweep.completion.network import CompletingModel, by_node
from fairsweep.components import import_from_working_folder
from fairsweep.data.adjacency import Adjacency
from fairsweep.data.dataset import Dataset, observed_mean
from fairsweep.data.graphs import as_edge_list
from fairsweep.data.missing import spread_out
from fairsweep.data.own.discards import require_links, require_one_kind
from fairsweep.data.own.encoding import Encoding
from fairsweep.data.own.ends import find_ends
from fairsweep.data.own.links import node_ids, read_pairs, typed_ids
from fairsweep.data.own.reading import Input, read_table
from fairsweep.data.own.table import Decimal, Dialect, Table, key, listed
from fairsweep.data.shift import APPEND, LINKS, Profile, overruling
from fairsweep.errors import UserError
from fairsweep.files import Json, file_digest
from fairsweep.graph.edges import Edges, Structure
from fairsweep.graph.graph import Graph
from fairsweep.graph.view import View
from fairsweep.learning import Nodes, Predictor, Stored
from fairsweep.postprocess.offsets import Offsets
from fairsweep.predictors.description import (
    DESCRIPTION,
    FORMAT,
    constructor,
    read_description,
    trusted,
    write_description,
)
from fairsweep.predictors.roster import Roster
from fairsweep.tasks.base import Task

log = logging.getLogger(__name__)

CPU = torch.device("cpu")
FORMAT_1: Json = {  # what it leaves unsaid
    "task": {"_target_": "fairsweep.tasks.binary.Binary"},
    "predictor": "fairsweep.predictors.network.Network",
    "profile": None,
    "roster": None,
    "edges": None,
}


def save_model(
    folder: Path, predictor: Predictor, task: Json, dataset: Dataset, whole: Dataset | None = None
) -> None:
    """`dataset` is what the model was fitted on. If that is part of a graph, give the `whole`."""
    folder.mkdir(parents=True, exist_ok=True)
    whole = whole or dataset
    described = {
        "format": FORMAT,
        "task": task,
        "predictor": f"{type(predictor).__module__}.{type(predictor).__qualname__}",
        **predictor.save(folder, dataset.ids.astype(str)),
        "feature_names": dataset.feature_names,
        "mean": observed_mean(dataset.x, dataset.observed).tolist(),
        "encoding": dataset.encoding,
        "profile": Profile.of(dataset).model_dump() if dataset.encoding else None,
        "roster": Roster.of(whole).model_dump(),
        "edges": whole.adjacency.fingerprint,
        "offsets": None,
    }
    files = [path for path in sorted(folder.iterdir()) if path.name != DESCRIPTION]
    described["files"] = {path.name: file_digest(path) for path in files if path.is_file()}
    write_description(folder, described)


def save_offsets(folder: Path, offsets: Offsets) -> None:
    write_description(folder, read_description(folder) | {"offsets": offsets.model_dump()})


@dataclass(frozen=True, eq=False)
class SavedModel:
    """A predictor with the preprocessing that it was trained with."""

    folder: Path
    task: Task
    predictor: Predictor
    encoding: Encoding | None
    mean: np.ndarray  # the features of a node without attributes
    edges: str | None  # the fingerprint of the graph that it was trained on
    offsets: Offsets | None  # from post-processing
    profile: Profile | None
    roster: Roster | None

    def predict(self, nodes: Input, edges: Input | None = None, **options: Any) -> pd.DataFrame:
        """The `node`, `score`, `probability` and `decision` of each row of `nodes`, in order.

        `predicted` says what the decision means. Nodes that only `edges` names come last.
        `options` are those of `read`.
        """
        ids, view, table = self.read(nodes, edges, **options)
        scores = torch.as_tensor(self.predictor.score(view))
        if self.offsets and self.encoding:
            offsets = self.offsets.of_rows(table, self.encoding.sensitive, len(ids))
            scores = scores + torch.as_tensor(offsets)
        if len(undefined := ids[~scores.isfinite().numpy()]):
            raise UserError(
                f"{self.folder} gives no finite score to the nodes {listed(undefined)}. Check "
                "their rows for huge numbers. If there are none, the model is damaged."
            )
        scored = pd.DataFrame(
            {
                "node": ids,
                "score": scores.numpy(),
                "probability": self.task.probabilities(scores).numpy(),
                "decision": self.task.decisions(scores).numpy().astype(np.int8),
            }
        )
        if self.encoding and self.encoding.outcomes:
            scored["predicted"] = np.array(self.encoding.outcomes)[scored["decision"]]
        return scored

    def graph(self, dataset: Dataset) -> Graph:
        """The predictor's input for a dataset, whose rows are already encoded."""
        x = self._place(dataset.ids, dataset.x, dataset.observed, dataset.adjacency)
        return Graph(replace(dataset, x=x), CPU, task=self.task)

    def embed(self, nodes: Input, edges: Input | None = None, **options: Any) -> pd.DataFrame:
        """As `predict`, with FairAC's completed embeddings in place of the scores."""
        ids, view, _ = self.read(nodes, edges, **options)
        return self.embeddings(ids, view)

    def embeddings(self, ids: np.ndarray, view: View) -> pd.DataFrame:
        model = getattr(self.predictor, "model", None)
        if not isinstance(model, CompletingModel):
            raise UserError(f"{self.folder} has no completed embeddings; fairness=fairac has")
        return by_node(ids, model.embed(view).numpy(), "h")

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
    ) -> tuple[np.ndarray, View, Table]:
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
        wanted += [attribute.column for attribute in encoding.sensitive if self.offsets]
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
        x = self._place(ids, x, observed, adjacency)
        view = View(torch.as_tensor(x), Edges(Structure(adjacency, CPU))).cached()
        return typed_ids(ids), view, table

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

    def _place(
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


def load_model(folder: str | Path, trust: Sequence[str] = ()) -> SavedModel:
    """Load one seed's model. Its parts must be built in, or from a package named in `trust`."""
    folder = _model_folder(Path(folder).expanduser())
    if trust:
        import_from_working_folder()
    try:
        described = FORMAT_1 | read_description(folder)
        profile = Profile.model_validate(described["profile"]) if described["profile"] else None
        roster = Roster.model_validate(described["roster"]) if described["roster"] else None
        encoding = Encoding.model_validate(described["encoding"]) if described["encoding"] else None
        offsets = Offsets.model_validate(described["offsets"]) if described["offsets"] else None
        features = len(encoding.inputs if encoding else described["feature_names"])
        mean = np.array(described["mean"], dtype=np.float32).reshape(features)
        part = partial(constructor, described, trust)
        task = part("task", Task)()
        kind = trusted("predictor", described["predictor"], Predictor, trust)
        predictor = kind.load(Stored(folder, described, features, task, part))
    except (OSError, ValueError, LookupError, TypeError, RuntimeError, SafetensorError) as error:
        reason = " ".join(str(error).split())[:200]
        raise UserError(
            f"{folder} is not a whole, readable model ({reason}). Restore it from a copy, or "
            "train it again with rerun=true."
        ) from error
    edges = described["edges"]
    return SavedModel(folder, task, predictor, encoding, mean, edges, offsets, profile, roster)


def _model_folder(folder: Path) -> Path:
    """The folder itself, or the only model of the job that it holds."""
    if (folder / DESCRIPTION).is_file():
        return folder
    patterns = (f"*/{DESCRIPTION}", f"models/*/{DESCRIPTION}")
    found = sorted(path.parent for pattern in patterns for path in folder.glob(pattern))
    if not found:
        raise UserError(f"{folder} holds no model. Models are in outputs/jobs/<job>/models/seed-0")
    if len(found) > 1:
        seeds = listed(path.name for path in found)
        raise UserError(f"{folder} holds a model per seed ({seeds}). Name one, as in {found[0]}")
    return found[0]
