"""What may be said of a few people: in a report, in an upload, or after `fairsweep clean`."""

import copy
from collections.abc import Mapping
from typing import Any, TypeVar, cast

from fairsweep.evaluation.groups import NO_RATES, GroupRates
from fairsweep.evaluation.slices import Sliced
from fairsweep.results.records import AuditTable, FailureRecord, Result, StoredResult

AnyResult = TypeVar("AnyResult", Result, StoredResult)

FEWEST = 10  # people behind any figure that is shown
FEW = f"<{FEWEST}"
SMALL_GROUPS = f"Groups of fewer than {FEWEST}"
WITHHELD = cast(GroupRates, {**NO_RATES, "intervals": {}})


def without_small_cells(result: AnyResult) -> AnyResult:
    result = copy.deepcopy(result)
    listed = [run["groups"] for run in result["runs"]]
    for groups in listed + ([result["model"]["groups"]] if "model" in result else []):
        groups["val"], groups["test"] = large_cells(groups["val"]), large_cells(groups["test"])
    if "model" in result:
        result["model"]["slices"] = large_slices(result["model"]["slices"])
    return result


def without_details(failure: FailureRecord) -> FailureRecord:
    """A method may print anything."""
    failure = failure.copy()
    failure.pop("details", None)
    return failure


def large_cells(groups: dict[str, GroupRates]) -> dict[str, GroupRates]:
    """Small groups lose their names too, and share one empty entry.

    If they are few even together, the next group's labels go too, or subtraction would give theirs.
    """
    sizes = {name: group["nodes"] or 0 for name, group in groups.items()}
    shown = {name: _of_large(groups[name], n) for name, n in sizes.items() if n >= FEWEST}
    small = [n for n in sizes.values() if n < FEWEST]
    if shown and 0 < sum(small) < FEWEST:
        name = min(shown, key=lambda name: sizes[name])
        shown[name] = _without_labels(shown[name])
    return shown | {SMALL_GROUPS: WITHHELD} if small else shown


def large_slices(slices: Mapping[str, Sliced]) -> dict[str, Sliced]:
    return {column: _large_slices(sliced) for column, sliced in slices.items()}


def _large_slices(sliced: Sliced) -> Sliced:
    """A cell is part of a slice and of a group, and either total could give a small one away."""
    by_group: dict[str, dict[str, GroupRates]] = {}
    for name, groups in sliced["crossed"].items():
        for group, rates in groups.items():
            by_group.setdefault(group, {})[name] = rates
    by_group = {group: large_cells(cells) for group, cells in by_group.items()}
    alone = large_cells(sliced["alone"])

    def stricter(name: str, group: str, rates: GroupRates) -> GroupRates:
        screened = not rates["nodes"] or _tells_labels(by_group[group][name])
        return rates if screened and _tells_labels(alone[name]) else _without_labels(rates)

    crossed = {
        name: {group: stricter(name, group, rates) for group, rates in large_cells(groups).items()}
        for name, groups in sliced["crossed"].items()
        if name in alone
    }
    return {"alone": alone, "crossed": crossed}


def _tells_labels(group: GroupRates) -> bool:
    """Whether none of its counts of labels is withheld."""
    return all(each["positives"] is not None for each in group.get("classes", {"": group}).values())


def _large_classes(group: GroupRates, nodes: int) -> GroupRates:
    """Subtraction would give away the classes that are withheld, unless they are many together."""
    counts = {name: rates["positives"] or 0 for name, rates in group["classes"].items()}
    hidden = rare_classes(counts)
    classes = {
        name: _without_labels(rates) if name in hidden else _of_large(rates, nodes)
        for name, rates in group["classes"].items()
    }
    return {**(_only(group, {"nodes"}) if hidden else group), "classes": classes}


def rare_classes(counts: Mapping[str, int]) -> set[str]:
    """Those of a few people, and the next largest while the total would tell of them."""
    rare = {name for name, count in counts.items() if count < FEWEST}
    others = sorted(counts.keys() - rare, key=lambda name: (counts[name], name))
    screened = len(rare) > 1 and sum(counts[name] for name in rare) >= FEWEST
    return rare | set(others[: bool(rare) and not screened])


def _of_large(group: GroupRates, nodes: int) -> GroupRates:
    if "classes" in group:
        return _large_classes(group, nodes)
    positives = group["positives"] or 0
    if min(positives, nodes - positives) < FEWEST:  # any rate that reads labels would tell of them
        return _without_labels(group)
    approved = round(nodes * (group["positive_rate"] or 0) / 100)
    return _only(group, set(group) - {"precision"}) if approved < FEWEST else group


def _without_labels(group: GroupRates) -> GroupRates:
    kept = _only(group, {"nodes", "positive_rate"})
    if "classes" in group:
        kept["classes"] = {name: _without_labels(each) for name, each in group["classes"].items()}
    return kept


def _only(group: GroupRates, kept: set[str]) -> GroupRates:
    """An interval goes with its rate."""
    rates = {name: value for name, value in group.items() if name in kept}
    intervals = {name: ends for name, ends in group["intervals"].items() if name in kept}
    return cast(GroupRates, {**WITHHELD, **rates, "intervals": intervals})


def count(people: int) -> int | str:
    return FEW if 0 < people < FEWEST else int(people)


def group_rows(groups: list[tuple[list[Any], int]]) -> list[list[Any]]:
    """The audit's table of groups, from each whole row and its count of positive labels."""
    rows = []
    for (name, nodes, share, train, val, test, base_rate), positives in groups:
        if nodes >= FEWEST:
            parts = [count(train), count(val), count(test)]
            if FEW in (*parts, count(nodes - train - val - test)):  # the others would give it away
                parts = [FEW if part == FEW else "-" for part in parts]
            common = min(positives, train + val - positives) >= FEWEST
            rows.append([name, nodes, share, *parts, base_rate if common else "-"])
    return rows + [[SMALL_GROUPS, *"-" * 6]] * (len(rows) < len(groups))


def disclosable_table(table: AuditTable) -> AuditTable:
    """From an audit of version 0.1.0, which does not say how many people hold a `column=value`."""
    rows = table["rows"]
    match table["columns"]:
        case ["Nodes", "Edges", "Features", *_]:
            rows = [[count(row[0]), *row[1:3], *map(count, row[3:])] for row in rows]
        case ["Group", *_]:
            rates = (0 if row[6] == "-" else row[6] / 100 for row in rows)
            positives = (round(r * (row[3] + row[4])) for r, row in zip(rates, rows, strict=True))
            rows = group_rows(list(zip(rows, positives, strict=True)))
        case ["Feature" | "Column", *_]:
            rows = [[_without_value(name), *cells] for name, *cells in rows]
        case ["Gap", *_]:
            rows = [[name, count(nodes), gap] for name, nodes, gap in rows]
    return {**table, "rows": rows}


def _without_value(feature: str) -> str:
    column, has_value, _ = feature.partition("=")
    return f"{column} (one value)" if has_value else feature
