"""The phrases that stand in for those of `wording` where a label has several classes."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from fairsweep.data.own.table import listed
from fairsweep.evaluation.classes import smallest_cell
from fairsweep.evaluation.groups import GroupRates, by_class
from fairsweep.evaluation.summary import Figure
from fairsweep.results.disclosure import SMALL_GROUPS, large_cells

MEANINGS = {
    "delta_sp": "The largest gap between groups in the share that is given one class",
    "delta_eo": "The largest gap between groups in how often one class's people are given it",
    "auc": "How well it ranks each class's people above the rest",
    "balanced_accuracy": "How often it decides right, with all classes counting equally",
    "macro_f1": "How well it finds each class without giving it to others",
}
MOST_CLASSES = 6  # that get a sentence


def decision_in_words(classes: Sequence[str]) -> str:
    return f"Each person is given one of {len(classes)} classes: {listed(classes)}."


def group_sentences(
    groups: dict[str, GroupRates], plain: Mapping[str, GroupRates] | None = None
) -> list[str]:
    """For the classes with the widest gaps, the groups that get them least and most often."""
    classes, others = by_class(large_cells(groups)), by_class(large_cells(dict(plain or {})))
    smallest, found = smallest_cell(len(classes)), []
    for name, cells in classes.items():
        rates = {
            g: r["positive_rate"] or 0 for g, r in cells.items() if (r["nodes"] or 0) >= smallest
        }
        if len(order := sorted(rates, key=rates.__getitem__)) > 1:
            ends = (_share(g, rates[g], others.get(name, {}).get(g)) for g in (order[0], order[-1]))
            line = f"The class {name} goes to {' and '.join(ends)}."
            found.append((rates[order[0]] - rates[order[-1]], line))
    lines = [line for _, line in sorted(found)[:MOST_CLASSES]]
    return lines + ["The other classes have smaller gaps."] * (len(found) > len(lines))


def _share(group: str, rate: float, plain: GroupRates | None) -> str:
    before = plain["positive_rate"] if plain else None
    return f"{rate:.1f}% of {group}" + ("" if before is None else f" (plain model: {before:.1f}%)")


def chance_in_words(figures: Mapping[str, Figure]) -> list[str]:
    levels = {"ΔSP": figures["delta_sp_by_chance"], "ΔEO": figures["delta_eo_by_chance"]}
    told = [f"{name} {each['value']:.1f}" for name, each in levels.items() if each["value"]]
    return [f"Chance alone, with the groups shuffled, gives {' and '.join(told)}."] * bool(told)


def left_out(groups: dict[str, GroupRates], quoted: Callable[[str], str] = str) -> Iterator[str]:
    """Whom the gaps on these people say nothing of."""
    shown, cells = large_cells(groups), by_class(groups)
    smallest = smallest_cell(len(cells))
    small = [name for name, rates in shown.items() if (rates["nodes"] or 0) < smallest]
    if small and smallest > 1:
        names = ", ".join(name.lower() if name == SMALL_GROUPS else quoted(name) for name in small)
        yield f"The gaps leave out groups with fewer than {smallest} test people: {names}."
    counts = [rates["positives"] or 0 for each in cells.values() for rates in each.values()]
    if smallest > 1 and (few := sum(count < smallest for count in counts)):
        yield (
            f"ΔEO leaves out {few} of the {len(counts)} pairs of a group and a class, which have"
            f" fewer than {smallest} test people."
        )
