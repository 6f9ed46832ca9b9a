"""Write one job or sweep to MLflow. Sending the same record twice changes nothing."""

import os
import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

import mlflow
import platformdirs
import pyarrow.parquet
import sqlalchemy
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run, RunTag

from fairsweep.files import Json, atomic, read_json
from fairsweep.sweep.arguments import spell
from fairsweep.sweep.compose import PARTS, flatten
from fairsweep.sweep.outbox import Tracking

KEY_TAG = "fairsweep.key"
CURVE_POINTS = 100
MAX_TEXT = 5000


class Store:
    """A record has a `key`, a `name`, a `status`, a `folder` and `tags`, and may have a `sweep`."""

    def __init__(self, tracking: Tracking) -> None:
        self.tracking, self.root = tracking, tracking.workspace.root
        self._sweeps: dict[str, str] = {}
        artifacts = None if tracking.uri else (self.root / "artifacts").as_uri()
        with tracking.workspace.lock("mlflow"):
            self.client = MlflowClient(tracking.uri or _local_store(self.root))
            found = self.client.get_experiment_by_name(tracking.experiment)
            if found and found.lifecycle_stage == "deleted":
                self.client.restore_experiment(found.experiment_id)
            self.experiment = (
                found.experiment_id
                if found
                else self.client.create_experiment(tracking.experiment, artifacts)
            )

    def send(self, record: Json) -> None:
        folder = self.root / record["folder"]
        with self.tracking.workspace.lock("mlflow"):
            if record["kind"] == "sweep":
                self._send_sweep(record, folder)
            else:
                self._send_job(record, folder)

    def _send_sweep(self, record: Json, folder: Path) -> None:
        run_id = self._sweep_id(record)
        for name in ["report.html"] + ["recommendation.json"] * bool(self.tracking.uri):
            if record["status"] in ("FINISHED", "FAILED") and (folder / name).exists():
                self.client.log_artifact(run_id, str(folder / name))
        if record["status"] == "RUNNING":
            self.client.update_run(run_id, "RUNNING")
        else:
            self.client.set_terminated(run_id, record["status"])

    def _send_job(self, record: Json, folder: Path) -> None:
        path = folder / ("result.json" if record["status"] == "FINISHED" else "failure.json")
        if not path.exists():
            return
        content, ended = read_json(path), int(1000 * path.stat().st_mtime)
        seconds = sum(run["train_seconds"] for run in content.get("runs", []))
        parent = {"mlflow.parentRunId": self._sweep_id(record["sweep"])} if record["sweep"] else {}
        run = self._run(record, parent, ended - int(1000 * seconds))
        run_id = run.info.run_id
        if run.info.status != record["status"]:
            metrics = [
                Metric(_name(name), value, ended, step)
                for name, value, step in (*_metrics(content), *_curves(folder, content))
                if value is not None
            ]
            metrics += [Metric(k, v, ended, 0) for k, v in record["objectives"].items()]
            params = [Param(_name(k), v[:MAX_TEXT]) for k, v in _params(content).items()]
            error = RunTag("error", content.get("error", "")[:MAX_TEXT])
            self.client.log_batch(run_id, metrics, params, [error] if error.value else [])
            if "error" in run.data.tags and not error.value:
                self.client.delete_tag(run_id, "error")
            if self.tracking.uri:  # locally, a copy would only double what scripts find
                self.client.log_artifact(run_id, str(path))
        if record["send_people"] and "runs" in content and "people" not in run.data.tags:
            self.client.log_artifact(run_id, str(folder / "predictions.parquet"))
            self.client.log_artifacts(run_id, str(folder / "models"), "models")
            self.client.set_tag(run_id, "people", "sent")
        if run.info.status != record["status"]:
            self.client.set_terminated(run_id, record["status"], ended)

    def _sweep_id(self, record: Json) -> str:
        if record["key"] not in self._sweeps:
            self._sweeps[record["key"]] = self._run(record, {}).info.run_id
        return self._sweeps[record["key"]]

    def _run(self, record: Json, tags: dict[str, str], started: int | None = None) -> Run:
        query = f"tags.`{KEY_TAG}` = '{record['key']}'"  # keys are hexadecimal
        for run in self.client.search_runs([self.experiment], query, max_results=1):
            return run
        tags = tags | {key: str(value)[:MAX_TEXT] for key, value in record["tags"].items()}
        tags |= {KEY_TAG: record["key"], "folder": record["folder"]}
        return self.client.create_run(self.experiment, started, tags, record["name"][:200])


@cache
def connect(tracking: Tracking) -> Store:
    os.chdir(tracking.workspace.root)  # MLflow puts its default folders beside the caller
    return Store(tracking)


def _local_store(root: Path) -> str:
    """Its address is relative to the working folder, since no address can hold every path."""
    path = root / "mlflow.db"
    if not path.exists():  # a half-made schema could not be opened again
        with atomic(path) as scratch:
            _create_store(scratch)
    # MLflow keeps absolute locations, and would write to the old one after the folder has moved.
    artifacts = (root / "artifacts").as_uri()
    with closing(sqlite3.connect(path, timeout=120)) as store, store:
        store.execute("UPDATE experiments SET artifact_location = ?", [artifacts])
        store.execute(
            "UPDATE runs SET artifact_uri = ? || '/' || run_uuid || '/artifacts'", [artifacts]
        )
    return f"sqlite:///{path.name}"


def _create_store(path: Path) -> None:
    """MLflow's migrations take seconds, so the user's cache keeps an empty store to copy."""
    empty = platformdirs.user_cache_path("fairsweep") / f"empty-mlflow-{mlflow.__version__}.db"
    with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
        shutil.copyfile(empty, path)
        return

    def skip_waits(connection: sqlite3.Connection, record: object) -> None:
        connection.execute("PRAGMA synchronous = OFF")  # for the disk, at each of 1,700 steps

    sqlalchemy.event.listen(sqlalchemy.Engine, "connect", skip_waits)
    MlflowClient(f"sqlite:///{path.name}").search_experiments(max_results=1)
    sqlalchemy.event.remove(sqlalchemy.Engine, "connect", skip_waits)
    with closing(sqlite3.connect(path, isolation_level=None)) as store:
        store.execute("UPDATE experiments SET artifact_location = ''")  # it names this folder
        store.execute("VACUUM")
    with suppress(OSError), atomic(empty) as scratch, scratch.open("wb") as copy:
        copy.write(path.read_bytes())
        copy.flush()
        os.fsync(copy.fileno())  # a torn copy would spoil every later store


def _params(content: Json) -> dict[str, str]:
    config = content["config"]
    params = {part: config[part]["name"] for part in PARTS}
    params["dataset.fingerprint"] = content["dataset"]["fingerprint"]
    if content.get("selected_on_test"):
        params["selected_on_test"] = "true"
    for key, value in flatten(config):
        if not key.endswith((".name", "._target_")):
            params[key] = value if isinstance(value, str) else spell(value)
    return params


def _metrics(content: Json) -> Iterator[tuple[str, float | None, int]]:
    """Means under `val/` and `test/`, and each seed's values under `seed_0/` and so on."""
    for part, metrics in content.get("summary", {}).items():
        for name, estimate in metrics.items():
            yield f"{part}/{name}", estimate["mean"], 0
            yield f"std/{part}/{name}", estimate["std"], 0
    runs = content.get("runs", [])
    if runs:
        yield "collapsed_seeds", sum(run["collapsed"] for run in runs), 0
    for run in runs:
        prefix = _prefix(run, content)
        for name in ("epoch", "train_seconds"):
            yield f"{prefix}/{name}", run[name], 0
        for part in ("val", "test"):
            yield from ((f"{prefix}/{part}/{k}", value, 0) for k, value in run[part].items())


def _curves(folder: Path, content: Json) -> Iterator[tuple[str, float, int]]:
    if "runs" not in content:
        return
    curves, start = pyarrow.parquet.ParquetFile(folder / "curves.parquet").read(), 0
    for run in content["runs"]:
        count = run["epochs_run"]
        epochs = {*range(0, count, -(-count // CURVE_POINTS)), run["epoch"], count - 1}
        for name in ("train_loss", "val_loss"):
            losses = curves[name][start : start + count].to_pylist()
            yield from ((f"{_prefix(run, content)}/{name}", losses[e], e) for e in sorted(epochs))
        start += count


def _prefix(run: Json, content: Json) -> str:
    split = f"_split_{run['split_seed']}" if content["config"]["splits"] else ""
    return f"seed_{run['seed']}{split}"


def _name(text: str) -> str:
    return re.sub(r"[^\w./ -]", "_", text)[:250]
