"""Every method on one dataset, each against the same baselines."""

import shlex
from dataclasses import dataclass
from statistics import fmean
from typing import Final

from fairsweep.config.arguments import parse
from fairsweep.config.compose import JOB_KEYS, Composed
from fairsweep.errors import UserError
from fairsweep.files import Json
from fairsweep.planning.plan import plan
from fairsweep.results.outcome import Outcome
from fairsweep.results.recommendation import flaw
from fairsweep.results.records import Result
from fairsweep.results.settings import NEEDS_GROUP, needs_group
from fairsweep.sweep.run import run
from fairsweep.tables.comparison import comparison_sheet
from fairsweep.tables.experiment import Experiment, chosen
from fairsweep.tables.labels import collapsed, heading
from fairsweep.tables.sheet import BLANK, Sheet, remove_files
from fairsweep.tables.source import Source, dataset_of

ENDS: Final = ("mean", "low", "high")
LEGEND = (
    "Test metrics in percent: the mean over seeds, and its 95% interval. The order of the rows is "
    "fixed, and is no ranking. A comparison names the metrics that differ from the baseline's, "
    "paired and corrected for its whole column; unclear means that none could be shown to. The "
    "small gaps of a collapsed or near-chance row do not show fairness. Seconds are the training "
    "time of one seed."
)


@dataclass
class Entry:
    method: str
    command: str
    refusal: str | None = None
    outcome: Outcome | None = None

    @property
    def result(self) -> Result | None:
        return self.outcome.result if self.outcome else None

    @property
    def problem(self) -> str | None:
        return self.outcome.error if self.outcome else self.refusal

    @property
    def status(self) -> str:
        if not self.result:
            return "refused" if self.refusal else "failed"
        if any(run["collapsed"] for run in self.result["runs"]):  # its row averages the seeds
            return f"collapsed in {collapsed(self.result)}"
        return flaw(self.result, "sp_eo") or ""


def write(experiment: Experiment, source: Source) -> list[str]:
    """Return the errors of failed jobs, each of which has a row that says so."""
    entries = _run(experiment, source)
    differences = _differences(experiment, entries)
    notes = [f"{e.method} {e.status}: {e.problem}" for e in entries if e.problem]
    notes += [NEEDS_GROUP] * any(e.result and needs_group(e.result["config"]) for e in entries)
    notes += [*_by_lot(experiment, entries), *source.notes(experiment)]
    verdicts: list[Json] = []
    remove_files(source.folder, experiment.name)
    if differences:
        differences.write(source.folder, f"{experiment.name}-differences")
        verdicts = differences.records
    records = [_record(experiment, entry, verdicts, source) for entry in entries]
    rows = [_row(experiment, record) for record in records]
    sheet = Sheet(experiment.caption, rows, records, [LEGEND, *notes])
    sheet.write(source.folder, experiment.name)
    return [f"{entry.method}: {entry.problem}" for entry in entries if entry.status == "failed"]


def _run(experiment: Experiment, source: Source) -> list[Entry]:
    typed = parse(source.words)
    for key in typed.keys() & parse(shlex.split(" ".join(experiment.grids))).keys() - {"dataset"}:
        raise UserError(f"{typed[key].input_line}: each row of the leaderboard sets {key} itself")
    (planned,) = plan([*chosen(experiment.name, experiment.grids), *source.words])
    entries = []
    runnable: dict[str, Entry] = {}
    for method, grid, job in zip(experiment.arms, experiment.grids, planned.composed, strict=True):
        entries.append(entry := Entry(method, _command(grid, job, source.words)))
        try:
            planned.builder.build(job)
        except UserError as error:
            if not runnable:  # the plain GCN refuses no data, so the fault is in the data
                raise
            entry.refusal = str(error)
        else:
            runnable[grid] = entry
    (sweep,) = run([*chosen(experiment.name, list(runnable)), *source.words])
    for entry, outcome in zip(runnable.values(), sweep.outcomes, strict=True):
        entry.outcome = outcome
    return entries


def _by_lot(experiment: Experiment, entries: list[Entry]) -> list[str]:
    """The same for every row, since it follows from the test people alone."""
    tested = [entry.result["summary"]["test"] for entry in entries if entry.result]
    if "ndcg" not in experiment.metrics or not tested or tested[0]["ndcg_random"]["mean"] is None:
        return []
    ndcg = tested[0]["ndcg_random"]["mean"]
    return [f"A random model has an individual bias of 100, and an NDCG of {ndcg:.1f}."]


def _command(grid: str, job: Composed, words: list[str]) -> str:
    """With those of the user's overrides that shape this job, and so without any folder."""
    seeds = f"seeds={','.join(map(str, job.config['seeds']))}"
    overrides = parse([*shlex.split(grid), *words, seeds])
    shaping = [key for key in overrides if key.startswith(JOB_KEYS) and key in {*job.used, "seeds"}]
    return shlex.join(["fairsweep", *(str(overrides[key].input_line) for key in shaping)])


def _differences(experiment: Experiment, entries: list[Entry]) -> Sheet | None:
    """The comparisons with one baseline are one family, as under the report's `--baseline`."""
    folders = {e.method: e.outcome.folder for e in entries if e.outcome and e.result}
    pairs = [
        (method, baseline)
        for baseline in experiment.baselines
        for method in folders
        if baseline in folders and method != baseline
    ]
    notes = ["The comparisons with each baseline are corrected on their own."]
    return comparison_sheet(experiment, folders, pairs, len(folders) - 1, notes) if pairs else None


def _record(experiment: Experiment, entry: Entry, verdicts: list[Json], source: Source) -> Json:
    result = entry.result
    record: Json = {"dataset": dataset_of(experiment.grids[0]), "method": entry.method}
    record |= {"status": entry.status, "reason": entry.problem}
    for metric in experiment.metrics:
        record |= {f"{metric}_{e}": result and result["summary"]["test"][metric][e] for e in ENDS}
    judged = {(v["baseline"], v["metric"]): v for v in verdicts if v["method"] == entry.method}
    for baseline in experiment.baselines:
        for metric in experiment.metrics:
            found = judged.get((baseline, metric))
            tested = found and found["low"] is not None  # one seed gives no interval
            record[f"{metric}_against_{baseline}"] = found["verdict"] if found and tested else None
    seconds = result and fmean(run["train_seconds"] for run in result["runs"])
    return record | {"train_seconds": seconds, "command": entry.command, "changed": source.changed}


def _row(experiment: Experiment, record: Json) -> dict[str, str]:
    row = {"Method": record["method"], "Status": record["status"]}
    for metric in experiment.metrics:
        mean, low, high = (record[f"{metric}_{end}"] for end in ENDS)
        row[heading(metric)] = BLANK if mean is None else f"{mean:.1f} ({low:.1f}–{high:.1f})"
    for baseline in experiment.baselines:
        verdicts = {heading(m): record[f"{m}_against_{baseline}"] for m in experiment.metrics}
        row[f"Against {baseline}"] = in_words(verdicts)
    seconds = record["train_seconds"]
    row["Seconds"] = BLANK if seconds is None else f"{seconds:.1f}"
    return row | {"Command": record["command"]}


def in_words(verdicts: dict[str, str | None]) -> str:
    """Such as "better: ΔSP, ΔEO; worse: AUC"."""
    if not any(verdicts.values()):
        return BLANK
    sides = {s: [name for name in verdicts if verdicts[name] == s] for s in ("better", "worse")}
    return "; ".join(f"{s}: {', '.join(names)}" for s, names in sides.items() if names) or "unclear"
