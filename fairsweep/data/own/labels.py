"""The label column, and a column that assigns the splits."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairsweep.data.dataset import UNKNOWN
from fairsweep.data.own.table import TRUTH, Table, key, listed
from fairsweep.data.splits import NONE, TEST, TRAIN, VAL
from fairsweep.errors import UserError

PARTS = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "dev"), VAL),
    **dict.fromkeys(("test", "testing"), TEST),
    "none": NONE,
}


def read_labels(
    table: Table, column: str, positive: Sequence[str], negative: Sequence[str]
) -> np.ndarray:
    """1, 0 or UNKNOWN. With no `negative` values given, there must be just one other value."""
    values = table.categories(column)
    counts = values.value_counts().sort_values(ascending=False, kind="stable")
    found = listed(f"{value} ({count:,} rows)" for value, count in counts.items()) or "no value"
    where = f"{table.name}, column {column} holds {found}"
    if len(counts) < 2:
        raise UserError(f"{where}. A label needs two classes; check dataset.label.")
    meanings = {value: _meaning(value) for value in counts.index}
    if not positive and not {0, 1} <= set(meanings.values()):
        raise UserError(f"{where}. Say which value is the positive one, with dataset.positive.")
    wanted = {_meaning(key(value)) for value in positive} or {1}
    others = {_meaning(key(value)) for value in negative}
    if not wanted <= set(meanings.values()):
        raise UserError(f"{where}, but dataset.positive is {listed(positive)}. Name one of them.")
    if wanted & others:
        raise UserError("dataset.positive and dataset.negative must not share a value")
    rest = [meaning for meaning in meanings.values() if meaning not in wanted]
    if not rest:
        raise UserError(f"{where}, and dataset.positive names them all. A label needs two classes.")
    others = others or {rest[0]}
    positives = values.isin([value for value in meanings if meanings[value] in wanted])
    negatives = values.isin([value for value in meanings if meanings[value] in others])
    table.refuse(
        values.notna() & ~positives & ~negatives,
        column,
        f"has more than two classes ({found})",
        "Correct these cells, empty them to leave the nodes unlabelled, or list every value in "
        "dataset.positive=[...] and dataset.negative=[...].",
    )
    return np.select([positives, negatives], [1, 0], UNKNOWN).astype(np.int8)


def _meaning(value: str) -> str | int:
    """`yes`, `true` and `1` are one label."""
    return TRUTH.get(value, value)


def read_split(table: Table, column: str, labels: np.ndarray) -> np.ndarray:
    values = pd.Series(table.categories(column), dtype="str").fillna("none")
    table.refuse(
        ~values.isin(PARTS),
        column,
        "should hold train, val or test",
        "Correct these cells, or empty them to leave the nodes out of every split.",
    )
    return np.where(labels == UNKNOWN, NONE, values.map(PARTS)).astype(np.int8)
