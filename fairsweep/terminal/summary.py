"""What a job, a grid or a search prints as it ends."""

from collections import defaultdict

from fairsweep.evaluation.metrics import METRICS
from fairsweep.evaluation.objectives import GAPS, Gap
from fairsweep.evaluation.summary import Spread
from fairsweep.reports.advice import Advice, about, advise
from fairsweep.reports.commands import Commands
from fairsweep.reports.evidence import NO_WORST, name_worst
from fairsweep.reports.guarded import GAP_METRICS
from fairsweep.reports.jobs import FinishedJob
from fairsweep.reports.terminal import lines
from fairsweep.reports.tradeoffs import Tradeoff
from fairsweep.results.labels import Labels
from fairsweep.results.protocols import protocol_note
from fairsweep.results.recommendation import Flaw, flaw, objectives
from fairsweep.results.records import Result
from fairsweep.results.sweep import Sweep
from fairsweep.results.told import leading
from fairsweep.results.wording import FLAWS
from fairsweep.terminal.columns import Columns
from fairsweep.terminal.progress import role, say, shown

CONTEXT = ("positive_rate", "delta_sp_by_chance")  # they show whether a small gap is worth having
MAX_ROWS = 60


def show(sweep: Sweep, labels: Labels) -> None:
    commands = Commands(shown(sweep.root), shown(sweep.folder or sweep.root))
    numbers = sweep.numbers
    jobs = [
        FinishedJob(numbers[each.folder, each.trial], each.overrides, (), each.folder, each.result)
        for each in sweep.complete
        if each.result
    ]
    if sweep.kind == "job":
        for job in jobs:
            _show_job(job, commands, sweep.gap)
    elif sweep.kind == "grid":
        _show_grid(sweep, labels)
    else:
        _show_front(sweep, labels)
    datasets = {result["dataset"]["fingerprint"] for result in sweep.results}
    if sweep.kind == "grid" and len(datasets) > 1:
        say("\nThese jobs ran on different data. The report says which model to take on each.")
    elif jobs and sweep.kind != "job":
        verdicts = [sweep.verdict] if sweep.verdict else []
        _tell(advise(Tradeoff(sweep.name, jobs, sweep.gap, sweep.max_gap, verdicts), commands))
    for protocol in dict.fromkeys(result["protocol"] for result in sweep.results):
        say(protocol_note(protocol))
    if sweep.failed:
        say(f"\n{len(sweep.failed)} of {len(sweep.distinct)} jobs failed:", "red")
    for outcome in sweep.failed:
        say(f"  {labels.line(outcome)}: {outcome.error}", "red")
        say(f"    details in {shown(outcome.folder / 'failure.json')}")


def _brief(sweep: Sweep) -> dict[str, str]:
    """The labels of the metrics that all its jobs have. The gaps come last."""
    names = leading(sweep.results, [sweep.gap], CONTEXT)
    shared = [n for n in names if all(n in result["model"]["test"] for result in sweep.results)]
    return {n: METRICS[n].label for n in sorted(shared, key=lambda n: n in GAP_METRICS)}


def _tell(advice: Advice) -> None:
    for text, style in lines(advice):
        say(text, style)


def _show_job(job: FinishedJob, commands: Commands, gap: Gap) -> None:
    say()
    _tell(about(job, commands, gap))
    model, runs = job.result["model"], job.result["runs"]
    if model["slices"] and not model["worst_slice"]:
        say(NO_WORST)
    if (collapsed := sum(run["collapsed"] for run in runs)) and not model["collapsed"]:
        say(f"{collapsed} of {len(runs)} seeds collapsed on their own.", "yellow")
    say(f"For every metric, and for each seed: {commands.report()}")
    say(f"Results: {shown(job.folder)}")


def _show_grid(sweep: Sweep, labels: Labels) -> None:
    by_data = defaultdict(list)
    for outcome in sweep.complete[:MAX_ROWS]:
        assert outcome.result
        by_data[outcome.result["dataset"]["fingerprint"]].append(outcome)
    if not by_data:
        return
    say("\nTest results in percent, mean ± standard deviation over seeds:", "bold")
    brief = _brief(sweep)
    table = Columns("Job", *labels.headings, *brief.values(), "")
    numbers = {outcome.folder: str(place) for place, outcome in enumerate(sweep.distinct)}
    marks = []
    for outcome in (outcome for outcomes in by_data.values() for outcome in outcomes):
        assert outcome.result
        marks.append(mark := _flaws(outcome.result, sweep))
        means = outcome.result["summary"]["test"]
        hidden = GAP_METRICS if "collapsed" in mark else set()
        cells = ("-" if key in hidden else _spread(means[key]) for key in brief)
        table.add_row(numbers[outcome.folder], *labels.cells(outcome), *cells, ", ".join(mark))
    table.show()
    for kind in dict.fromkeys(kind for mark in marks for kind in mark):
        say(FLAWS[kind], "yellow")
    for outcome in sweep.complete[:MAX_ROWS]:
        assert outcome.result
        if worst := outcome.result["model"]["worst_slice"]:
            say(f"Job {numbers[outcome.folder]}. {name_worst(worst)}", "yellow")
    if len(sweep.complete) > MAX_ROWS:
        say(f"The report has all {len(sweep.complete)} jobs.")


def _flaws(result: Result, sweep: Sweep) -> list[Flaw]:
    """One collapsed seed is enough to lower the mean of the gaps."""
    found: list[Flaw | None] = [flaw(result, sweep.gap)]
    found.append("collapsed" if any(run["collapsed"] for run in result["runs"]) else None)
    return [kind for kind in dict.fromkeys(found) if kind]


def _show_front(sweep: Sweep, labels: Labels) -> None:
    front, best, gap = sweep.front(), sweep.recommended(), GAPS[sweep.gap].label
    if not front:
        return
    say(f"\nPareto front of validation AUC and {gap}, with each model's test figures:", "bold")
    brief = _brief(sweep) | {name: METRICS[name].label for name in GAPS[sweep.gap].parts}
    table = Columns("Job", *labels.headings, "Val AUC", "Val gap", *brief.values())
    for outcome in [*front, best] if best and best not in front else front:
        assert outcome.result
        number = sweep.numbers[outcome.folder, outcome.trial]
        table.add_row(
            " ".join(filter(None, [str(number), role(sweep, outcome), "*" * (outcome is best)])),
            *labels.cells(outcome),
            *map(_number, objectives(outcome.result, sweep.gap)),
            *(_number(outcome.result["model"]["test"][key]["value"]) for key in brief),
            style="bold" if outcome is best else None,
        )
    table.show()


def _number(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.1f}"


def _spread(estimate: Spread) -> str:
    spread = "" if estimate["std"] is None else f" ± {estimate['std']:.1f}"
    return _number(estimate["mean"]) + spread
