"""Write one job or sweep to MLflow. Sending the same record twice changes nothing."""

import itertools
import json
import math
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import cast

from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, Run, RunTag, ViewType
from mlflow.utils import mlflow_tags

from fairsweep.files import Json
from fairsweep.results.disclosure import without_details, without_small_cells
from fairsweep.results.outcome import MODEL_PREDICTIONS
from fairsweep.results.reading import read_record, read_result
from fairsweep.results.records import FailureRecord, JobRecord, Result
from fairsweep.tracking import clients, content, own_runs
from fairsweep.tracking.content import Value, safe_name
from fairsweep.tracking.models import Models
from fairsweep.tracking.own_runs import KEY_TAG, PEOPLE_TAG
from fairsweep.tracking.records import JobMessage, Message, Standing, SweepMessage, Tracking, now

UPLOADED_TAG = "fairsweep.uploaded"
EXPERIMENT_TAGS = {"mlflow.experimentKind": "custom_model_development"}  # or it is about traces
MAX_TEXT = 5000


class Store:
    """What the user deleted stays deleted.

    A run's files go last, so a store that takes none still gets the rest.
    """

    def __init__(self, tracking: Tracking) -> None:
        self.tracking, self.root = tracking, tracking.workspace.root
        self._sweeps: dict[str, Run] = {}
        self._blank: set[tuple[str, str]] = set()  # a sweep's run, and a metric that it has as NaN
        with tracking.workspace.lock("mlflow"):
            uri = tracking.uri
            self.client = clients.client(uri) if uri else clients.local_client(self.root)
            self.experiments = list(self._experiments())
        self.models = Models(self.client, tracking)

    def _experiments(self) -> Iterator[str]:
        """A deleted experiment keeps its name, so a numbered one succeeds it. The last is live."""
        first = self.tracking.experiment
        artifacts = None if self.tracking.uri else (self.root / "artifacts").as_uri()
        for name in itertools.chain([first], (f"{first}-{n}" for n in itertools.count(2))):
            if found := self.client.get_experiment_by_name(name):
                yield found.experiment_id
            else:
                yield self.client.create_experiment(name, artifacts, EXPERIMENT_TAGS)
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
        run_id = run.info.run_id
        if run.info.lifecycle_stage == "deleted":
            return
        if record["status"] == "RUNNING":
            return self.client.update_run(run_id, "RUNNING")
        self._tag(run, record["tags"])
        self.client.set_terminated(run_id, record["status"], record["ended"])
        recommended = self._rank(record["standings"], run) if record["standings"] else []
        for name in ["report.html"] + ["recommendation.json"] * bool(self.tracking.uri):
            if record["status"] != "KILLED" and (folder / name).exists():
                self.client.log_artifact(run_id, str(folder / name))
        if record["standings"]:
            models = [self.models.log(job, record) for job in recommended]
            self.client.set_tag(run_id, "model", " ".join(models)[:MAX_TEXT] or "none")

    def _rank(self, standings: dict[str, Standing], sweep: Run) -> list[Run]:
        """Give its jobs their last names and tags, and return those whose models are wanted."""
        numbers, wanted = {each["tags"]["job"] for each in standings.values()}, []
        for job in self._jobs_of(sweep):
            if standing := standings.get(job.data.tags[KEY_TAG]):
                name, tags = standing["name"], standing["tags"]
                wanted += [job] * standing["model"]
            else:  # such as a finalist from before the search went on
                name, tags = job.info.run_name, {"front": "false", "recommended": "false"}
                if (number := job.data.tags.get("job")) in numbers:
                    name = name.replace(f"job {number}", "earlier", 1)
                    tags["job"] = "earlier"
            self._tag(job, tags | {mlflow_tags.MLFLOW_RUN_NAME: name[:200]})
        return wanted

    def _jobs_of(self, sweep: Run) -> list[Run]:
        query = f"tags.`{mlflow_tags.MLFLOW_PARENT_RUN_ID}` = '{sweep.info.run_id}'"
        found = page = self.client.search_runs(self.experiments, query)
        while page.token:
            page = self.client.search_runs(self.experiments, query, page_token=page.token)
            found += page
        return [run for run in found if KEY_TAG in run.data.tags]

    def _send_job(self, record: JobMessage, folder: Path) -> None:
        path = folder / ("result.json" if record["status"] == "FINISHED" else "failure.json")
        if not path.exists():
            return
        result = read_result(folder) if record["status"] == "FINISHED" else None
        job = result or read_record(path, FailureRecord)
        sweep = self._sweep(record["sweep"]).info if record["sweep"] else None
        parent = {}
        if sweep and sweep.lifecycle_stage != "deleted":
            parent[mlflow_tags.MLFLOW_PARENT_RUN_ID] = sweep.run_id
        versions = {f"version.{name}": number for name, number in job["versions"].items()}
        run = self._run(record, parent | versions | {"protocol": job["protocol"]})
        if run.info.lifecycle_stage == "deleted":
            return
        if run.info.status != record["status"]:
            names = self._fill(run, record, job, result)
            for run_id in parent.values():
                self._leave_blank(run_id, names)
        if run.data.tags.get(UPLOADED_TAG) != path.name:
            self._attach(run, record, job, result)
        predictions = [folder / "predictions.parquet", folder / MODEL_PREDICTIONS]
        if record["send_people"] and predictions[0].exists() and PEOPLE_TAG not in run.data.tags:
            for table in filter(Path.exists, predictions):
                self.client.log_artifact(run.info.run_id, str(table))
            self.client.log_artifacts(run.info.run_id, str(folder / "models"), "models")
            self.client.set_tag(run.info.run_id, PEOPLE_TAG, "sent")
        if result and not sweep:
            self.models.log(run, record)

    def _fill(
        self, run: Run, record: JobMessage, job: JobRecord, result: Result | None
    ) -> Iterable[str]:
        """Log its metrics, parameters and dataset, and end it. Returns the metrics' names."""
        run_id, ended = run.info.run_id, record["ended"] or now()
        figures = content.blanks(job["config"]["task"]["name"]) | record["objectives"]
        curves: list[Value] = []
        if result:
            figures |= content.figures(result)
            table = content.read_curves(self.root / record["folder"], result)
            curves += content.first_curves(table, result)
        drawn = {name for name, _, _ in curves}
        values = [(name, value, 0) for name, value in figures.items() if name not in drawn] + curves
        metrics = [Metric(safe_name(name), value, ended, step) for name, value, step in values]
        params = content.params(job, record["chosen"]).items()
        self.client.log_batch(
            run_id, metrics, [Param(safe_name(key), value[:MAX_TEXT]) for key, value in params]
        )
        self.client.log_inputs(run_id, [_dataset(job)])
        error = {} if result else {"error": str(job.get("error"))}
        self._tag(run, record["tags"] | error)
        if result and "error" in run.data.tags:
            self.client.delete_tag(run_id, "error")
        self.client.set_terminated(run_id, record["status"], ended)
        return figures

    def _leave_blank(self, run_id: str, names: Iterable[str]) -> None:
        """So that Compare draws no line for a sweep's own run."""
        new = {(run_id, name) for name in names} - self._blank
        self.client.log_batch(run_id, [Metric(safe_name(name), math.nan, 0, 0) for _, name in new])
        self._blank |= new

    def _attach(self, run: Run, record: JobMessage, job: JobRecord, result: Result | None) -> None:
        name = "result.json" if result else "failure.json"
        settings = [{"setting": k, "value": v} for k, v in content.settings(job).items()]
        tables = {"settings": settings, **(content.tables(result) if result else {})}
        files: Json = {f"{title}.json": _as_table(rows) for title, rows in tables.items()}
        listed = [{"path": path, "type": "table"} for path in files]
        if self.tracking.uri:  # locally, a copy would only double what scripts find
            files[name] = job if record["send_people"] else _disclosable(job, result)
        with tempfile.TemporaryDirectory() as scratch:
            for path, value in files.items():
                Path(scratch, path).write_text(json.dumps(value), "utf-8")
            if result:
                curves = content.read_curves(self.root / record["folder"], result)
                curves.to_csv(Path(scratch, "curves.csv"), index=False)
            self.client.log_artifacts(run.info.run_id, scratch)
        self._tag(
            run, {mlflow_tags.MLFLOW_LOGGED_ARTIFACTS: json.dumps(listed), UPLOADED_TAG: name}
        )

    def _tag(self, run: Run, tags: Mapping[str, str]) -> None:
        """Only those that have changed."""
        cut = {key: value[:MAX_TEXT] for key, value in tags.items()}
        new = [RunTag(key, value) for key, value in cut.items() if run.data.tags.get(key) != value]
        self.client.log_batch(run.info.run_id, tags=new)
        run.data.tags.update(cut)

    def _sweep(self, record: SweepMessage) -> Run:
        if record["key"] not in self._sweeps:
            self._sweeps[record["key"]] = self._run(record, {})
        return self._sweeps[record["key"]]

    def _run(self, record: Message, tags: dict[str, str]) -> Run:
        query = f"tags.`{KEY_TAG}` = '{record['key']}'"  # keys are hexadecimal
        found = self.client.search_runs(self.experiments, query, ViewType.ALL)
        if found:
            return min(found, key=lambda run: run.info.lifecycle_stage == "deleted")
        tags = tags | {key: value[:MAX_TEXT] for key, value in record["tags"].items()}
        tags |= {KEY_TAG: record["key"], "folder": record["folder"]}
        name = record["name"][:200]
        run = self.client.create_run(self.experiments[-1], record["started"], tags, name)
        if not self.tracking.uri:
            own_runs.place(self.root, run.info.run_id)
        return run


@cache
def connect(tracking: Tracking) -> Store:
    if not tracking.relative:
        os.chdir(tracking.workspace.root)  # MLflow puts its default folders beside the caller
    return Store(tracking)


def _dataset(job: JobRecord) -> DatasetInput:
    facts, settings = job["dataset"], job["config"]["dataset"]
    kind, source = "code", {"tags": {mlflow_tags.MLFLOW_SOURCE_NAME: settings["_target_"]}}
    if isinstance(settings.get("nodes"), str):
        kind, source = "local", {"uri": settings["nodes"]}
    profile = json.dumps({"num_rows": facts["nodes"], "num_edges": facts["edges"]})
    name, digest = facts["name"], facts["fingerprint"][:36]
    dataset = Dataset(name, digest, kind, json.dumps(source), profile=profile)
    return DatasetInput(dataset, [InputTag(mlflow_tags.MLFLOW_DATASET_CONTEXT, "training")])


def _as_table(rows: list[Json]) -> Json:
    """As `mlflow.log_table` writes it, without its four requests."""
    columns = list(dict.fromkeys(key for row in rows for key in row))
    return {"columns": columns, "data": [[row.get(key) for key in columns] for row in rows]}


def _disclosable(job: JobRecord, result: Result | None) -> JobRecord:
    return without_small_cells(result) if result else without_details(cast(FailureRecord, job))
