"""Train seeds as submitit jobs."""

import os
import signal
import subprocess
import time
from dataclasses import fields
from pathlib import Path
from typing import Any

import joblib

from fairsweep.errors import UserError
from fairsweep.execution.launchers import WAIT_SECONDS, Ended, Launcher
from fairsweep.files import Json
from fairsweep.pipeline.seed import Failure, Run, train_seed
from fairsweep.settings import RunSettings

QUEUE_CHECK_SECONDS = 10
USERS_VARIABLES = ("SLURM_CONF", "SLURM_CLUSTERS", "SLURM_JWT", "SBATCH_")  # no job sets these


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
        self._jobs: dict[Any, Run] = {}
        self._gone: set[Any] = set()
        self._checked = time.monotonic()

    def device(self, settings: RunSettings, dataset: Path, nodes: int) -> str:
        automatic, asked = "cuda" if self._gpu else "cpu", settings["trainer"]["device"]
        return automatic if asked == "auto" else asked

    def start(self, runs: list[Run], rerun: bool) -> None:
        from submitit.core.utils import FailedJobError
        from submitit.helpers import clean_env

        kept = {name: os.environ[name] for name in os.environ if name.startswith(USERS_VARIABLES)}
        try:
            with clean_env():  # the command may be a Slurm job, whose sizes a seed would inherit
                os.environ.update(kept)
                jobs = self._executor.map_array(_Remote(), runs, [rerun] * len(runs))
        except FailedJobError as error:
            raise UserError(f"the job was not accepted: {' '.join(str(error).split())}") from None
        self._jobs.update(zip(jobs, runs, strict=True))

    def collect(self, seconds: float = WAIT_SECONDS) -> Ended:
        time.sleep(seconds)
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
            command = ["squeue", "--me", "--all", "--array", "--noheader", "--format=%i"]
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


class _Remote:
    """What a job runs."""

    def __call__(self, run: Run, rerun: bool) -> Failure | OSError | None:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # submitit would ignore `scancel`
        try:
            failure = train_seed(run, rerun)
        except OSError as error:
            return error
        if failure and failure.error.startswith("UncompletedJobError"):  # from submitit's handler
            reason = "its job ran out of time; raise hydra.launcher.timeout_min"
            return Failure(reason, failure.details, killed=True)
        return failure

    def checkpoint(self, run: Run, rerun: bool) -> Any:
        """With this, submitit also requeues a job that timed out, `max_num_timeout` times."""
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self, run, rerun)


def _failure_of(job: Any) -> Failure | None:
    if not job.paths.result_pickle.exists() or job.exception():
        reason = f"job {job.job_id} was killed, perhaps for time or memory; see {job.paths.stderr}"
        return Failure(reason, job.stderr() or "", killed=True)
    if isinstance(returned := job.result(), OSError):
        raise returned
    return returned
