"""Give each job what Hydra gives it: an output folder with its configs and log, and callbacks.

That folder is the job's own, unless the user names another. A named one gets links to the job's
files and log, so that whatever is about people stays where `fairsweep clean` finds it.
"""

import logging
import os
import re
import shlex
from collections import defaultdict
from itertools import count
from pathlib import Path
from typing import Any

import yaml
from hydra.core.utils import JobReturn, JobStatus
from omegaconf import DictConfig, OmegaConf
from omegaconf._utils import get_omega_conf_dumper

from fairsweep.config.compose import current
from fairsweep.config.keys import SILENT
from fairsweep.errors import UserError
from fairsweep.files import Json, read_json, write_text
from fairsweep.logs import log_line
from fairsweep.passwords import redact
from fairsweep.pipeline.job import Job
from fairsweep.pipeline.seed import train_seed
from fairsweep.planning.plan import Plan
from fairsweep.results.outcome import Outcome
from fairsweep.results.sweep import Sweep
from fairsweep.sweep.callbacks import Callbacks
from fairsweep.terminal.progress import say

UNNAMED = {"dir": "${output_dir}", "subdir": "${hydra.job.num}"}
SECRET = re.compile(r"(?im)^(\s*\w*(?:password|pwd): )(?!\$\{|null$).+")


class JobFolders:
    """`shared` says that the command has other sweeps, whose jobs have the same numbers.

    A search's jobs that are no trials are numbered from `spare`.
    """

    def __init__(
        self, plan: Plan, sweep: Sweep, callbacks: Callbacks, shared: bool, spare: int
    ) -> None:
        self.plan, self.sweep, self.callbacks = plan, sweep, callbacks
        self._inner = sweep.folder.name if shared and sweep.folder else ""
        named = [mode for mode in ("run", "sweep") if _is_named(plan.whole.hydra[mode])]
        self._named = (mode := "sweep" if plan.multirun else "run") in named
        if named and not self._named:
            jobs = "a grid or search" if plan.multirun else "a single job"
            raise UserError(f"hydra.{named[0]} has no effect on {jobs}; set hydra.{mode}.dir")
        with current(plan.whole):
            self._log = f"{plan.whole.hydra.job.name}.log"
        if Path(self._log).name != self._log:
            raise UserError("hydra.job.name names the job's log, so it cannot hold a folder")
        self._spare = count(spare)
        self._numbers = defaultdict(list)  # a grid lists a job again if it ignores a varied key
        for number, job in enumerate([] if sweep.kind == "search" else plan.jobs):
            self._numbers[job.folder].append((number, job))
        self._open: dict[tuple[Path, int | None], list[DictConfig]] = {}

    def start(self, job: Job, trial: int | None) -> None:
        files = (self._log, self.plan.whole.hydra.output_subdir or "", "result.json")
        done = all((job.folder / name).exists() for name in files)
        if done and not (self._named or self.callbacks or self.plan.config["rerun"]):
            return  # an earlier command gave it all this
        configs = self._open[job.folder, trial] = []
        listed = self._numbers[job.folder] or [(next(self._spare) if trial is None else trial, job)]
        for number, each in listed:
            configs.append(config := self._config(each, number))
            folder, hydra = Path(config.hydra.runtime.output_dir), config.hydra
            folder.mkdir(parents=True, exist_ok=True)
            if hydra.output_subdir is not None:
                _save(folder / hydra.output_subdir / "config.yaml", _of_job(config))
                _save(folder / hydra.output_subdir / "hydra.yaml", {"hydra": _raw(hydra)})
                _save(folder / hydra.output_subdir / "overrides.yaml", _raw(hydra.overrides.task))
            self.callbacks.notify("on_job_start", config, task_function=train_seed)

    def end(self, outcome: Outcome) -> None:
        configs = self._open.pop((outcome.folder, outcome.trial), [])
        if configs and configs[0].hydra.runtime.choices["hydra/job_logging"] not in SILENT:
            write_text(outcome.folder / self._log, redact(_log(outcome)))
        for config in configs:
            self._link(outcome.folder, Path(config.hydra.runtime.output_dir))
            self._notify_end(config, outcome.result or UserError(outcome.error))

    def close(self, solutions: list[Json]) -> None:
        """End the jobs that were cut short, and give the sweep's folder its files."""
        for config in (config for configs in self._open.values() for config in configs):
            self._notify_end(config, UserError("The sweep stopped before this job ended"))
        if self.sweep.folder:
            _save(self.sweep.folder / "multirun.yaml", _raw(self.plan.filled_in))
        if self.sweep.folder and solutions:
            results = {"name": "optuna", "solutions": solutions}
            _save(self.sweep.folder / "optimization_results.yaml", results)
        if self.sweep.folder and self._named:
            with current(self.plan.whole):
                folder = Path(self.plan.whole.hydra.sweep.dir, self._inner).resolve()
            if folder != self.sweep.root:  # which has a report.html of its own
                self._link(self.sweep.folder, folder)

    def _config(self, job: Job, number: int) -> DictConfig:
        config = self.plan.composer.whole(job.point)
        self.plan.composer.fill_in(config, job.point, self.plan.multirun)
        hydra, folder = config.hydra, job.folder
        if self.plan.multirun:
            hydra.job.num, hydra.job.id = number, str(number)
        with current(config):
            if self._named and self.plan.multirun:
                folder = Path(hydra.sweep.dir, self._inner, str(hydra.sweep.subdir))
            elif self._named:
                folder = Path(hydra.run.dir)
        hydra.runtime.output_dir = str(folder.resolve())
        return config

    def _notify_end(self, config: DictConfig, value: Any) -> None:
        if self.callbacks:
            returned = JobReturn(
                overrides=list(_raw(config.hydra.overrides.task)),
                cfg=_without_hydra(config),
                hydra_cfg=OmegaConf.masked_copy(config, "hydra"),
                working_dir=str(Path.cwd()),
                task_name=self._log.removesuffix(".log"),
                status=JobStatus.FAILED if isinstance(value, Exception) else JobStatus.COMPLETED,
                _return_value=value,
            )
            self.callbacks.notify("on_job_end", config, job_return=returned)

    def _link(self, source: Path, folder: Path) -> None:
        """The links of an earlier job give way, and the user's own files never do."""
        if folder == source.resolve():
            return
        folder.mkdir(parents=True, exist_ok=True)
        for old in folder.iterdir():
            if (
                old.is_symlink()
                and (folder / old.readlink()).parent.parent.resolve() == source.parent
            ):
                old.unlink()
        for path in source.glob("[!.]*"):
            if os.path.lexists(link := folder / path.name):
                say(f"{link} exists and is left alone. This run's is {path}", "yellow")
            else:
                link.symlink_to(os.path.relpath(path, folder), path.is_dir())


def _is_named(section: DictConfig) -> bool:
    return any(value != UNNAMED[key] for key, value in _raw(section).items())


def _log(outcome: Outcome) -> str:
    """With all that the job's runs printed and logged."""
    opening = log_line(shlex.join(["fairsweep", *outcome.overrides]))
    if outcome.error:
        details = read_json(outcome.folder / "failure.json")["details"]
        return opening + details + log_line(f"Job failed: {outcome.error}", logging.ERROR)
    printed = "".join(path.read_text("utf-8") for path in outcome.folder.glob("output.txt"))
    return opening + printed + log_line(f"Job finished: {outcome.folder.name}")


def _without_hydra(config: DictConfig) -> DictConfig:
    return OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])


def _of_job(config: DictConfig) -> Json:
    """Without its search or experiment, so that `--config-path` gives this job alone."""
    others = ("hydra", "search", "experiment")
    return {key: value for key, value in _raw(config).items() if key not in others}


def _raw(config: Any) -> Any:
    return OmegaConf.to_container(config, enum_to_str=True)


def _save(path: Path, content: Any) -> None:
    text = yaml.dump(content, Dumper=get_omega_conf_dumper(), sort_keys=False, allow_unicode=True)
    write_text(path, SECRET.sub(r"\1'***'", redact(text)))
