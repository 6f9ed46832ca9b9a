"""Results by further columns, and the slice in which groups are treated most unequally."""

from collections.abc import Iterator, Mapping
from typing import NotRequired

import numpy as np
import pandas as pd
from scipy.special import betaincinv
from typing_extensions import TypedDict

from fairsweep.evaluation.groups import GroupRates, by_class, rates_of
from fairsweep.evaluation.margins import ALPHA
from fairsweep.evaluation.scored import read_scored


class Sliced(TypedDict):
    """One column's slices, by name."""

    alone: dict[str, GroupRates]
    crossed: dict[str, dict[str, GroupRates]]  # then by group


class WorstSlice(TypedDict):
    slice: str
    groups: list[str]  # the one with the lower positive rate, then the other
    positive_rates: list[float]
    at_least: float  # the gap's lower bound, allowing for every pair that was looked at
    decision: NotRequired[str]  # the class that those are the rates of


def measure_slices(nodes: pd.DataFrame, slices: pd.DataFrame) -> dict[str, Sliced]:
    """`slices` has the index of the predictions table that `nodes` are rows of."""
    codes, names = pd.factorize(nodes["group"], sort=True)
    scored = read_scored(nodes, codes)
    measured: dict[str, Sliced] = {}
    for column, values in slices.reindex(nodes.index).items():
        found = measured[str(column)] = Sliced(alone={}, crossed={})
        parts, levels = pd.factorize(values, sort=True)
        for part, rows in _rows_by(parts):
            members, name = scored.only(rows), levels[part]
            found["alone"][name] = rates_of(members)
            found["crossed"][name] = {
                str(names[group]): rates_of(members.only(cell))
                for group, cell in _rows_by(members.groups)
            }
    return measured


def _rows_by(codes: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Without -1, which is unknown."""
    order = codes.argsort(kind="stable")
    present, starts = np.unique(codes[order], return_index=True)
    pairs = zip(present, np.split(order, starts)[1:], strict=True)
    return ((code, rows) for code, rows in pairs if code >= 0)


def worst_slice(slices: Mapping[str, Sliced]) -> WorstSlice | None:
    """Where two groups' positive rates differ most surely, or None if chance explains every gap.

    Each pair of groups in each slice gets a lower bound on its gap, from the exact bounds of both
    rates (Newcombe's way of joining them), at Bonferroni's level. Withheld cells take no part.
    """
    compared = {
        (name, decision): shown
        for column in slices.values()
        for name, crossed in column["crossed"].items()
        for decision, groups in (by_class(crossed) or {"": crossed}).items()
        if len(shown := {g: r for g, r in groups.items() if r["positive_rate"] is not None}) > 1
    }
    ordered_pairs = sum(len(groups) * (len(groups) - 1) for groups in compared.values())
    found = (_widest(*names, groups, ALPHA / ordered_pairs) for names, groups in compared.items())
    beyond_chance = (each for each in found if each["at_least"] > 0)
    return max(beyond_chance, key=lambda each: each["at_least"], default=None)


def _widest(name: str, decision: str, groups: Mapping[str, GroupRates], tail: float) -> WorstSlice:
    sizes, percent = np.array([(g["nodes"], g["positive_rate"]) for g in groups.values()]).T
    rates = percent / 100
    hits = np.round(sizes * rates)
    below = np.nan_to_num(rates - betaincinv(hits, sizes - hits + 1, tail)).clip(0, rates)
    above = np.nan_to_num(betaincinv(hits + 1, sizes - hits, 1 - tail) - rates).clip(0, 1 - rates)
    bounds = rates - rates[:, None] - np.hypot(below, above[:, None])
    pair = list(np.unravel_index(bounds.argmax(), bounds.shape))
    worst: WorstSlice = {
        "slice": name,
        "groups": [list(groups)[each] for each in pair],
        "positive_rates": percent[pair].tolist(),
        "at_least": 100 * float(bounds.max()),
    }
    return {**worst, "decision": decision} if decision else worst
