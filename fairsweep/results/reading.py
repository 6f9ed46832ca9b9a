"""Read stored records, checked against their shapes, with what an older one lacks filled in."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter, ValidationError

from fairsweep.errors import Damaged, UserError
from fairsweep.evaluation.metrics import metrics_of
from fairsweep.evaluation.summary import MEASURED, Figure, Statistics
from fairsweep.results.disclosure import disclosable_table
from fairsweep.results.outcome import model_name
from fairsweep.results.records import Audit, ModelRecord, Result, StoredResult

Record = TypeVar("Record")

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def read_record(path: Path, shape: type[Record]) -> Record:
    try:
        return _adapter(shape).validate_json(path.read_bytes())
    except ValidationError as error:
        if any(
            each["loc"] == ("format",) and type(each["input"]) is int for each in error.errors()
        ):
            raise UserError(
                f"{path} is not in a format that this version of fairsweep reads."
            ) from None
        raise Damaged(path) from None


def read_result(folder: Path) -> Result:
    """A metric that came after the job had run is undefined."""
    stored = read_record(folder / "result.json", StoredResult)
    result = cast(Result, {**stored, "model": stored.get("model") or _first_seed(stored, folder)})
    names = [metric.name for metric in metrics_of(result["config"]["task"]["name"])]
    undefined = Statistics(mean=None, std=None, low=None, high=None)
    for split in MEASURED:
        result["summary"][split] = dict.fromkeys(names, undefined) | result["summary"][split]
        result["model"][split] = dict.fromkeys(names, _bare(None)) | result["model"][split]
        for run in result["runs"]:
            run[split] = dict.fromkeys(names) | run[split]
    return result


def _first_seed(result: StoredResult, folder: Path) -> ModelRecord:
    run = result["runs"][0]
    name = model_name(result["config"], run["seed"], run["split_seed"])
    return {
        "folder": f"jobs/{folder.name}/models/{name}",
        "seeds": [run["seed"]],
        "rate": None,
        "collapsed": run["collapsed"],
        "val": {metric: _bare(value) for metric, value in run["val"].items()},
        "test": {metric: _bare(value) for metric, value in run["test"].items()},
        "groups": run["groups"],
        "judged": {},
        "slices": {},
        "worst_slice": None,
        "columns": [],
    }


def _bare(value: float | None) -> Figure:
    return Figure(value=value, low=None, high=None)


def read_audit(path: Path) -> Audit:
    """One that holds small cells loses them, and its `basis`, so that a run makes it anew."""
    audit = read_record(path, Audit)
    if "copies" in audit:
        return audit
    try:
        sections = list(map(disclosable_table, audit["sections"]))
    except (AttributeError, LookupError, TypeError, ValueError):  # a row is not as its table's are
        raise Damaged(path) from None
    return {"format": audit["format"], "sections": sections}
