"""A trained model on disk, in a format that runs no code on loading."""

import inspect
import json
import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import nn

from fairsweep.backbones.base import Backbone, Model
from fairsweep.backbones.graphless import MLP, Linear
from fairsweep.backbones.sign import Sign
from fairsweep.completion.network import CompletingModel, Completion, Shape
from fairsweep.completion.topology import carried_over
from fairsweep.components import check, factory, locate
from fairsweep.data.adjacency import Adjacency
from fairsweep.data.dataset import Dataset, observed_mean
from fairsweep.data.discards import require_links, require_one_kind
from fairsweep.data.graphs import as_edge_list
from fairsweep.data.missing import spread_out
from fairsweep.data.own.encoding import Encoding
from fairsweep.data.own.ends import find_ends
from fairsweep.data.own.links import node_ids, read_pairs, typed_ids
from fairsweep.data.own.reading import Input, read_table
from fairsweep.data.own.table import Decimal, Dialect, Table, key, listed
from fairsweep.data.shift import Profile
from fairsweep.errors import UserError
from fairsweep.evaluation.predictions import score
from fairsweep.fairness.prepared import Preparation, PreparedModel
from fairsweep.files import Json, digest, file_digest, read_json, write_json
from fairsweep.graph.edges import Edges, Structure
from fairsweep.graph.graph import Graph
from fairsweep.graph.view import View
from fairsweep.postprocess.offsets import Offsets

FORMAT = 2  # format 1 has no digests, no profile and no limits
CPU = torch.device("cpu")
DESCRIPTION, WEIGHTS, TOPOLOGY = "model.json", "model.safetensors", "topology.parquet"
SLACK = 8  # a constructor may register parameters that it goes on to replace
PARTS = {  # what a description may name: its base class, and the package of the built-in ones
    "backbone": (Backbone, "fairsweep.backbones"),
    "preparation": (Preparation, "fairsweep.fairness"),
}


def save_model(
    folder: Path,
    model: Model,
    settings: Mapping[str, Json],
    dataset: Dataset,
    whole: Adjacency | None = None,
) -> None:
    """`dataset` is what the model was fitted on. If that is part of a graph, give the `whole`."""
    folder.mkdir(parents=True, exist_ok=True)
    described = {
        "format": FORMAT,
        "backbone": settings["backbone"],
        "preparation": model.preparation.described if isinstance(model, PreparedModel) else None,
        "completion": None,
        "feature_names": dataset.feature_names,
        "mean": observed_mean(dataset.x, dataset.observed).tolist(),
        "encoding": dataset.encoding,
        "profile": Profile.of(dataset).model_dump() if dataset.encoding else None,
        "offsets": None,
    }
    if isinstance(model, CompletingModel):
        described["completion"] = model.completion.shape.model_dump()
        described["edges"] = (whole or dataset.adjacency).fingerprint
    weights = {
        name: tensor.cpu().clone().contiguous() for name, tensor in model.state_dict().items()
    }
    save_file(weights, folder / WEIGHTS)
    if isinstance(model, CompletingModel):
        by_node(dataset.ids.astype(str), model.topology, "u").to_parquet(folder / TOPOLOGY)
    if isinstance(model, PreparedModel):
        model.preparation.save(folder, dataset.ids.astype(str))
    files = [path for path in sorted(folder.iterdir()) if path.name != DESCRIPTION]
    described["files"] = {path.name: file_digest(path) for path in files if path.is_file()}
    _describe(folder, described)


def save_offsets(folder: Path, offsets: Offsets) -> None:
    _describe(folder, _description(folder) | {"offsets": offsets.model_dump()})


def _describe(folder: Path, described: Json) -> None:
    as_read = json.loads(json.dumps(described))  # with every key as text
    write_json(folder / DESCRIPTION, described | {"digest": digest(as_read)})


def _description(folder: Path) -> Json:
    """What `model.json` holds, once it and the files that it lists have matched their digests."""
    described = dict(read_json(folder / DESCRIPTION))
    if described["format"] not in (1, FORMAT):
        raise UserError(
            f"{folder} has format {described['format']}, and this fairsweep reads 1 and {FORMAT}"
        )
    if described["format"] > 1 or "digest" in described:
        if described.pop("digest") != digest(described):
            raise ValueError(f"{DESCRIPTION} has changed since it was saved")
        for name, saved in described["files"].items():
            if file_digest(folder / Path(name).name) != saved:
                raise ValueError(f"{name} has changed since it was saved")
    return described


def by_node(ids: np.ndarray, vectors: np.ndarray, prefix: str) -> pd.DataFrame:
    table = pd.DataFrame(vectors).add_prefix(prefix)
    table.insert(0, "node", ids)
    return table


@dataclass(frozen=True, eq=False)
class SavedModel:
    """A network with the preprocessing that it was trained with."""

    folder: Path
    network: Model
    encoding: Encoding | None
    mean: np.ndarray  # the features of a node without attributes
    topology: pd.DataFrame | None  # by node, if the network completes attributes
    edges: str | None  # the fingerprint of the graph that `topology` describes
    offsets: Offsets | None  # from post-processing
    profile: Profile | None

    def predict(self, nodes: Input, edges: Input | None = None, **options: Any) -> pd.DataFrame:
        """The `node`, `score`, `probability` and `decision` of each row of `nodes`, in order.

        `predicted` says what the decision means. Nodes that only `edges` names come last.
        `options` are those of `read`.
        """
        ids, view, table = self.read(nodes, edges, **options)
        with torch.no_grad():
            scores = self.network(view)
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
                "probability": scores.sigmoid().numpy(),
                "decision": (scores > 0).numpy().astype(np.int8),
            }
        )
        if self.encoding and self.encoding.outcomes:
            scored["predicted"] = np.array(self.encoding.outcomes)[scored["decision"]]
        return scored

    def scores(self, dataset: Dataset) -> np.ndarray:
        """As `evaluation.predictions.score`, for a graph whose rows are already encoded."""
        x = self.place(dataset.ids, dataset.x, dataset.observed, dataset.adjacency)
        return score(self.network, Graph(replace(dataset, x=x), CPU))

    @property
    def reads_edges(self) -> bool:
        backbone = self.network.backbone
        graphless = type(backbone) in (MLP, Linear) or (
            type(backbone) is Sign and not backbone.hops
        )
        return type(self.network) is not Model or not graphless

    def embed(self, nodes: Input, edges: Input | None = None, **options: Any) -> pd.DataFrame:
        """As `predict`, with FairAC's completed embeddings in place of the scores."""
        ids, view, _ = self.read(nodes, edges, **options)
        return self.embeddings(ids, view)

    def embeddings(self, ids: np.ndarray, view: View) -> pd.DataFrame:
        if not isinstance(self.network, CompletingModel):
            raise UserError(f"{self.folder} has no completed embeddings; fairness=fairac has")
        return by_node(ids, self.network.embed(view).numpy(), "h")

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
        if edges is None and encoding.similarity is None:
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
        if self.profile:
            self.profile.check_rows(encoding, table.only(observed), rows, allow)
        encoding.check_new_values(table)
        if edges is None:
            pairs = encoding.similar_pairs(table, ids.to_numpy(dtype=object), observed)
        else:
            links = read_table(as_edge_list(edges, ids), dialect, edge_columns or (), "edges")
            if len(links.columns) > 2:
                edge_columns = edge_columns or encoding.edge_columns
            links, ends = find_ends(links, ids, edge_columns, edge_only_nodes)
            if not edge_columns and {*map(key, ends)} != {*map(key, encoding.edge_columns or ())}:
                require_one_kind(links, ends, None)
            require_links(links, ends, encoding.edge_unused)
            pairs, ids = read_pairs(links, ends, ids, table.name, edge_only_nodes)
        observed = np.pad(observed, (0, len(ids) - len(table)))
        x, adjacency = spread_out(rows, observed, self.mean), Adjacency.from_pairs(pairs, len(ids))
        if self.profile:
            given = adjacency if edges is not None and self.reads_edges else None
            self.profile.check_graph(table, observed, given, allow)
        return typed_ids(ids), self.view(ids, x, observed, adjacency), table

    def view(self, ids: Any, x: np.ndarray, observed: np.ndarray, adjacency: Adjacency) -> View:
        """The input for this graph."""
        x = self.place(ids, x, observed, adjacency)
        return View(torch.as_tensor(x), Edges(Structure(adjacency, CPU))).kept()

    def place(
        self, ids: Any, x: np.ndarray, observed: np.ndarray, adjacency: Adjacency
    ) -> np.ndarray:
        """Set a network that depends on its nodes to these, and fill in their missing rows."""
        if isinstance(self.network, CompletingModel) and self.topology is not None:
            positions = self.topology.index.get_indexer(pd.Index(ids).astype("str"))
            if self.encoding and not self.encoding.id and adjacency.fingerprint != self.edges:
                positions[:] = -1  # row numbers of another graph name other nodes
            vectors = carried_over(self.topology.to_numpy(), positions, adjacency)
            self.network.place(observed, vectors)
        if isinstance(self.network, PreparedModel):
            self.network.preparation.place(np.asarray(ids).astype(str), adjacency)
        return x if observed.all() else spread_out(x[observed], observed, self.mean)


def load_model(folder: str | Path, trust: Sequence[str] = ()) -> SavedModel:
    """Load one seed's model. Its parts must be built in, or from a package named in `trust`."""
    folder = _model_folder(Path(folder).expanduser())
    try:
        described = _description(folder)
        profile = Profile.model_validate(described["profile"]) if described.get("profile") else None
        encoding = Encoding.model_validate(described["encoding"]) if described["encoding"] else None
        offsets = Offsets.model_validate(described["offsets"]) if described["offsets"] else None
        features = len(encoding.inputs if encoding else described["feature_names"])
        mean = np.array(described["mean"], dtype=np.float32).reshape(features)
        weights = load_file(folder / WEIGHTS)
        with torch.random.fork_rng(devices=[]), _no_larger_than(weights):
            network = _untrained(described, features, trust)
        network.load_state_dict(weights)
        if isinstance(network, PreparedModel):
            network.preparation.load(folder)
        topology = None
        if described["completion"]:
            topology = pd.read_parquet(folder / TOPOLOGY).set_index("node")
    except (OSError, ValueError, LookupError, TypeError, RuntimeError, SafetensorError) as error:
        reason = " ".join(str(error).split())[:200]
        raise UserError(
            f"{folder} is not a whole, readable model ({reason}). Restore it from a copy, or "
            "train it again with rerun=true."
        ) from error
    edges = described.get("edges")
    return SavedModel(folder, network.eval(), encoding, mean, topology, edges, offsets, profile)


@contextmanager
def _no_larger_than(weights: dict[str, torch.Tensor]) -> Iterator[None]:
    """Stop building a network as soon as it has far outgrown the weights that it is for."""
    room = SLACK * np.array([len(weights), sum(tensor.numel() for tensor in weights.values())])
    thread = threading.get_ident()  # the hook is the whole process's

    def count(module: nn.Module, name: str, parameter: nn.Parameter) -> None:
        if threading.get_ident() == thread:
            room[:] -= 1, 0 if nn.parameter.is_lazy(parameter) else parameter.numel()
            if room.min() < 0:
                raise ValueError(f"{DESCRIPTION} describes a larger network than {WEIGHTS} holds")

    with nn.modules.module.register_module_parameter_registration_hook(count):
        yield


def _untrained(described: Json, features: int, trust: Sequence[str]) -> Model:
    backbone = _trusted("backbone", described, trust)
    if described["preparation"]:
        preparation = _trusted("preparation", described, trust)
        return PreparedModel(backbone(features), preparation(features))
    if not described["completion"]:
        return Model(backbone(features))
    shape = Shape.model_validate(described["completion"])
    return CompletingModel(backbone(shape.width), Completion(features, shape))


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


def _trusted(part: str, described: Json, trust: Sequence[str]) -> Callable[[int], Any]:
    """Nothing is imported before its name is checked, and nothing but such a part is built."""
    target, (base, built_in) = described[part]["_target_"], PARTS[part]
    packages = tuple(f"{package}." for package in (built_in, *trust))
    dotted = str(target).replace(":", ".")
    if not re.fullmatch(r"[\w.]+", dotted) or not dotted.startswith(packages):
        raise UserError(
            f"This model's {part} is {target}, which is not part of fairsweep. If you trust that "
            f"code, allow it with --trust {dotted.partition('.')[0]} (in Python, trust=[...])."
        )
    component = locate(target)
    if not (inspect.isclass(component) and issubclass(component, base)):
        raise UserError(f"This model names {target} as its {part}, which is no {part}")
    return factory(check(part, described[part]))
