"""The label column, and a column that assigns the splits."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from fairsweep.data.dataset import UNKNOWN
from fairsweep.data.own.classes import could_be_classes
from fairsweep.data.own.table import TRUTH, Table, key, listed
from fairsweep.data.splits import NONE, TEST, TRAIN, VAL
from fairsweep.errors import UserError

MAX_CLASSES = 20  # more values than these are no classes to choose from
PARTS = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "dev"), VAL),
    **dict.fromkeys(("test", "testing"), TEST),
    "none": NONE,
}
_MASK = re.compile(r"(train|val|valid|test)[_ ]?mask|is[_ ]?(train|val|valid|test)")


def read_labels(
    table: Table,
    column: str,
    positive: Sequence[str],
    negative: Sequence[str],
    unlabelled: Sequence[str],
    *,
    offer_classes: bool = False,
) -> tuple[np.ndarray, Table]:
    """1, 0 or UNKNOWN, and the table as the label reads it.

    With no `negative` values given, there must be just one other value.
    """
    classes = set(map(key, [*positive, *negative]))
    missing = [word for word in table.dialect.missing_words if key(word) not in classes]
    table = table.with_missing([*missing, *unlabelled])
    values = table.categories(column)
    counts = values.value_counts().sort_values(ascending=False, kind="stable")
    found = listed(f"{value} ({count:,} rows)" for value, count in counts.items()) or "no value"
    where = f"{table.name}, column {column} holds {found}"
    if len(counts) < 2:
        raise UserError(
            f"{where}. A label needs two classes; check dataset.label. If the other is spelt like "
            "a missing value, name it in dataset.negative or dataset.positive."
        )
    offer = " Or predict every class, with task=classes." * (
        offer_classes and (could_be_classes(counts) or 2 < len(counts) <= MAX_CLASSES)
    )
    if len(counts) > MAX_CLASSES and not negative and len(positive) < 2:
        raise UserError(
            f"{table.name}, column {column} holds {len(counts):,} different values, like an amount "
            "or a name, and a label needs two classes. Add a column that says who has the "
            "outcome, such as whether the amount is above a limit, and name it in dataset.label."
            + offer
        )
    meanings = {value: _meaning(value) for value in counts.index}
    if not positive and not {0, 1} <= set(meanings.values()):
        also = ", and which are negative, with dataset.negative=[...]" * (len(counts) > 2)
        raise UserError(
            f"{where}. Say which value is the positive one, with dataset.positive{also}.{offer}"
        )
    wanted = {_meaning(key(value)) for value in positive} or {1}
    others = {_meaning(key(value)) for value in negative}
    if not wanted <= set(meanings.values()):
        raise UserError(f"{where}, but dataset.positive is {listed(positive)}. Name one of them.")
    if wanted & others:
        raise UserError("dataset.positive and dataset.negative must not share a value")
    rest = [meaning for meaning in meanings.values() if meaning not in wanted]
    if not rest:
        raise UserError(f"{where}, and dataset.positive names them all. A label needs two classes.")
    others = others or {0 if 0 in rest else rest[0]}
    positives = values.isin([value for value in meanings if meanings[value] in wanted])
    negatives = values.isin([value for value in meanings if meanings[value] in others])
    table.refuse(
        values.notna() & ~positives & ~negatives,
        column,
        f"has more than two classes ({found})",
        "Correct these cells, list values that mean no label in dataset.unlabelled=[...], or list "
        "every class in dataset.positive=[...] and dataset.negative=[...]." + offer,
    )
    return np.select([positives, negatives], [1, 0], UNKNOWN).astype(np.int8), table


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


def tells_split(column: str, values: Iterable[str | None]) -> bool:
    """Whether a column, with these categories, says who trains. That can tell the label."""
    parts = {PARTS.get(value) for value in values if value} - {NONE}
    return bool(_MASK.fullmatch(key(column))) or {TRAIN, TEST} <= parts or parts == {TRAIN, VAL}
