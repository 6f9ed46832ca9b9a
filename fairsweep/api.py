"""What the commands do, from a script or a notebook. See docs/python.md."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fairsweep.audit.command import audits
from fairsweep.data.own.reading import Input, read_table
from fairsweep.data.own.table import Dialect
from fairsweep.errors import UserError
from fairsweep.files import Json, atomic, digest
from fairsweep.sweep.arguments import is_swept, read_arguments, spell, values
from fairsweep.sweep.compose import PARTS, flatten
from fairsweep.sweep.job import Outcome
from fairsweep.sweep.run import run as run_command
from fairsweep.sweep.sweep import Sweep

if TYPE_CHECKING:
    from torch_geometric.data import Data

    from fairsweep.saved import SavedModel


@dataclass(frozen=True, eq=False, repr=False)
class Tables:
    """A graph of your own: nodes, edges, and the `dataset.*` settings that describe them."""

    nodes: Input
    edges: Input | None
    settings: Mapping[str, Any]

    def audit(self, *overrides: str) -> dict[str, pd.DataFrame]:
        """The audit's tables by title. Each one's explanation is in its `attrs["note"]`."""
        with tempfile.TemporaryDirectory() as folder:
            words = [*self.overrides(Path(folder)), *overrides, _word("output_dir", folder)]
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
        return ["dataset=custom", *(_word(f"dataset.{k}", v) for k, v in settings.items())]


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


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """The jobs of one call to `run`."""

    sweeps: list[Sweep]

    @property
    def jobs(self) -> list[Outcome]:
        """Each has its `folder`, `overrides`, `config`, and its `result` or `error`."""
        return [job for sweep in self.sweeps for job in sweep.distinct]

    @property
    def recommended(self) -> Outcome:
        """The only job, or the one that validation nodes recommend."""
        if len(self.jobs) == 1 and not _selected_on_test(self.jobs[0]):
            return self.jobs[0]
        if len({job.result["dataset"]["fingerprint"] for job in self.jobs if job.result}) > 1:
            raise UserError("These jobs ran on different data, so none is best. Pick one of .jobs")
        best = self.sweeps[0].recommended() if len(self.sweeps) == 1 else None
        if best is None:
            raise UserError("No single job qualifies for a recommendation. Pick one of .jobs")
        return best

    def table(self, split: str = "val") -> pd.DataFrame:
        """One row per job: the settings that vary, and its mean metrics on `val` or `test`."""
        if split not in ("val", "test"):
            raise UserError(f"split={split}: should be val or test")
        settings = pd.DataFrame([dict(flatten(job.config)) for job in self.jobs])
        settings = settings.rename(columns={f"{part}.name": part for part in PARTS})
        varying = (settings.astype("str").nunique() > 1) & ~settings.columns.str.endswith("_")
        summaries: list[Json] = [
            job.result["summary"][split] if job.result else {} for job in self.jobs
        ]
        means = [{name: value["mean"] for name, value in each.items()} for each in summaries]
        table = settings.loc[:, varying].join(pd.DataFrame(means, dtype=float))
        if any(marks := [_selected_on_test(job) for job in self.jobs]):
            table = table.assign(selected_on_test=marks)
        errors = [job.error for job in self.jobs]
        return table.assign(error=errors) if any(errors) else table

    def predictions(self, job: Outcome | None = None) -> pd.DataFrame:
        return pd.read_parquet((job or self.recommended).folder / "predictions.parquet")

    def model(self, job: Outcome | None = None, seed: int | None = None) -> "SavedModel":
        """The model of one seed, by default the first, on the job's first split."""
        from fairsweep.saved import load_model

        job = job or self.recommended
        name = f"seed-{job.config['seeds'][0] if seed is None else seed}"
        name += f"-split-{job.config['splits'][0]}" if job.config["splits"] else ""
        trained = [job.config[part]["_target_"] for part in ("backbone", "fairness")]
        return load_model(job.folder / "models" / name, [t.partition(".")[0] for t in trained])


def run(data: Tables | str, *overrides: str, **settings: Any) -> Results:
    """Train a job, a grid or a search on your tables, or on the dataset of that name.

    `overrides` are command-line arguments. `settings` are the top-level keys, as Python values.
    """
    words = [*overrides, *(_word(key, value) for key, value in settings.items())]
    typed = read_arguments(words).overrides
    if isinstance(data, Tables):
        root = values("output_dir", typed["output_dir"])[0] if "output_dir" in typed else "outputs"
        words = [*data.overrides(Path(str(root)).expanduser()), *words]
    elif isinstance(data, str):
        words = [f"dataset={data}", *words]
    else:
        raise UserError("run takes a dataset's name, or what from_frames or from_pyg returns")
    grid = any(is_swept(*item) for item in read_arguments(words).overrides.items())
    results = Results(run_command(["-m"] * grid + words))
    if not any(job.result for job in results.jobs):
        raise UserError(results.jobs[0].error if results.jobs else "No job has run")
    return results


def _selected_on_test(job: Outcome) -> bool:
    return bool(job.result and job.result.get("selected_on_test"))


def _word(key: str, value: Any) -> str:
    return f"{key}={spell(_plain(value))}"


def _plain(value: Any) -> Any:
    """NumPy's values, tuples, ranges and paths, as what the command line can spell."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, pd.Series):
        raise UserError(f"give the column's name, such as {value.name!r}, not its values")
    if isinstance(value, set | frozenset):
        value = sorted(value)
    if isinstance(value, list | tuple | range | np.ndarray | pd.Index):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic):
        return value.item()
    return str(value) if isinstance(value, Path) else value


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
