"""evaluation.json: the figures of scores that were made elsewhere."""

from typing import Any

from fairsweep.data.own.scores import ScoredTable
from fairsweep.evaluation.metrics import METRICS, GroupRates, collapsed, measure_groups
from fairsweep.evaluation.objectives import CHANCE
from fairsweep.evaluation.slices import Sliced, WorstSlice, measure_slices, worst_slice
from fairsweep.evaluation.summary import Figure, measure_with_intervals
from fairsweep.results.disclosure import FEWEST, count, large_slices
from fairsweep.results.records import FORMAT, Stored

# These read the order of the scores, which ready decisions alone do not give.
OF_SCORES = ["auc", "average_precision", *(m.guard for m in METRICS.values() if m.guard)]
REVERSED = "This is worse than chance. Check the positive label, and that high means positive."
ONE_SIDED = "The decisions are far more one-sided than the labels, so small gaps show no fairness."
FEW = f"A group has fewer than {FEWEST} people, so the gaps are largely chance."


class Evaluation(Stored):
    table: str
    notes: list[str]  # how the table was read
    cautions: list[str]
    metrics: dict[str, Figure]
    groups: dict[str, GroupRates]
    slices: dict[str, Sliced]
    worst_slice: WorstSlice | None


def judge(table: ScoredTable) -> Evaluation:
    nodes = table.nodes
    metrics, groups = measure_with_intervals(nodes), measure_groups(nodes)
    slices = measure_slices(nodes, table.slices)
    if not table.ranked:
        metrics |= {name: Figure(value=None, low=None, high=None) for name in OF_SCORES}
        cells: list[Any] = [groups]
        for sliced in slices.values():
            cells += [sliced["alone"], *sliced["crossed"].values()]
        for rates in (rates for named in cells for rates in named.values()):
            rates["auc"] = None
            rates["intervals"].pop("auc", None)
    left_out = [f"Rows {why}: {count(rows)}." for why, rows in table.left_out.items() if rows]
    return {
        "format": FORMAT,
        "table": table.name,
        "notes": [f"{len(nodes):,} people are judged.", *table.notes, *left_out],
        "cautions": _cautions(table, metrics, groups),
        "metrics": metrics,
        "groups": groups,
        "slices": slices,
        "worst_slice": worst_slice(large_slices(slices)),
    }


def _cautions(
    table: ScoredTable, metrics: dict[str, Figure], groups: dict[str, GroupRates]
) -> list[str]:
    skill = metrics["auc" if table.ranked else "balanced_accuracy"]["high"]
    few = any((group["nodes"] or 0) < FEWEST for group in groups.values())
    applies = {
        REVERSED: skill is not None and skill < CHANCE,
        ONE_SIDED: collapsed(table.nodes),
        FEW: few,
    }
    return [text for text in applies if applies[text]]
