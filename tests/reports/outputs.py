"""Output folders in the documented formats, filled from simulated predictions."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from fairsweep.evaluation.groups import measure_groups
from fairsweep.evaluation.metrics import measure
from fairsweep.evaluation.summary import measure_with_intervals, summarise
from fairsweep.files import read_json, write_json
from fairsweep.reports.jobs import FinishedJob
from fairsweep.settings import PARTS
from tests.evaluation.simulation import World, collapsed, people, predictions

WORLD = World(nodes=1500, seeds=5, shift=-0.7, shared=0.95)
MODELS = {
    "accurate": replace(WORLD, signal=2.4, tilt=1.6, shift=-1.1),
    "fair": replace(WORLD, signal=1.6, tilt=0.0),
    "beaten": replace(WORLD, signal=1.0, tilt=1.2, shift=-0.3),
    "lenient": replace(WORLD, signal=2.4, tilt=1.6, shift=1.0),
    "collapsed": replace(WORLD, signal=2.4, shift=4.0),
    "guessing": replace(WORLD, signal=0.0, shift=0.0),
}


TRAINER = {"_target_": "Trainer", "epochs": 300, "patience": None, "selection": "val_loss"}
TRAINER |= {"utility": ["auc"], "gap_weight": 1.0, "max_gap": 5.0, "threads": 1, "device": "auto"}
TRAINER |= {"min_accuracy": 65.0, "min_auc": 69.0, "capture": True}


def config_of(splits=None, trainer=(), **sections):
    """A job's whole config. A part is `none` unless its section names it."""
    parts = {part: {"name": "none"} | sections.get(part, {}) for part in PARTS}
    parts["task"] = {"name": "binary"}
    return parts | {"trainer": TRAINER | dict(trainer), "seeds": [0], "splits": splits}


def job_of(number=0, overrides=(), **sections):
    """A finished job, of which only the settings matter."""
    return FinishedJob(number, overrides, (), None, {"config": config_of(**sections)})


@cache
def measured(model, group="g0"):
    """A model's predictions, runs and summary. All models are tested on the same people."""
    tables = {}
    for seed, part in enumerate(("val", "test")):
        crowd = people(WORLD, np.random.default_rng(seed))
        table = predictions(MODELS[model], np.random.default_rng(9), crowd)
        ids = f"person-{part}-" + table["node"].astype(str)
        groups = table["group"].cat.rename_categories({"g0": group})
        tables[part] = table.assign(split=part, node=ids, group=groups)
    runs = []
    for seed in range(WORLD.seeds):
        parts = {part: table[table["seed"] == seed] for part, table in tables.items()}
        run = {"seed": seed, "split_seed": 0, "epoch": 299, "epochs_run": 300, "train_seconds": 1.5}
        run |= {"collapsed": collapsed(parts["val"])}
        run |= {part: measure(nodes) for part, nodes in parts.items()}
        runs.append(run | {"groups": {part: measure_groups(n) for part, n in parts.items()}})
    table = pd.concat(tables.values(), ignore_index=True)
    return table, runs, summarise(runs, table)


@cache
def deployed(model, group="g0"):
    """The rows and the record of a job's model: neither the first seed nor the seeds' mean."""
    table, runs, _ = measured(model, group)
    rows = table[table["seed"] == 1].drop(columns=["seed", "split_seed"])
    record = {"seeds": list(range(WORLD.seeds)), "rate": None, "collapsed": runs[1]["collapsed"]}
    record |= {
        part: measure_with_intervals(rows[rows["split"] == part]) for part in ("val", "test")
    }
    rest = {"groups": runs[1]["groups"], "slices": {}, "worst_slice": None, "columns": []}
    return rows, record | rest | {"judged": {}}


def add_job(root, model, method="nifty", data="loans", fingerprint="f1", group="g0", **augmenter):
    """Write a job, and return its entry for sweep.json. The model "failed" writes a failure."""
    folder = root / "jobs" / f"job-{len(list(root.glob('jobs/*'))):04}"
    overrides = [f"fairness={method}", *(f"augmenter.{k}={v}" for k, v in augmenter.items())]
    config = config_of(dataset={"name": data}, fairness={"name": method}, augmenter=augmenter)
    dataset = {"name": data, "nodes": 3000, "edges": 9000, "fingerprint": fingerprint}
    record = {"format": 1, "overrides": overrides, "config": config, "dataset": dataset}
    record["versions"] = {"fairsweep": "0.1.0"}
    error = f"{method} ran out of memory" if model == "failed" else None
    if error:
        write_json(folder / "failure.json", record | {"error": error, "details": "a traceback"})
    else:
        table, runs, summary = measured(model, group)
        rows, described = deployed(model, group)
        record["model"] = {"folder": f"jobs/{folder.name}/model", **described}
        write_json(folder / "result.json", record | {"runs": runs, "summary": summary})
        write_json(folder / "model/model.json", {"encoding": {"outcomes": ["paid=no", "paid=yes"]}})
        rows.to_parquet(folder / "model-predictions.parquet")
        table.to_parquet(folder / "predictions.parquet")
        seed, epoch = np.divmod(np.arange(WORLD.seeds * 300), 300)
        losses = {"train_loss": 1 - epoch / 300, "val_loss": np.nan if method == "none" else 0.5}
        curves = pd.DataFrame({"seed": seed, "split_seed": 0, "epoch": epoch, **losses})
        curves.to_parquet(folder / "curves.parquet")
    entry = {"folder": f"jobs/{folder.name}", "trial": None, "error": error, "overrides": overrides}
    return entry | {"status": "failed" if error else "complete"}


def amend(root, entry, change):
    """Let `change` edit a finished job's result.json in place."""
    path = root / entry["folder"] / "result.json"
    result = read_json(path)
    change(result)
    write_json(path, result)
    return entry


def add_method(root, model, **sections):
    """A job whose config has these sections."""
    return amend(root, add_job(root, model), lambda result: result["config"].update(sections))


def add_sweep(root, jobs, name="tuning", gap="delta_sp", max_gap=None):
    folder = root / "sweeps" / f"sweep-{len(list(root.glob('sweeps/*')))}"
    about = {"format": 1, "name": name, "kind": "grid", "command": ["-m", f"search.name={name}"]}
    write_json(folder / "sweep.json", about | {"gap": gap, "max_gap": max_gap, "jobs": jobs})
    return folder


def add_mixed_sweep(root, **constraint):
    """Jobs 0 to 5: accurate (the baseline), fair, beaten, collapsed, guessing and failed."""
    jobs = [add_job(root, "accurate", method="none")]
    for number, model in enumerate(["fair", "beaten", "collapsed", "guessing", "failed"], 1):
        jobs.append(add_job(root, model, delta=number / 10, beta="inf" if number == 2 else 0.3))
    return add_sweep(root, jobs, **constraint)
