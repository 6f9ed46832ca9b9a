"""Who has a similar person to be compared with, and whether similar people are alike in outcome."""

from typing import Any

import numpy as np

from fairsweep.data.dataset import UNKNOWN, Dataset
from fairsweep.data.similar import ByFeatures, ByList, Similar
from fairsweep.results.disclosure import FEWEST, count
from fairsweep.results.records import AuditTable

SAMPLE = 1000  # people of a split, among whom similar ones are found by their features


def similar_people(dataset: Dataset) -> AuditTable:
    """Of test people it only counts the listed pairs."""
    listed = dataset.similar_pairs
    alike = {"label": dataset.labels, **({"group": dataset.groups} if dataset.group_names else {})}

    def row(part: str) -> list[Any]:
        rows = dataset.rows(part)
        if listed is None:
            rows = np.random.default_rng(0).permutation(rows[dataset.observed[rows]])[:SAMPLE]
            similar: Similar = ByFeatures(dataset.x, dataset.sensitive_columns, rows)
        else:
            similar = ByList(listed, rows)
        shares = (
            ["-", "-"] if part == "test" else _agreement(similar, values[rows])
            for values in alike.values()
        )
        return [part, count(len(similar.people)), *(cell for pair in shares for cell in pair)]

    source = (
        f"the nearest by the non-sensitive features, here among at most {SAMPLE:,} people"
        if listed is None
        else "the pairs in dataset.similar_pairs"
    )
    return {
        "title": "Similar people",
        "note": f"Individual fairness compares people within their split: {source}. The less "
        "their labels agree, the more accuracy it costs to score them alike."
        + " Where their groups agree beyond chance, doing so can keep gaps between groups."
        * ("group" in alike),
        "columns": [
            *("Split", "People compared"),
            *(f"Same {name}{how} (%)" for name in alike for how in ("", " by chance")),
        ],
        "rows": [row(part) for part in ("train", "val", *["test"] * (listed is not None))],
    }


def _agreement(similar: Similar, values: np.ndarray) -> list[float | str]:
    """How often similar people share a value, and how often any two do."""
    one, other = (values[end] for end in similar.pairs.tocoo().coords)
    known, sizes = (one != UNKNOWN) & (other != UNKNOWN), np.bincount(values[values != UNKNOWN])
    paired = values[similar.people]
    if not known.any() or min((paired != UNKNOWN).sum(), *sizes[sizes > 0]) < FEWEST:
        return ["-", "-"]
    shares = (one == other)[known].mean(), np.square(sizes / sizes.sum()).sum()
    return [round(100 * float(share), 1) for share in shares]
