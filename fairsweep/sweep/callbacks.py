"""The user's `hydra.callbacks`, which all run in the command's own process."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from hydra._internal.callbacks import Callbacks as Instances
from hydra.core.utils import JobReturn, JobStatus
from hydra.utils import execution_whitelist
from omegaconf import DictConfig

from fairsweep.config.compose import current, resolved
from fairsweep.errors import UserError
from fairsweep.files import Json
from fairsweep.logs import logging_to
from fairsweep.planning.plan import Plan
from fairsweep.provenance import targets_within


def settings_of(plan: Plan) -> Json:
    return resolved(plan.filled_in.hydra.callbacks, plan.filled_in)


class Callbacks:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.config = plan, plan.filled_in
        self.last = JobReturn(status=JobStatus.FAILED, _return_value=UserError("No job has run"))
        section = settings_of(plan)
        for name, settings in section.items():
            if not isinstance(settings, dict) or "_target_" not in settings:
                raise UserError(f"hydra.callbacks.{name} needs a _target_, the class to build")
        with current(self.config), execution_whitelist(list(targets_within(section))):
            self._instances = Instances(self.config)

    def __bool__(self) -> bool:
        return bool(self._instances.callbacks)

    @contextmanager
    def around_sweeps(self) -> Iterator[None]:
        mode = "multirun" if self.plan.multirun else "run"
        name = self.plan.composer.arguments.primary
        self.notify(f"on_{mode}_start", self.config, config_name=name)
        try:
            yield
        finally:
            returned = {} if self.plan.multirun else {"job_return": self.last}
            self.notify(f"on_{mode}_end", self.config, config_name=name, **returned)

    def notify(self, event: str, config: DictConfig, **arguments: Any) -> None:
        """As in Hydra, an exception in a callback becomes a warning."""
        self.last = arguments.get("job_return", self.last)
        with current(config), logging_to(sys.stdout, self.plan.builder.verbose):
            getattr(self._instances, event)(config=config, **arguments)
