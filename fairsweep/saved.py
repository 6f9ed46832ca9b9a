"""A trained model on disk, in a format that runs no code on loading."""

import inspect
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from fairsweep.backbones.base import Backbone, Model
from fairsweep.components import check, factory, locate
from fairsweep.data.adjacency import Adjacency
from fairsweep.data.dataset import Dataset
from fairsweep.data.own.encoding import Encoding
from fairsweep.data.own.links import node_ids, read_pairs, typed_ids
from fairsweep.data.own.reading import Input, read_table
from fairsweep.data.own.table import Decimal, Dialect, listed
from fairsweep.errors import UserError
from fairsweep.files import Json, read_json, write_json
from fairsweep.graph.edges import Edges, Structure
from fairsweep.graph.view import View

FORMAT = 1
DESCRIPTION, WEIGHTS = "model.json", "model.safetensors"
BUILT_IN = "fairsweep.backbones"


def save_model(folder: Path, model: Model, settings: Mapping[str, Json], dataset: Dataset) -> None:
    described = {
        "format": FORMAT,
        "backbone": settings["backbone"],
        "feature_names": dataset.feature_names,
        "encoding": dataset.encoding,
    }
    write_json(folder / DESCRIPTION, described)
    weights = {
        name: tensor.cpu().clone().contiguous() for name, tensor in model.state_dict().items()
    }
    save_file(weights, folder / WEIGHTS)


@dataclass(frozen=True, eq=False)
class SavedModel:
    """A network with the preprocessing that it was trained with."""

    network: Model
    encoding: Encoding

    def predict(
        self,
        nodes: Input,
        edges: Input | None = None,
        *,
        edge_columns: Sequence[str] | None = None,
        decimal: Decimal | None = None,
        text_encoding: str = "utf-8",
        prefix: str = "",
    ) -> pd.DataFrame:
        """The `node`, `score`, `probability` and `decision` of each row of `nodes`, in order.

        `prefix` is how messages spell the other options.
        """
        encoding = self.encoding
        if edges is None and encoding.similarity is None:
            raise UserError(f"This model was trained on given edges, so it needs {prefix}edges")
        dialect = Dialect(
            text_encoding=text_encoding, decimal=decimal, missing=encoding.missing, prefix=prefix
        )
        wanted = [*filter(None, [encoding.id]), *encoding.columns]
        table = read_table(nodes, dialect, wanted).with_header(wanted)
        ids = node_ids(table, encoding.id and table.find(encoding.id, "the model"))
        x = torch.as_tensor(encoding.transform(table))
        encoding.warn_of_new_values(table)
        if edges is None:
            pairs = encoding.similar_pairs(table, ids.to_numpy(dtype=object))
        else:
            links = read_table(edges, dialect, edge_columns or (), "edges")
            pairs = read_pairs(links, ids, edge_columns, table.name)
        structure = Structure(Adjacency.from_pairs(pairs, len(ids)), x.device)
        with torch.no_grad():
            scores = self.network(View(x, Edges(structure)).kept())
        return pd.DataFrame(
            {
                "node": typed_ids(ids),
                "score": scores.numpy(),
                "probability": scores.sigmoid().numpy(),
                "decision": (scores > 0).numpy().astype(np.int8),
            }
        )


def load_model(folder: str | Path, trust: Sequence[str] = ()) -> SavedModel:
    """Load one seed's model. Its backbone must be built in, or from a package named in `trust`."""
    folder = _model_folder(Path(folder).expanduser())
    try:
        described = read_json(folder / DESCRIPTION)
        if described["format"] != FORMAT:
            raise UserError(
                f"{folder} has format {described['format']}, and this fairsweep reads {FORMAT}"
            )
        if not described["encoding"]:
            raise UserError(f"{folder} was not trained on a table, so it cannot score one")
        encoding = Encoding.model_validate(described["encoding"])
        _require_trusted(described["backbone"]["_target_"], trust)
        with torch.random.fork_rng(devices=[]):
            network = Model(factory(check("backbone", described["backbone"]))(len(encoding.inputs)))
        network.load_state_dict(load_file(folder / WEIGHTS))
    except (OSError, ValueError, LookupError, TypeError, RuntimeError, SafetensorError) as error:
        reason = " ".join(str(error).split())[:200]
        raise UserError(f"{folder} is not a whole, readable model ({reason})") from error
    return SavedModel(network.eval(), encoding)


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


def _require_trusted(target: str, trust: Sequence[str]) -> None:
    """Nothing is imported before its name is checked, and nothing but a backbone is built."""
    packages = tuple(f"{package}." for package in (BUILT_IN, *trust))
    if not re.fullmatch(r"[\w.]+", target) or not target.startswith(packages):
        raise UserError(
            f"This model's backbone is {target}, which is not part of fairsweep. If you trust that "
            f"code, allow it with --trust {target.partition('.')[0]} (in Python, trust=[...])."
        )
    component = locate(target)
    if not (inspect.isclass(component) and issubclass(component, Backbone)):
        raise UserError(f"This model names {target} as its backbone, which is no backbone")
