"""An Optuna search that resumes, on the spaces and samplers of hydra-optuna-sweeper."""

import math
import sqlite3
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Any, cast

import optuna
from hydra.utils import instantiate
from hydra_plugins.hydra_optuna_sweeper._impl import OptunaSweeperImpl, create_params_from_overrides
from omegaconf import OmegaConf
from optuna.distributions import (
    BaseDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import Trial, TrialState
from pydantic import Field
from sqlalchemy.exc import SQLAlchemyError

from fairsweep.components import Count, NonNegative, Positive, Share, check_value, locate
from fairsweep.errors import UserError
from fairsweep.evaluation.objectives import Gap, objectives
from fairsweep.files import Json, atomic, digest
from fairsweep.sweep.arguments import Point, read_value
from fairsweep.sweep.compose import explained, flatten
from fairsweep.sweep.job import Job, Outcome, checked, slug
from fairsweep.sweep.plan import Plan
from fairsweep.sweep.scheduler import Scheduler

SAMPLERS = ("hydra_plugins.hydra_optuna_sweeper.*", "optuna.samplers.*")


class Search(OptunaSweeperImpl):
    """Trials run in a sliding window and are told in order.

    Workers stay busy, and yet what a trial samples depends on neither timing nor interruptions.
    """

    def __init__(self, plan: Plan) -> None:
        self.plan, self.config = plan, plan.whole
        search = plan.config["search"]
        self.gap: Gap = check_value("search.gap", search["gap"], Gap)
        self.max_gap = check_value("search.max_gap", search["max_gap"], NonNegative | None)
        self.minutes = check_value("search.minutes", search["minutes"], Positive | None)
        sweeper = self._sweeper_config()
        at_once = Count | Annotated[int, Field(ge=-1, le=-1)]
        super().__init__(
            sampler=sweeper["sampler"],
            direction=["maximize", "minimize"],
            storage=check_value("hydra.sweeper.storage", sweeper["storage"], str | None),
            study_name=sweeper["study_name"],
            n_trials=check_value("hydra.sweeper.n_trials", sweeper["n_trials"], Count),
            n_jobs=check_value("hydra.sweeper.n_jobs", sweeper["n_jobs"], at_once),
            max_failure_rate=check_value(
                "hydra.sweeper.max_failure_rate", sweeper["max_failure_rate"], Share
            ),
            custom_search_space=None,
            params=sweeper["params"],
        )
        if self.sampler.get("_partial_"):
            raise UserError("hydra/sweeper/sampler=grid: leave out search= to run a grid")
        if extender := sweeper["custom_search_space"]:
            self.custom_search_space_extender = locate(extender)
        self.space = self._space()
        if not (self.space or extender):
            raise UserError(f"search={search['name']}: this job has none of its keys left to vary")
        self.name = slug(str(self.study_name or search["name"]), plan.jobs[0].dataset["name"])
        jobs = [job.folder.name for job in plan.jobs]
        self.key = digest(jobs, self.space, extender, self.gap, self.sampler)

    def _sweeper_config(self) -> Json:
        first = self.plan.jobs[0]
        biased_drop = "edge_drop_rate" in first.config["augmenter"]
        floor = math.floor(1000 * (first.homophily - 0.5)) / 1000 if biased_drop else 0.0
        OmegaConf.update(self.plan.whole, "graph.delta_floor", max(floor, 0.0), force_add=True)
        with explained():
            return cast(Json, OmegaConf.to_container(self.plan.whole.hydra.sweeper, resolve=True))

    def _space(self) -> dict[str, BaseDistribution]:
        """The keys that the job has and that the command leaves open, with their ranges checked."""
        typed = [
            f"{k}={str(o.input_line).partition('=')[2]}" for k, o in (self.plan.swept or {}).items()
        ]
        try:
            with explained():
                space, constants, _ = create_params_from_overrides(
                    self._parse_sweeper_params_config() + typed
                )
        except ValueError as error:
            raise UserError(f"the search space: {error}") from None
        for key in constants.keys() - space.keys():
            raise UserError(f"hydra.sweeper.params: {key} needs a range or several choices")
        variants = self.plan.composed
        for key in space:
            if key.startswith(("dataset", "seeds", "splits")):
                raise UserError(f"hydra.sweeper.params: {key} is never searched over")
            if not (
                any(variant.has(key) for variant in variants) or self.plan.composer.offers(key)
            ):
                raise UserError(f"hydra.sweeper.params: {key}: no such setting")
        space = {
            key: _typed_like(dict(flatten(self.plan.config)).get(key), distribution)
            for key, distribution in space.items()
            if key not in self.plan.fixed and any(variant.has(key) for variant in variants)
        }
        for key, distribution in space.items():
            ends: Any = distribution
            for value in getattr(ends, "choices", None) or (ends.low, ends.high):
                for variant in variants:
                    point = self.plan.fixed | variant.choices | _point({key: value})
                    checked(self.plan.composer.compose(point).config)
        return space

    def job(self, params: dict[str, Any]) -> Job:
        return self.plan.builder.build(self.plan.composer.compose(self.plan.fixed | _point(params)))

    def run(self, scheduler: Scheduler) -> Iterator[Outcome]:
        """Yield the trials of earlier runs again, and go on until `n_trials` are complete."""
        with _store_errors():
            study = self._study()
            earlier = study.get_trials(deepcopy=False)
            complete = [trial for trial in earlier if trial.state == TrialState.COMPLETE]
            for old in complete:
                scheduler.submit(self.job(old.params), old.number)
            yield from (scheduler.next_outcome() for _ in complete)
            for old in (trial for trial in earlier if trial.state == TrialState.FAIL):
                error = old.user_attrs.get("error", "failed")
                yield self.job(old.params).outcome(None, error, old.number)
            interrupted = [t for t in earlier if t.state == TrialState.RUNNING]
            resumed = deque(Trial(study, trial._trial_id) for trial in interrupted)
            yield from self._extend(study, scheduler, resumed, self.n_trials - len(complete))

    def _extend(
        self, study: optuna.Study, scheduler: Scheduler, resumed: deque[Trial], wanted: int
    ) -> Iterator[Outcome]:
        busy = math.ceil(scheduler.launcher.capacity / len(self.plan.jobs[0].tasks)) + 1
        width = self.n_jobs if self.n_jobs > 0 else busy
        deadline = time.monotonic() + 60 * (self.minutes or math.inf)
        window: deque[Trial] = deque()
        ended: dict[int | None, Outcome] = {}
        failures = 0
        while True:
            while resumed or (
                len(window) < min(width, wanted, self.n_trials - failures)
                and failures <= self.max_failure_rate * self.n_trials
                and time.monotonic() < deadline
            ):
                window.append(self._sampled(resumed.popleft() if resumed else study.ask()))
                scheduler.submit(self.job(window[-1].params), window[-1].number)
            if not window:
                return
            while window[0].number not in ended:
                outcome = scheduler.next_outcome()
                ended[outcome.trial] = outcome
                yield outcome
            trial = window.popleft()
            outcome = ended.pop(trial.number)
            trial.set_user_attr("job", outcome.folder.name)
            if outcome.result:
                study.tell(trial, objectives(outcome.result["runs"], self.gap))
                wanted -= 1
            else:
                trial.set_user_attr("error", outcome.error)
                study.tell(trial, state=TrialState.FAIL)
                failures += 1

    def _sampled(self, trial: Trial) -> Trial:
        """Each trial has a sampler seed of its own, so a resumed search repeats no point."""
        config = dict(self.sampler)
        if config.get("seed") is not None and "QMC" not in config["_target_"]:
            config["seed"] = int(digest(config["seed"], trial.number), 16) % 2**32
        trial.study.sampler = instantiate(config, _execution_whitelist_=SAMPLERS)
        self._configure_trials([trial], self.space, {}, [])
        return trial

    def _study(self) -> optuna.Study:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        workspace = self.plan.workspace
        with workspace.lock("optuna"):
            return optuna.create_study(
                study_name=f"{self.name}-{self.key}",
                storage=self.storage or _sqlite(workspace.root / "optuna.db"),
                directions=self.direction,
                load_if_exists=True,
            )


def _sqlite(path: Path) -> optuna.storages.RDBStorage:
    def storage(file: Path) -> optuna.storages.RDBStorage:
        connect = partial(sqlite3.connect, file, timeout=120)  # no address can hold every path
        return optuna.storages.RDBStorage("sqlite://", engine_kwargs={"creator": connect})

    if not path.exists():
        with atomic(path) as scratch:
            storage(scratch).engine.dispose()
    return storage(path)


def _point(params: dict[str, Any]) -> Point:
    return {k.lstrip("+"): read_value(v) if isinstance(v, str) else v for k, v in params.items()}


def _typed_like(default: Any, distribution: BaseDistribution) -> BaseDistribution:
    """`interval(8,64)` of a width means whole numbers."""
    if type(default) is int and isinstance(distribution, FloatDistribution):
        low, high = math.ceil(distribution.low), math.floor(distribution.high)
        return IntDistribution(low, max(low, high), log=distribution.log)
    return distribution


@contextmanager
def _store_errors() -> Iterator[None]:
    try:
        yield
    except (SQLAlchemyError, optuna.exceptions.StorageInternalError, ImportError) as error:
        cause = error.__cause__ or error
        reason = str(getattr(cause, "orig", cause)).partition("\n")[0]
        raise UserError(f"Optuna's store: {reason}") from None
