"""A user's callback that notes each event, and a method that logs."""

import json
import logging
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from hydra.experimental.callback import Callback

from fairsweep.fairness.plain import Plain

log = logging.getLogger(__name__)


class Noting(Callback):
    def __init__(self, name, password=None):
        self.name = name

    def note(self, *facts):
        with Path("events.jsonl").open("a") as events:
            events.write(json.dumps([self.name, *facts]) + "\n")

    def on_run_start(self, config, **others):
        self.note("run_start", config.fairness.lr, sorted(others))

    def on_run_end(self, config, job_return, **others):
        self.note("run_end", job_return.status.name, sorted(others))

    def on_multirun_start(self, config, **others):
        self.note("multirun_start", config.hydra.mode.name, sorted(others))

    def on_multirun_end(self, config, **others):
        self.note("multirun_end", sorted(others))

    def on_job_start(self, config, **others):
        folder = Path(HydraConfig.get().runtime.output_dir)
        saved = (folder / ".hydra" / "config.yaml").exists()
        self.note("job_start", config.fairness.lr, folder.name, saved, sorted(others))

    def on_job_end(self, config, job_return, **others):
        facts = job_return.status.name, job_return.overrides, job_return.cfg.fairness.lr
        self.note("job_end", *facts, sorted(others))


class Logging(Plain):
    def step(self):
        log.info("about person-001")
        log.debug("in detail")
        return super().step()
