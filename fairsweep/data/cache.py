"""Parse a dataset once, and keep it as one file that every process can read."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from fairsweep.components import factory
from fairsweep.data.adjacency import Adjacency
from fairsweep.data.dataset import Dataset, Source
from fairsweep.data.download import DataFolder
from fairsweep.errors import UserError
from fairsweep.files import atomic, digest, file_digest
from fairsweep.provenance import code_digest

ARRAYS = ("ids", "x", "labels", "groups", "split", "missing", "fitting_pairs")
DESCRIPTIONS = (
    "feature_names",
    "group_names",
    "sensitive_columns",
    "encoding",
    "selected_on_test",
    "protocol",
)


def prepare(settings: Mapping[str, Any], folder: DataFolder, cache_dir: Path) -> Path:
    """The cached dataset for checked `settings`, rebuilt when they, a file or the code change."""
    source: Source = factory(settings)()
    contents = [file_digest(path) for path in source.files(folder)]
    path = cache_dir / f"{digest(settings, contents, code_digest(settings['_target_']))}.npz"
    if not path.exists():
        dataset = source.load(folder)
        require_usable(dataset)
        write_dataset(dataset, path)
    return path


def require_usable(dataset: Dataset) -> None:
    for part in ("train", dataset.validating):
        if len(np.unique(dataset.labels[dataset.rows(part)])) < 2:
            raise UserError(f"dataset: the {part} nodes must include both labels")
    if not len(dataset.rows("test")):
        raise UserError("dataset: no node is left for the test split")


def write_dataset(dataset: Dataset, path: Path) -> None:
    arrays = {name: getattr(dataset, name) for name in ARRAYS}
    if dataset.ids.dtype == object:
        arrays["ids"] = dataset.ids.astype(str)
    arrays["offsets"], arrays["sources"] = dataset.adjacency.offsets, dataset.adjacency.sources
    described = json.dumps({name: getattr(dataset, name) for name in DESCRIPTIONS})
    with atomic(path) as scratch:
        np.savez(scratch, described=described, **arrays)


def read_dataset(path: Path) -> Dataset:
    with np.load(path) as stored:
        return Dataset(
            adjacency=Adjacency(stored["offsets"], stored["sources"]),
            **{name: stored[name] for name in ARRAYS},
            **json.loads(stored["described"].item()),
        )
