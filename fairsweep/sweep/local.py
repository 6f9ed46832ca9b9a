"""Train seeds on this machine."""

from multiprocessing.connection import wait
from pathlib import Path
from typing import Annotated

import joblib
import psutil
from pydantic import Field

from fairsweep.components import Count, check_value, factory
from fairsweep.files import Json
from fairsweep.sweep.launchers import WAIT_SECONDS, Ended, Launcher
from fairsweep.sweep.processes import Child, KilledError, end
from fairsweep.sweep.seed import Failure, SeedTask, train_seed

GPU_FROM_BYTES = 2**25  # of a cached dataset; below that, CPU cores train a sweep faster
WORKERS_PER_GPU = 4  # each holds a CUDA context of its own
WORKER_BYTES, BYTES_PER_STORED = 2**29, 8  # a worker's rough peak, given the cached dataset's size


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
