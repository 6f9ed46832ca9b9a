"""Write one job or sweep to MLflow. Sending the same record twice changes nothing."""

import itertools
import os
import re
import shlex
import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from urllib.parse import urlparse

import mlflow
import platformdirs
import pyarrow.parquet
import sqlalchemy
from mlflow import MlflowClient, MlflowException
from mlflow.entities import Metric, Param, Run, RunTag, ViewType
from mlflow.store.db.db_types import DATABASE_ENGINES

from fairsweep.config.arguments import write_value
from fairsweep.errors import UserError
from fairsweep.evaluation.summary import MEASURED
from fairsweep.files import atomic
from fairsweep.results.disclosure import without_details, without_small_cells
from fairsweep.results.reading import read_record, read_result
from fairsweep.results.records import FailureRecord, JobRecord, Result, RunResult
from fairsweep.results.settings import flat_settings
from fairsweep.tracking import own_runs
from fairsweep.tracking.own_runs import KEY_TAG, PEOPLE_TAG, STORE
from fairsweep.tracking.records import JobMessage, Message, SweepMessage, Tracking

UPLOADED_TAG = "fairsweep.uploaded"
CURVE_POINTS = 100
MAX_TEXT = 5000

Value = tuple[str, float | None, int]  # a metric's name, its value and its step


class Store:
    """What the user deleted stays deleted.

    A run's files go last, so a store that takes none still gets the rest.
    """

    def __init__(self, tracking: Tracking) -> None:
        self.tracking, self.root = tracking, tracking.workspace.root
        self._sweeps: dict[str, Run] = {}
        with tracking.workspace.lock("mlflow"):
            self.client = _client(tracking.uri) if tracking.uri else _local_client(self.root)
            self.experiments = list(self._experiments())

    def _experiments(self) -> Iterator[str]:
        """A deleted experiment keeps its name, so a numbered one succeeds it. The last is live."""
        first = self.tracking.experiment
        artifacts = None if self.tracking.uri else (self.root / "artifacts").as_uri()
        for name in itertools.chain([first], (f"{first}-{n}" for n in itertools.count(2))):
            found = self.client.get_experiment_by_name(name)
            yield found.experiment_id if found else self.client.create_experiment(name, artifacts)
            if not found or found.lifecycle_stage != "deleted":
                return

    def check(self) -> None:
        """Raises if the store itself is out of reach."""
        self.client.get_experiment(self.experiments[-1])

    def send(self, record: Message) -> None:
        folder = self.root / record["folder"]
        with self.tracking.workspace.lock("mlflow"):
            if record["kind"] == "sweep":
                self._send_sweep(record, folder)
            else:
                self._send_job(record, folder)

    def _send_sweep(self, record: SweepMessage, folder: Path) -> None:
        run = self._sweep(record)
        if run.info.lifecycle_stage == "deleted":
            return
        if record["status"] == "RUNNING":
            self.client.update_run(run.info.run_id, "RUNNING")
        else:
            self.client.set_terminated(run.info.run_id, record["status"])
        for name in ["report.html"] + ["recommendation.json"] * bool(self.tracking.uri):
            if record["status"] in ("FINISHED", "FAILED") and (folder / name).exists():
                self.client.log_artifact(run.info.run_id, str(folder / name))

    def _send_job(self, record: JobMessage, folder: Path) -> None:
        path = folder / ("result.json" if record["status"] == "FINISHED" else "failure.json")
        if not path.exists():
            return
        ended = int(1000 * path.stat().st_mtime)
        content: JobRecord
        disclosable: JobRecord
        if record["status"] == "FINISHED":
            content = result = read_result(folder)
            disclosable, reason = without_small_cells(result), ""
            seconds = sum(run["train_seconds"] for run in result["runs"])
            values: Iterable[Value] = itertools.chain(_metrics(result), _curves(folder, result))
        else:
            content = failure = read_record(path, FailureRecord)
            disclosable, reason, seconds, values = without_details(failure), failure["error"], 0, ()
        sweep = self._sweep(record["sweep"]).info if record["sweep"] else None
        parent = {}
        if sweep and sweep.lifecycle_stage != "deleted":
            parent["mlflow.parentRunId"] = sweep.run_id
        run = self._run(record, parent, ended - int(1000 * seconds))
        run_id = run.info.run_id
        if run.info.lifecycle_stage == "deleted":
            return
        if run.info.status != record["status"]:
            metrics = [
                Metric(_name(name), value, ended, step)
                for name, value, step in values
                if value is not None
            ]
            metrics += [Metric(k, v, ended, 0) for k, v in record["objectives"].items()]
            params = [Param(_name(k), v[:MAX_TEXT]) for k, v in _params(content).items()]
            error = RunTag("error", reason[:MAX_TEXT])
            self.client.log_batch(run_id, metrics, params, [error] if error.value else [])
            if "error" in run.data.tags and not error.value:
                self.client.delete_tag(run_id, "error")
            self.client.set_terminated(run_id, record["status"], ended)
        # Locally, a copy would only double what scripts find.
        if self.tracking.uri and run.data.tags.get(UPLOADED_TAG) != path.name:
            copy = content if record["send_people"] else disclosable
            self.client.log_dict(run_id, dict(copy), path.name)
            self.client.set_tag(run_id, UPLOADED_TAG, path.name)
        predictions = folder / "predictions.parquet"
        if record["send_people"] and predictions.exists() and PEOPLE_TAG not in run.data.tags:
            self.client.log_artifact(run_id, str(predictions))
            self.client.log_artifacts(run_id, str(folder / "models"), "models")
            self.client.set_tag(run_id, PEOPLE_TAG, "sent")

    def _sweep(self, record: SweepMessage) -> Run:
        if record["key"] not in self._sweeps:
            self._sweeps[record["key"]] = self._run(record, {})
        return self._sweeps[record["key"]]

    def _run(self, record: Message, tags: dict[str, str], started: int | None = None) -> Run:
        query = f"tags.`{KEY_TAG}` = '{record['key']}'"  # keys are hexadecimal
        found = self.client.search_runs(self.experiments, query, ViewType.ALL)
        if found:
            return min(found, key=lambda run: run.info.lifecycle_stage == "deleted")
        tags = tags | {key: str(value)[:MAX_TEXT] for key, value in record["tags"].items()}
        tags |= {KEY_TAG: record["key"], "folder": record["folder"]}
        run = self.client.create_run(self.experiments[-1], started, tags, record["name"][:200])
        if not self.tracking.uri:
            own_runs.place(self.root, run.info.run_id)
        return run


@cache
def connect(tracking: Tracking) -> Store:
    if not tracking.relative:
        os.chdir(tracking.workspace.root)  # MLflow puts its default folders beside the caller
    return Store(tracking)


def _client(uri: str, shown: str | None = None) -> MlflowClient:
    scheme = urlparse(uri).scheme.partition("+")[0]
    if scheme in DATABASE_ENGINES:
        _require_schema(uri, shown or uri)
    try:
        return MlflowClient(uri)
    except MlflowException:
        if scheme not in ("", "file"):
            raise
        raise UserError(
            f"MLflow no longer keeps runs in a plain folder, such as {uri}. Run the same command"
            " with tracking.uri=sqlite:///FILE.db or a server's address; nothing trains twice."
        ) from None


def _require_schema(uri: str, shown: str) -> None:
    """MLflow would migrate an older store on opening it, after which its own version could not."""
    from mlflow.store.db import utils

    url = sqlalchemy.make_url(uri)
    if url.get_backend_name() == "sqlite" and not Path(url.database or "").is_file():
        return
    engine = utils.create_sqlalchemy_engine(uri)
    try:
        if sqlalchemy.inspect(engine).has_table("experiments"):
            utils._verify_schema(engine)
    except MlflowException:
        raise UserError(
            f"{shown} is from another version of MLflow than {mlflow.__version__}, and was left as"
            " it is. Give tracking.uri another store, or, if it is older, back it up and run:"
            f" mlflow db upgrade {shlex.quote(shown)}"
        ) from None
    finally:
        engine.dispose()


def _local_client(root: Path) -> MlflowClient:
    """Its address is relative to the working folder, since no address can hold every path."""
    path = root / STORE
    if not path.exists() or not path.stat().st_size:
        with atomic(path) as scratch:  # a half-made schema could not be opened again
            _create_store(scratch)
        with own_runs.opened(root) as store:
            location = (root / "artifacts").as_uri()
            store.execute("UPDATE experiments SET artifact_location = ?", [location])
    own_runs.follow_move(root)
    return _client(f"sqlite:///{STORE}", f"sqlite:///{path}")


def _create_store(path: Path) -> None:
    """MLflow's migrations take seconds, so the user's cache keeps an empty store to copy."""
    empty = platformdirs.user_cache_path("fairsweep") / f"empty-mlflow-{mlflow.__version__}.db"
    with suppress(FileNotFoundError, NotADirectoryError, PermissionError, sqlite3.DatabaseError):
        shutil.copyfile(empty, path)
        with closing(sqlite3.connect(path)) as store:
            store.execute("SELECT * FROM experiments")  # raises if the copy is cut short
        return
    path.unlink(missing_ok=True)

    def skip_waits(connection: sqlite3.Connection, record: object) -> None:
        connection.execute("PRAGMA synchronous = OFF")  # for the disk, at each of 1,700 steps

    sqlalchemy.event.listen(sqlalchemy.Engine, "connect", skip_waits)
    MlflowClient(f"sqlite:///{path.name}").search_experiments(max_results=1)
    sqlalchemy.event.remove(sqlalchemy.Engine, "connect", skip_waits)
    with closing(sqlite3.connect(path, isolation_level=None)) as store:
        store.execute("UPDATE experiments SET artifact_location = ''")  # it names this folder
        store.execute("VACUUM")
    with suppress(OSError), atomic(empty) as scratch:
        shutil.copyfile(path, scratch)


def _params(content: JobRecord) -> dict[str, str]:
    params = flat_settings(content["config"])
    params["dataset.fingerprint"] = content["dataset"]["fingerprint"]
    params["protocol"] = content["protocol"]
    if content.get("selected_on_test"):
        params["selected_on_test"] = True
    return {key: v if isinstance(v, str) else write_value(v) for key, v in params.items()}


def _metrics(result: Result) -> Iterator[Value]:
    """Means under `val/` and `test/`, and each seed's values under `seed_0/` and so on."""
    for split in MEASURED:
        for name, estimate in result["summary"][split].items():
            yield f"{split}/{name}", estimate["mean"], 0
            yield f"std/{split}/{name}", estimate["std"], 0
    yield "collapsed_seeds", sum(run["collapsed"] for run in result["runs"]), 0
    for run in result["runs"]:
        prefix = _prefix(run, result)
        yield f"{prefix}/epoch", run["epoch"], 0
        yield f"{prefix}/train_seconds", run["train_seconds"], 0
        for split in MEASURED:
            yield from ((f"{prefix}/{split}/{k}", value, 0) for k, value in run[split].items())


def _curves(folder: Path, result: Result) -> Iterator[Value]:
    curves, start = pyarrow.parquet.ParquetFile(folder / "curves.parquet").read(), 0
    for run in (run for run in result["runs"] if run["epochs_run"]):  # a learner may have none
        count = run["epochs_run"]
        epochs = {*range(0, count, -(-count // CURVE_POINTS)), run["epoch"], count - 1}
        for name in ("train_loss", "val_loss"):
            losses = curves[name][start : start + count].to_pylist()
            yield from ((f"{_prefix(run, result)}/{name}", losses[e], e) for e in sorted(epochs))
        start += count


def _prefix(run: RunResult, result: Result) -> str:
    split = f"_split_{run['split_seed']}" if result["config"]["splits"] else ""
    return f"seed_{run['seed']}{split}"


def _name(text: str) -> str:
    return re.sub(r"[^\w./ -]", "_", text)[:250]
