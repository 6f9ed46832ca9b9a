"""Tables 5.2 to 5.17: our test metrics beside the published ones."""

from itertools import zip_longest

from fairsweep.files import Json
from fairsweep.tables.agreement import LEVEL, Estimate, p_value
from fairsweep.tables.experiment import Experiment
from fairsweep.tables.labels import collapsed, heading, setting, shown
from fairsweep.tables.sheet import Sheet

METRICS = ("auc", "delta_sp", "delta_eo", "cf")
MARK = "†"
LEGEND = (
    "Test metrics in percent, mean ± standard deviation over the runs. "
    f"{MARK} Differs from the thesis beyond seed noise (Welch's test, p < {LEVEL}, per cell)."
)


def results_sheet(experiment: Experiment, results: list[Json], notes: list[str]) -> Sheet:
    keys = experiment.settings
    published = {tuple(row[: len(keys)]): row[len(keys) :] for row in experiment.published}
    order = {values: position for position, values in enumerate(published)}
    jobs = [(tuple(setting(result, key) for key in keys), result) for result in results]
    rows, records = [], []
    for values, result in sorted(jobs, key=lambda job: order.get(job[0], len(order))):
        row = {heading(key): shown(value) for key, value in zip(keys, values, strict=True)}
        job = {"dataset": result["dataset"]["name"], **dict(zip(keys, values, strict=True))}
        runs = len(result["runs"])
        for metric, cell in zip_longest(METRICS, published.get(values, [])):
            summary = result["summary"]["test"][metric]
            ours, theirs = Estimate(summary["mean"], summary["std"]), Estimate.parse(cell)
            p = p_value(ours, runs, theirs)
            disagrees = None if p is None else p < LEVEL
            row[heading(metric)] = f"{ours} {MARK}" if disagrees else str(ours)
            row[f"Thesis {heading(metric)}"] = str(theirs)
            records.append(
                {**job, "metric": metric, "runs": runs, **summary}
                | {"published_mean": theirs.mean, "published_std": theirs.std}
                | {"p_value": p, "disagrees": disagrees}
            )
        rows.append(row | {"Collapsed": collapsed(result)})
    return Sheet(experiment.caption, rows, records, [LEGEND, *notes])
