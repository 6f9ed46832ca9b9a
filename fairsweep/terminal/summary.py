"""The closing tables in the terminal."""

import shlex
from collections import defaultdict
from typing import Literal

import pandas as pd

from fairsweep.config.arguments import write_value
from fairsweep.evaluation.metrics import HEADLINE, METRICS, Metrics, measure
from fairsweep.evaluation.objectives import GAPS
from fairsweep.evaluation.summary import Figure, Spread, mean_and_std
from fairsweep.reports.evidence import NO_WORST, name_worst
from fairsweep.reports.jobs import FinishedJob
from fairsweep.reports.tradeoffs import Tradeoff
from fairsweep.results.labels import Labels
from fairsweep.results.outcome import Outcome
from fairsweep.results.protocols import protocol_note
from fairsweep.results.recommendation import flaw, objectives
from fairsweep.results.records import ModelRecord
from fairsweep.results.sweep import Sweep
from fairsweep.results.wording import sentences
from fairsweep.terminal.columns import Columns
from fairsweep.terminal.progress import role, say, shown

# The positive rate stands before the gaps, since it shows whether a small one is worth having.
BRIEF = {
    name: METRICS[name].label
    for name in sorted(
        [*HEADLINE, "positive_rate"], key=lambda name: METRICS[name].better == "lower"
    )
}
GROUP_RATES: dict[Literal["base_rate", "positive_rate", "true_positive_rate"], str] = {
    "base_rate": "Base rate",
    "positive_rate": "Positive rate",
    "true_positive_rate": "True positive rate",
}
MAX_ROWS = 60


def show(sweep: Sweep, labels: Labels) -> None:
    if sweep.kind == "job":
        for outcome in sweep.complete:
            _show_job(outcome)
    elif sweep.kind == "grid":
        _show_grid(sweep, labels)
    elif sweep.complete:
        _show_search(sweep, labels)
    _show_verdict(sweep)
    for protocol in dict.fromkeys(result["protocol"] for result in sweep.results):
        say(protocol_note(protocol))
    if sweep.failed:
        say(f"\n{len(sweep.failed)} of {len(sweep.distinct)} jobs failed:", "red")
    for outcome in sweep.failed:
        say(f"  {labels.line(outcome)}: {outcome.error}", "red")
        say(f"    details in {shown(outcome.folder / 'failure.json')}")


def _show_job(outcome: Outcome) -> None:
    assert outcome.result
    runs, model = outcome.result["runs"], outcome.result["model"]
    baseline, seeds = _approving_everyone(outcome), outcome.result["summary"]["test"]
    say(f"\n{_described(model)}", "bold")
    table = Columns("%", "Validation", "Test", "95% interval", "Single seeds", "Approve everyone")
    for key, test in model["test"].items():
        table.add_row(
            METRICS[key].label,
            _number(model["val"][key]["value"]),
            _number(test["value"]),
            _interval(test),
            _spread(seeds[key]),
            _number(baseline[key]),
        )
    table.show()
    table = Columns("Test group", "Nodes", *GROUP_RATES.values())
    for group, rates in list(model["groups"]["test"].items())[:MAX_ROWS]:
        table.add_row(group, str(rates["nodes"]), *(_number(rates[key]) for key in GROUP_RATES))
    table.show()
    _name_worst_slice(model)
    collapsed = sum(run["collapsed"] for run in runs)
    if collapsed or model["collapsed"]:
        which = f"{collapsed} of {len(runs)} seeds" if collapsed else "The combined seeds"
        say(
            f"{which} collapsed: they give nearly everyone the same decision, so their small gaps "
            "do not show fairness.",
            "yellow",
        )
    if outcome.result.get("selected_on_test"):
        say("Selected on test: the test nodes chose the epoch, so these are optimistic.", "yellow")
    say(f"Results: {shown(outcome.folder)}")
    say(f"Model: {shown(outcome.model())}")


def _described(model: ModelRecord) -> str:
    count = len(model["seeds"])
    made = f"{count} seeds combined" if count > 1 else f"seed {model['seeds'][0]}"
    point = (
        f", set to flag {100 * model['rate']:.3g}% of people (decision.rate)"
        if model["rate"]
        else ""
    )
    return f"The model: {made}{point}"


def _show_grid(sweep: Sweep, labels: Labels) -> None:
    by_data = defaultdict(list)
    for outcome in sweep.complete[:MAX_ROWS]:
        assert outcome.result
        by_data[outcome.result["dataset"]["fingerprint"]].append(outcome)
    if not by_data:
        return
    say("\nTest results in percent, mean ± standard deviation over seeds:", "bold")
    table = Columns("Job", *labels.headings, *BRIEF.values(), "")
    numbers = {outcome.folder: str(place) for place, outcome in enumerate(sweep.distinct)}
    for outcomes in by_data.values():
        for outcome in outcomes:
            assert outcome.result
            test = outcome.result["summary"]["test"]
            mark = "collapsed" if any(run["collapsed"] for run in outcome.result["runs"]) else ""
            if flaw(outcome.result, sweep.gap) == "near chance":
                mark = "near chance"
            if outcome.result.get("selected_on_test"):
                mark = ", ".join(filter(None, ["selected on test", mark]))
            number = numbers[outcome.folder]
            table.add_row(
                number, *labels.cells(outcome), *(_spread(test[key]) for key in BRIEF), mark
            )
        _add_baseline(table, outcomes[0], len(labels.headings) + 1)
    table.show()
    for outcome in sweep.complete[:MAX_ROWS]:
        assert outcome.result
        _name_worst_slice(outcome.result["model"], f"Job {numbers[outcome.folder]}. ")
    if len(sweep.complete) > MAX_ROWS:
        say(f"The report has all {len(sweep.complete)} jobs.")


def _show_search(sweep: Sweep, labels: Labels) -> None:
    front, best, gap = sweep.front(), sweep.recommended(), GAPS[sweep.gap].label
    if front:
        say(
            f"\nPareto front of validation AUC and {gap}, with test figures in percent:",
            "bold",
        )
        table = Columns("Job", *labels.headings, "Val AUC", "Val gap", *BRIEF.values())
        for outcome in [*front, best] if best and best not in front else front:
            assert outcome.result
            number = sweep.numbers[outcome.folder, outcome.trial]
            table.add_row(
                " ".join(
                    filter(None, [str(number), role(sweep, outcome), "*" * (outcome is best)])
                ),
                *labels.cells(outcome),
                *map(_number, objectives(outcome.result, sweep.gap)),
                *(_number(outcome.result["model"]["test"][key]["value"]) for key in BRIEF),
                style="bold" if outcome is best else None,
            )
        _add_baseline(table, front[0], len(labels.headings) + 3)
        table.show()
    _advise(sweep, best)


def _advise(sweep: Sweep, best: Outcome | None) -> None:
    """In the report's words."""
    numbers = sweep.numbers
    jobs = [
        FinishedJob(numbers[each.folder, each.trial], each.overrides, (), each.folder, each.result)
        for each in sweep.complete
        if each.result
    ]
    tradeoff = Tradeoff(sweep.name, jobs, sweep.gap, sweep.max_gap)
    if not (best and tradeoff.recommended):
        return say(f"No recommendation. {tradeoff.reason()}", "yellow")
    root = str(shown(sweep.root))
    place = [] if root == "outputs" else [f"output_dir={write_value(root)}"]
    say(f"* Recommended on validation data: {shown(best.folder)}", "bold")
    say(f"  {tradeoff.reason()}")
    for caution in tradeoff.cautions(tradeoff.recommended):
        say(f"  {caution}", "yellow")
    say(f"  {shlex.join(['fairsweep', *best.overrides, *place])}")
    model = tradeoff.recommended.result["model"]
    say(f"{_described(model)}. On the test people, with 95% intervals:")
    tested = ((label, model["test"][key]) for key, label in BRIEF.items())
    say("  " + ", ".join(f"{label} {_number(f['value'])} ({_interval(f)})" for label, f in tested))
    _name_worst_slice(model)
    say(f"Model: {shown(best.model())}")


def _name_worst_slice(model: ModelRecord, job: str = "") -> None:
    if model["worst_slice"]:
        say(job + name_worst(model["worst_slice"]), "yellow")
    elif model["slices"] and not job:
        say(NO_WORST)


def _show_verdict(sweep: Sweep) -> None:
    if not (verdict := sweep.verdict):
        if sweep.kind == "search" and sweep.recommended():
            say("No verdict: no plain model made useful decisions to compare with.", "yellow")
        return
    numbers = {sweep.relative(folder): n for (folder, _), n in reversed(sweep.numbers.items())}
    best, plain = numbers[verdict["recommended"]], numbers[verdict["plain"]]
    finding, *details = sentences(verdict)
    say(f"Verdict on job {best}{f' against job {plain}' * (best != plain)}: {finding}", "bold")
    for sentence in details:
        say(f"  {sentence}")


def _add_baseline(table: Columns, outcome: Outcome, indent: int) -> None:
    baseline = _approving_everyone(outcome)
    cells = ["Approve all", *[""] * (indent - 1), *(_number(baseline[key]) for key in BRIEF)]
    table.add_row(*cells, style="dim")


def _approving_everyone(outcome: Outcome) -> Metrics:
    """The test metrics of the model that looks perfectly fair and is of no use."""
    rows = [("split", "==", "test"), ("seed", "==", outcome.config["seeds"][0])]
    nodes = pd.read_parquet(outcome.folder / "predictions.parquet", filters=rows)
    nodes = nodes.assign(
        score=1.0, probability=1.0, decision=1, cf=0 * nodes["cf"], consistency=1.0
    )
    splits = [measure(split) for _, split in nodes.groupby("split_seed", dropna=False)]
    return {key: mean_and_std(split[key] for split in splits)["mean"] for key in splits[0]}


def _number(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.1f}"


def _interval(figure: Figure) -> str:
    return "" if figure["low"] is None else f"{figure['low']:.1f} to {figure['high']:.1f}"


def _spread(estimate: Spread) -> str:
    spread = "" if estimate["std"] is None else f" ± {estimate['std']:.1f}"
    return _number(estimate["mean"]) + spread
