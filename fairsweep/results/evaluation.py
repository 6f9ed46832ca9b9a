"""evaluation.json: the figures of scores that were made elsewhere."""

from collections.abc import Iterator, Mapping

from fairsweep.data.own.scores import ScoredTable
from fairsweep.data.own.table import listed
from fairsweep.evaluation.collapse import one_sided
from fairsweep.evaluation.groups import GroupRates, measure_groups
from fairsweep.evaluation.metrics import METRICS
from fairsweep.evaluation.objectives import CHANCE
from fairsweep.evaluation.slices import Sliced, WorstSlice, measure_slices, worst_slice
from fairsweep.evaluation.summary import Figure, measure_with_intervals
from fairsweep.results.disclosure import FEWEST, count, large_slices
from fairsweep.results.records import FORMAT, Stored

# These read the order of the scores, which ready decisions alone do not give.
OF_SCORES = ["auc", "average_precision", *(m.guard for m in METRICS.values() if m.guard)]
# These need no label. Where only the approved have one, the labelled alone would show no gap.
OF_DECISIONS = ["positive_rate", "delta_sp", "impact_ratio"]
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
    if len(table.decided) > len(nodes):
        everyone = table.decided.assign(label=table.decided["label"] > 0)
        figures = measure_with_intervals(everyone)
        metrics |= {name: figures[name] for name in OF_DECISIONS}
        wider = dict(_cells(measure_groups(everyone), measure_slices(everyone, table.slices)))
        for place, rates in _cells(groups, slices):
            rates["positive_rate"] = wider[place]["positive_rate"]
            rates["intervals"]["positive_rate"] = wider[place]["intervals"]["positive_rate"]
    if not table.ranked:
        metrics |= {name: Figure(value=None, low=None, high=None) for name in OF_SCORES}
        for _, rates in _cells(groups, slices):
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


def _cells(
    groups: Mapping[str, GroupRates], slices: Mapping[str, Sliced]
) -> Iterator[tuple[tuple[str, ...], GroupRates]]:
    """The rates of every group, slice and group within a slice, each with its place."""
    yield from (((name,), rates) for name, rates in groups.items())
    for column, sliced in slices.items():
        yield from (((column, name), rates) for name, rates in sliced["alone"].items())
        for name, crossed in sliced["crossed"].items():
            yield from (((column, name, group), rates) for group, rates in crossed.items())


def _cautions(
    table: ScoredTable, metrics: dict[str, Figure], groups: dict[str, GroupRates]
) -> list[str]:
    skill = metrics["auc" if table.ranked else "balanced_accuracy"]["high"]
    few = any((group["nodes"] or 0) < FEWEST for group in groups.values())
    lost = [
        name for name, size in table.group_sizes.items() if size >= FEWEST and name not in groups
    ]
    labels, decisions = (table.nodes[name].to_numpy(bool) for name in ("label", "decision"))
    applies = {
        f"Rates are missing for {listed(lost)}: no row has both a label and a score.": bool(lost),
        REVERSED: skill is not None and skill < CHANCE,
        ONE_SIDED: one_sided(labels, decisions, table.rate),
        FEW: few,
    }
    return [text for text in applies if applies[text]]
