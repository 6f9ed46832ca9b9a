"""A job's learning curves, thinned for the page."""

import logging
from pathlib import Path

import numpy as np
from pyarrow.parquet import ParquetFile

from fairsweep.errors import Damaged
from fairsweep.files import Json, reading

log = logging.getLogger(__name__)

CURVE_POINTS = 60  # per run
CURVE_RUNS = 5  # per job


def curves(path: Path) -> list[Json]:
    """The first few runs' losses, averaged over stretches of epochs."""
    if not path.exists():
        return []
    try:
        with reading(path):
            table = ParquetFile(path).read(["epoch", "train_loss", "val_loss"], use_threads=False)
    except Damaged as error:
        log.warning(error)
        return []
    rows = np.array([column.to_numpy() for column in table.columns], dtype=float)
    starts = np.flatnonzero(np.diff(rows[0]) <= 0) + 1
    thinned = []
    for run in np.split(rows, starts, axis=1)[:CURVE_RUNS] if len(table) else []:
        edges = np.unique(np.linspace(0, run.shape[1], CURVE_POINTS + 1).astype(int))
        means = np.add.reduceat(run, edges[:-1], axis=1) / np.diff(edges)
        epochs, train, val = np.ma.masked_invalid(means.round(4)).tolist()
        thinned.append({"epochs": [round(epoch) for epoch in epochs], "train": train, "val": val})
    return thinned
