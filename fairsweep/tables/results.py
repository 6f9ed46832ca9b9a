"""Tables 5.2 to 5.17: our test metrics beside the published ones."""

from itertools import zip_longest
from statistics import fmean

from fairsweep.files import Json
from fairsweep.results.records import Result
from fairsweep.tables.agreement import LEVEL, SMALLEST, Estimate, p_value
from fairsweep.tables.experiment import Experiment
from fairsweep.tables.labels import collapsed, heading, setting, shown
from fairsweep.tables.sheet import Sheet

METRICS = ("auc", "delta_sp", "delta_eo", "cf")
MARK = "†"
UNTESTED = "?"
LEGEND = (
    "Test metrics in percent, mean ± standard deviation over the runs. "
    f"{MARK} Differs from the thesis by at least {SMALLEST} points and beyond seed noise (Welch's "
    f"test, p < {LEVEL}, per cell). {UNTESTED} Untested, for want of a spread. With few seeds the "
    "test is weak, so an unmarked cell need not agree."
)


def results_sheet(experiment: Experiment, results: list[Result], notes: list[str]) -> Sheet:
    keys = experiment.settings
    published = {tuple(row[: len(keys)]): row[len(keys) :] for row in experiment.published}
    order = {values: position for position, values in enumerate(published)}
    jobs = [(tuple(setting(result["config"], key) for key in keys), result) for result in results]
    rows, records = [], []
    for values, result in sorted(jobs, key=lambda job: order.get(job[0], len(order))):
        row = {heading(key): shown(value) for key, value in zip(keys, values, strict=True)}
        job = {"dataset": result["dataset"]["name"], **dict(zip(keys, values, strict=True))}
        runs = len(result["runs"])
        for metric, cell in zip_longest(METRICS, published.get(values, [])):
            summary = result["summary"]["test"][metric]
            ours, theirs = Estimate(summary["mean"], summary["std"]), Estimate.parse(cell)
            p = p_value(ours, runs, theirs)
            difference, disagrees, mark = None, None, ""
            if ours.mean is not None and theirs.mean is not None:
                difference = ours.mean - theirs.mean
                disagrees = None if p is None else p < LEVEL and abs(difference) >= SMALLEST
                mark = {True: MARK, False: "", None: UNTESTED}[disagrees]
            row[heading(metric)] = f"{ours} {mark}".rstrip()
            row[f"Thesis {heading(metric)}"] = str(theirs)
            records.append(
                {**job, "metric": metric, "runs": runs, **summary}
                | {"published_mean": theirs.mean, "published_std": theirs.std}
                | {"difference": difference, "p_value": p, "disagrees": disagrees}
            )
        rows.append(row | {"Collapsed": collapsed(result)})
    return Sheet(experiment.caption, rows, records, [*_shifts(records), LEGEND, *notes])


def _shifts(records: list[Json]) -> list[str]:
    """A shift that all rows share can be plain although no single cell is marked."""
    parts = []
    for metric in METRICS:
        column = [record["difference"] for record in records if record["metric"] == metric]
        if found := [difference for difference in column if difference is not None]:
            higher = f"higher in {sum(difference > 0 for difference in found)} of {len(found)}"
            parts.append(f"{heading(metric)} {fmean(found):+z.2f} ({higher})")
    return [f"Ours minus the thesis, mean over rows: {', '.join(parts)}."] if parts else []
