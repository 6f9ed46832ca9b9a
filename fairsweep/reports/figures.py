"""A model's test figures as sentences, with its gains on the plain model told from its losses."""

from collections.abc import Mapping
from dataclasses import dataclass

from fairsweep.evaluation.comparison import Change, judged
from fairsweep.evaluation.metrics import METRICS
from fairsweep.evaluation.objectives import BETWEEN_GROUPS, GAPS, INDIVIDUAL, Gap
from fairsweep.reports.guarded import GAP_METRICS
from fairsweep.results.records import ModelRecord
from fairsweep.results.wording import change_sentence, figure_sentence, meanings_among

TESTED = {
    "better": "Gains against the plain model",
    "worse": "Losses against the plain model",
    "not distinguishable": "Changes within chance",
}
UNTESTED = {
    "better": "Looks better than the plain model",
    "worse": "Looks worse than the plain model",
    "not distinguishable": "The same, or not measurable",
}


@dataclass(frozen=True)
class Block:
    title: str
    lines: list[str]
    tone: str = ""


def own_figures(model: ModelRecord, gap: Gap) -> list[Block]:
    told = [name for name in _told(model, gap) if not (model["collapsed"] and name in GAP_METRICS)]
    if "ndcg" in told:
        told.insert(told.index("ndcg") + 1, "ndcg_random")
    lines = [
        figure_sentence(name, model["test"][name], meanings_among(model["test"])) for name in told
    ]
    return [Block("Its figures on the test people, in percent", lines)]


def tested_changes(changes: Mapping[str, Change]) -> list[Block]:
    kinds = {name: judged(name, each["low"], each["high"]) for name, each in changes.items()}
    return _sorted(changes, kinds, TESTED)


def untested_changes(model: ModelRecord, plain: ModelRecord, gap: Gap) -> list[Block]:
    changes, kinds = {}, {}
    for name in _told(model, gap):
        before, after = plain["test"][name]["value"], model["test"][name]["value"]
        changes[name] = Change(before=before, after=after, low=None, high=None)
        change = None if before is None or after is None else round(after, 1) - round(before, 1)
        kinds[name] = judged(name, change, change)
    return _sorted(changes, kinds, UNTESTED)


def _sorted(
    changes: Mapping[str, Change], kinds: Mapping[str, str], titles: dict[str, str]
) -> list[Block]:
    lines: dict[str, list[str]] = {kind: [] for kind in titles}
    for name, change in changes.items():
        lines[kinds[name]].append(change_sentence(name, change, meanings_among(changes)))
    return [Block(titles[kind], held, kind) for kind, held in lines.items() if held]


def _told(model: ModelRecord, gap: Gap) -> list[str]:
    headline = (name for name, metric in METRICS.items() if metric.headline)
    own = [*GAPS[gap].parts, *["individual_bias_ratio", "ndcg"] * (gap == INDIVIDUAL)]
    return [
        name
        for name in dict.fromkeys([*own, *headline])
        if name in model["test"] and (model["groups"]["test"] or name not in BETWEEN_GROUPS)
    ]
