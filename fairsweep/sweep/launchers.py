"""Where seeds train: in local processes, or as submitit jobs. `hydra/launcher` chooses."""

import signal
import subprocess
import time
from abc import ABC, abstractmethod
from dataclasses import fields
from multiprocessing.connection import wait
from pathlib import Path
from typing import Annotated, Any

import joblib
import psutil
from pydantic import Field

from fairsweep.components import Count, check_value, factory
from fairsweep.errors import UserError
from fairsweep.files import Json
from fairsweep.sweep.processes import Child, KilledError, end
from fairsweep.sweep.seed import Failure, SeedTask, train_seed

Ended = list[tuple[SeedTask, Failure | None]]

WAIT_SECONDS = 0.25
QUEUE_CHECK_SECONDS = 10
GPU_FROM_BYTES = 2**25  # of a cached dataset; below that, CPU cores train a sweep faster
WORKERS_PER_GPU = 4  # each holds a CUDA context of its own
WORKER_BYTES, BYTES_PER_STORED = 2**29, 8  # a worker's rough peak, given the cached dataset's size


class Launcher(ABC):
    capacity: int  # seeds at once

    @abstractmethod
    def device(self, trainer: Json, dataset: Path) -> str:
        """Where the seeds of a job with these settings and this cached dataset will train."""

    def make_room(self, tasks: list[SeedTask]) -> None:  # noqa: B027 - a cluster sees to it
        """Lower the capacity to what the machine can hold of seeds like these."""

    @abstractmethod
    def start(self, tasks: list[SeedTask], rerun: bool) -> None: ...

    @abstractmethod
    def collect(self) -> Ended:
        """Wait a moment, and return the seeds that have ended."""

    @abstractmethod
    def close(self) -> None:
        """Stop whatever still runs."""


def create_launcher(config: Json) -> Launcher:
    kind = config["_target_"].rpartition(".")[2]
    if kind in ("JoblibLauncher", "BasicLauncher"):
        return Local(config.get("n_jobs", 1))
    if kind in ("SlurmLauncher", "LocalLauncher"):
        return Submitit(kind.removesuffix("Launcher").lower(), config)
    raise UserError("hydra/launcher: choose joblib, slurm, submitit_slurm or submitit_local")


class Local(Launcher):
    """Worker processes, which stay warm from one seed to the next."""

    def __init__(self, n_jobs: int) -> None:
        limit = Count | Annotated[int, Field(le=-1)]
        self._n_jobs = check_value("hydra.launcher.n_jobs", n_jobs, limit)
        self.capacity = n_jobs if n_jobs > 0 else max(1, joblib.cpu_count() + 1 + n_jobs)
        self._idle: list[Child] = []
        self._busy: dict[Child, SeedTask] = {}

    def device(self, trainer: Json, dataset: Path) -> str:
        if trainer["device"] == "auto" and dataset.stat().st_size < GPU_FROM_BYTES:
            return "cpu"
        return str(factory(trainer)().resolve_device())

    def make_room(self, tasks: list[SeedTask]) -> None:
        if self._n_jobs > 0:
            return
        trainers = [task.settings["trainer"] for task in tasks]
        largest = max(path.stat().st_size for path in {task.dataset for task in tasks})
        limits = [
            joblib.cpu_count() // max(trainer["threads"] for trainer in trainers),
            int(0.8 * psutil.virtual_memory().total / (WORKER_BYTES + BYTES_PER_STORED * largest)),
            *(WORKERS_PER_GPU for trainer in trainers if trainer["device"] != "cpu"),
        ]
        self.capacity = max(1, min(self.capacity, *limits))

    def start(self, tasks: list[SeedTask], rerun: bool) -> None:
        dead = [worker for worker in self._idle if worker.ready()]  # which costs no job
        end(dead)
        self._idle = [worker for worker in self._idle if worker not in dead]
        for task in tasks:
            worker = self._idle.pop() if self._idle else Child()
            self._busy[worker] = task
            worker.submit(train_seed, task, rerun)

    def collect(self) -> Ended:
        ended: Ended = []
        wait([worker.connection for worker in self._busy], WAIT_SECONDS)
        for worker in [worker for worker in self._busy if worker.ready()]:
            try:
                failure = worker.result()
            except KilledError:
                advice = "if memory ran out, lower hydra.launcher.n_jobs"
                failure = Failure(f"its worker was killed; {advice}")
            self._idle.append(worker)
            ended.append((self._busy.pop(worker), failure))
        return ended

    def close(self) -> None:
        end([*self._idle, *self._busy])
        self._idle, self._busy = [], {}


class Submitit(Launcher):
    """One job per seed. Workers share `output_dir` with the sweep, and need no other store."""

    def __init__(self, cluster: str, config: Json) -> None:
        import submitit
        from hydra_plugins.hydra_submitit_launcher.config import BaseQueueConf

        common = {field.name for field in fields(BaseQueueConf)}
        options = {
            k if k in common else f"{cluster}_{k}": v for k, v in config.items() if k[0] != "_"
        }
        early = {
            k: options.pop(k) for k in ("slurm_max_num_timeout", "slurm_python") if k in options
        }
        try:
            self._executor = submitit.AutoExecutor(options.pop("submitit_folder"), cluster, **early)
        except RuntimeError as error:
            raise UserError(f"hydra/launcher: {error}") from None
        self._executor.update_parameters(**options)
        self._gpu = any(config.get(key) for key in ("gpus_per_node", "gpus_per_task"))
        self._gpu |= "gpu" in (config.get("gres") or "")
        self._slurm = cluster == "slurm"
        self.capacity = config.get("array_parallelism", joblib.cpu_count())
        self._jobs: dict[Any, SeedTask] = {}
        self._gone: set[Any] = set()
        self._checked = time.monotonic()

    def device(self, trainer: Json, dataset: Path) -> str:
        automatic = "cuda" if self._gpu else "cpu"
        return automatic if trainer["device"] == "auto" else trainer["device"]

    def start(self, tasks: list[SeedTask], rerun: bool) -> None:
        from submitit.core.utils import FailedJobError

        try:
            jobs = self._executor.map_array(_train_remotely, tasks, [rerun] * len(tasks))
        except FailedJobError as error:
            raise UserError(f"the job was not accepted: {' '.join(str(error).split())}") from None
        self._jobs.update(zip(jobs, tasks, strict=True))

    def collect(self) -> Ended:
        time.sleep(WAIT_SECONDS)
        lost = self._lost()
        ended = [job for job in self._jobs if job.paths.result_pickle.exists() or job in lost]
        return [(self._jobs.pop(job), _failure_of(job)) for job in ended]

    def _lost(self) -> set[Any]:
        """Jobs that were gone at two checks in a row, as shared folders show new files late.

        submitit would ask `sacct`, which tells nothing on a cluster without accounting.
        """
        if time.monotonic() < self._checked + QUEUE_CHECK_SECONDS:
            return set()
        self._checked, before = time.monotonic(), self._gone
        if self._slurm:
            command = ["squeue", "--me", "--array", "--noheader", "--format=%i"]
            queue = subprocess.run(command, capture_output=True, text=True)
            alive = queue.stdout.split()
            self._gone = {j for j in self._jobs if not queue.returncode and j.job_id not in alive}
        else:
            self._gone = {job for job in self._jobs if job.done()}
        return before & self._gone

    def close(self) -> None:
        if self._slurm and self._jobs:
            subprocess.run(["scancel", "--quiet", *(job.job_id for job in self._jobs)])
        else:
            for job in self._jobs:
                job.cancel(check=False)
        self._jobs = {}


def _train_remotely(task: SeedTask, rerun: bool) -> Failure | OSError | None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # submitit would ignore `scancel`
    try:
        return train_seed(task, rerun)
    except OSError as error:
        return error


def _failure_of(job: Any) -> Failure | None:
    if not job.paths.result_pickle.exists() or job.exception():
        reason = f"job {job.job_id} was killed, perhaps for time or memory; see {job.paths.stderr}"
        return Failure(reason, job.stderr() or "")
    if isinstance(returned := job.result(), OSError):
        raise returned
    return returned
