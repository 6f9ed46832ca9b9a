"""Table 5.1: the size and homophily of each dataset, beside the published ones."""

from itertools import zip_longest

from fairsweep.data.cache import read_dataset
from fairsweep.data.download import UnavailableError
from fairsweep.files import Json
from fairsweep.pipeline.job import Job
from fairsweep.tables.experiment import Experiment
from fairsweep.tables.results import MARK
from fairsweep.tables.sheet import BLANK, Sheet
from fairsweep.tables.source import Source, dataset_of

FORMATS = {"nodes": ",", "edges": ",", "attributes": ",", "homophily": ".2f"}
LEGEND = (
    f"Homophily is the percentage of stored entries within a group. {MARK} Differs from the thesis."
)


def datasets_sheet(experiment: Experiment, source: Source) -> Sheet:
    published = {name: values for name, *values in experiment.published}
    rows, records, missing = [], [], []
    for grid in experiment.grids:
        name = dataset_of(grid)
        record: Json = {"dataset": name, **dict.fromkeys(("sensitive", "label", *FORMATS))}
        try:
            record |= _describe(source.job(grid))
        except UnavailableError as error:
            missing.append(error)
        row = {key.title(): record[key] or BLANK for key in ("dataset", "sensitive", "label")}
        for (key, form), value in zip_longest(FORMATS.items(), published.get(name, [])):
            ours, theirs = (BLANK if v is None else format(v, form) for v in (record[key], value))
            differs = ours != theirs and BLANK not in (ours, theirs)
            row |= {key.title(): f"{ours} {MARK}" if differs else ours, f"Thesis {key}": theirs}
            record[f"published_{key}"] = value
        rows.append(row)
        records.append(record)
    if len(missing) == len(rows):
        raise missing[0]
    notes = [LEGEND, *source.notes(experiment), *dict.fromkeys(map(str, missing))]
    return Sheet(experiment.caption, rows, records, notes)


def _describe(job: Job) -> Json:
    dataset, config = read_dataset(job.datasets()[0]), job.config["dataset"]
    return {
        "dataset": config["name"],
        "sensitive": config.get("sensitive") and str(config["sensitive"]),
        "label": config.get("label"),
        "nodes": dataset.adjacency.nodes,
        "edges": len(dataset.adjacency.sources) // 2,
        "attributes": len(dataset.feature_names),
        "homophily": 100 * dataset.homophily,
    }
