"""An Optuna search that resumes, on the spaces and samplers of hydra-optuna-sweeper."""

import math
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import optuna
from hydra.errors import InstantiationException
from hydra.utils import instantiate
from optuna.trial import Trial, TrialState
from pydantic import Field

from fairsweep.components import Count, NonNegative, Positive, Share, check_value, locate
from fairsweep.config.arguments import Point
from fairsweep.errors import UserError
from fairsweep.evaluation.objectives import Gap, limit_on
from fairsweep.execution.scheduler import Scheduler
from fairsweep.files import Json, digest
from fairsweep.pipeline.job import Job, slug
from fairsweep.planning.plan import Plan
from fairsweep.provenance import code_digest
from fairsweep.results.outcome import Outcome
from fairsweep.results.recommendation import flaw, objectives, told
from fairsweep.search.finalists import finalists, plain_jobs
from fairsweep.search.methods import MethodSearch
from fairsweep.search.space import (
    describe,
    fix,
    point_of,
    read_space,
    suggest,
    sweeper_config,
    without_edges,
)
from fairsweep.search.study import DIRECTIONS, KILLED, SAMPLED, StudyStore
from fairsweep.settings import PARTS
from fairsweep.terminal.progress import say

SAMPLERS = ("hydra_plugins.hydra_optuna_sweeper.*", "optuna.samplers.*")
CLOSING_SHARE, CLOSING_SECONDS = 0.2, 15  # the lesser is kept of `search.minutes` for the finalists


class Search:
    """Trials run in a sliding window and are told in order.

    A trial is sampled when the one `n_jobs` before it has been told. So what it samples depends on
    neither the number of workers, nor timing, nor interruptions.
    """

    def __init__(self, plan: Plan) -> None:
        self.plan, self.config = plan, plan.whole
        search = plan.config["search"]
        self.gap: Gap = check_value("search.gap", search["gap"], Gap)
        stated = check_value("search.max_gap", search["max_gap"], NonNegative | None)
        self.max_gap = limit_on(self.gap, stated, "search.max_gap")
        self.minutes = check_value("search.minutes", search["minutes"], Positive | None)
        left = without_edges(plan)
        plan.fixed |= {k: left[k][0] for k in left if len(left[k]) == 1 and k not in PARTS}
        self.seeds = plan.jobs[0].config["seeds"]
        count = check_value("search.trial_seeds", search.get("trial_seeds"), Count | None)
        self.trial_seeds = self.seeds[:count]
        self._built: dict[Path, Job] = {}
        self._ahead = 0  # the last trial that was trained before its turn
        sweeper = sweeper_config(plan.whole, plan.jobs[0])
        at_once = Count | Annotated[int, Field(ge=-1, le=-1)]

        def checked(key: str, annotation: Any) -> Any:
            return check_value(f"hydra.sweeper.{key}", sweeper[key], annotation)

        self.solutions: list[Json] = []  # Optuna's own Pareto front, once the search has run
        self.sampler = sweeper["sampler"]
        storage = checked("storage", str | None)
        self.n_trials, self.n_jobs = checked("n_trials", Count), checked("n_jobs", at_once)
        self.max_failure_rate = checked("max_failure_rate", Share)
        _check_sampler(self.sampler)
        extender = sweeper["custom_search_space"]
        self.extender = locate(extender) if extender else None
        typed = plan.choices | (plan.swept or {})
        self.space = read_space(plan, sweeper["params"], typed, plan.composed)
        self.methods = MethodSearch(plan, self.space) if "choices" in search else None
        if not (self.space or extender or self.methods):
            raise UserError(
                f"search={search['name']}: this job has none of its keys left to vary. Give one a "
                "range, as in 'fairness.lr=interval(0.001,0.1)'"
            )
        self.name = slug(str(sweeper["study_name"] or search["name"]), plan.jobs[0].dataset["name"])
        jobs = [job.folder.name for job in plan.jobs]
        turns = self.methods and (self.methods.own, list(self.methods.given.items()))
        code = code_digest(*(f"{f.__module__}.{f.__name__}" for f in (objectives, flaw)))
        self.key = digest(jobs, self.space, turns, extender, self.gap, self.sampler, count, code)
        self.store = StudyStore(plan.workspace, storage, f"{self.name}-{self.key}")

    @property
    def ranges(self) -> dict[str, str]:
        """What each key may be, in words. A method's own keys follow its name and a slash."""
        own = self.methods.own if self.methods else {}
        space = self.space | {f"{m}/{key}": each for m in own for key, each in own[m].items()}
        methods = {"fairness": ", ".join(own)} if own else {}
        return {key: describe(each) for key, each in space.items()} | methods

    def job(self, params: dict[str, Any], number: int = 0) -> Job:
        """That of the trial with these parameters and this number."""
        point = self.methods.point(params, number) if self.methods else point_of(params)
        return self._build(self.plan.fixed | point, self.trial_seeds)

    def _build(self, point: Point, seeds: list[int]) -> Job:
        named = {} if seeds == self.seeds and "seeds" not in point else {"seeds": seeds}
        job = self.plan.builder.build(self.plan.composer.compose(point | named))
        return self._built.setdefault(job.folder, job)

    def run(self, scheduler: Scheduler) -> Iterator[Outcome]:
        """Yield the trials and the plain models as they end, and then the finalists."""
        outcomes = []
        for outcome in self._screen(scheduler):
            outcomes.append(outcome)
            yield outcome

        def whole(outcome: Outcome) -> Job:
            return self._build(self._built[outcome.folder].point, self.seeds)

        yield from finalists(scheduler, outcomes, whole, self.gap, self.max_gap)

    def _screen(self, scheduler: Scheduler) -> Iterator[Outcome]:
        """Yield the trials of earlier runs again, and go on until `n_trials` are complete."""
        seconds = 60 * (self.minutes or math.inf)
        deadline = time.monotonic() + seconds - min(CLOSING_SHARE * seconds, CLOSING_SECONDS)
        for method, reason in (self.methods.refused if self.methods else {}).items():
            say(f"Leaving out {method}: {reason}")
        with self.store.explained():
            study = self.store.open(retry_killed=self.sampler.get("seed") is not None)
            earlier = study.get_trials(deepcopy=False)
            complete = [trial for trial in earlier if trial.state == TrialState.COMPLETE]
            for old in complete:
                scheduler.submit(self.job(old.params, old.number), old.number)
            yield from (scheduler.next_outcome() for _ in complete)
            for old in (trial for trial in earlier if trial.state == TrialState.FAIL):
                error = old.user_attrs.get("error", "failed")
                yield self.job(old.params, old.number).outcome(None, error, old.number)
            interrupted = [t for t in earlier if t.state == TrialState.RUNNING]
            resumed = deque(Trial(study, trial._trial_id) for trial in interrupted)
            yield from self._extend(study, scheduler, resumed, len(complete), deadline)
            self._say_what_is_left(study)
            self.solutions = [{"values": t.values, "params": t.params} for t in study.best_trials]
        scheduler.drop_trials()
        while scheduler.open:
            yield scheduler.next_outcome()

    def _extend(
        self,
        study: optuna.Study,
        scheduler: Scheduler,
        resumed: deque[Trial],
        complete: int,
        deadline: float,
    ) -> Iterator[Outcome]:
        runs = len(self.plan.jobs[0].runs) * len(self.trial_seeds) / len(self.seeds)
        width = (
            self.n_jobs if self.n_jobs > 0 else math.ceil(scheduler.launcher.capacity / runs) + 1
        )
        window: deque[Trial] = deque()
        ended: dict[int | None, Outcome] = {}
        failures, advanced = 0, False  # until it has advanced, a run ignores the deadline
        plain = plain_jobs(self.plan, lambda point: self._build(point, self.trial_seeds))
        while True:
            room = min(width, self.n_trials - complete, self.n_trials - failures) - len(window)
            if resumed or (room > 0 and failures <= self.max_failure_rate * self.n_trials):
                trial = (
                    self._completed(resumed.popleft()) if resumed else self._sampled(study.ask())
                )
                scheduler.submit(self.job(trial.params, trial.number), trial.number)
                window.append(trial)
                while plain:  # behind the first trial, which gives the first recommendation
                    scheduler.submit(plain.pop(0))
                if outcome := scheduler.outcome_before(0):  # sampling must not starve the workers
                    ended[outcome.trial] = outcome
                    yield outcome
                continue
            if not window:
                for job in plain:
                    scheduler.submit(job)
                return
            while window[0].number not in ended:
                self._work_ahead(scheduler, window[-1].number)
                if advanced and time.monotonic() > deadline:
                    return
                outcome = scheduler.outcome_before(deadline if advanced else math.inf)
                if outcome is None:
                    return
                ended[outcome.trial] = outcome
                yield outcome
            trial = window.popleft()
            outcome = ended.pop(trial.number)
            trial.set_user_attr("job", outcome.folder.name)
            if outcome.result:
                study.tell(trial, told(outcome.result, self.gap))
                complete, advanced = complete + 1, bool(scheduler.trained)
            else:
                trial.set_user_attr("error", outcome.error)
                if outcome.folder in scheduler.killed:
                    trial.set_user_attr(KILLED, trial.number + len(window))
                study.tell(trial, state=TrialState.FAIL)
                failures += 1

    def _work_ahead(self, scheduler: Scheduler, last: int) -> None:
        """While a slow trial holds up the window, idle workers train those that need no sampler."""
        ranges = set(self.plan.swept or {}) - set(PARTS)  # which even a given trial samples
        known = self.methods.given if self.methods and not (ranges or self.extender) else {}
        while scheduler.has_room and (
            coming := [n for n in known if max(last, self._ahead) < n < self.n_trials]
        ):
            self._ahead = coming[0]
            scheduler.prepare(self.job({}, self._ahead))

    def _say_what_is_left(self, study: optuna.Study) -> None:
        done = study.get_trials(deepcopy=False, states=[TrialState.COMPLETE, TrialState.FAIL])
        if study.get_trials(deepcopy=False, states=[TrialState.RUNNING]):
            say(f"search.minutes={self.minutes:g} is used up. The same command goes on from here.")
        tried = {trial.params.get("fairness") for trial in done}
        if self.methods and (untried := [m for m in self.methods.own if m not in tried]):
            say(f"Not yet tried: {', '.join(untried)}.")

    def _completed(self, trial: Trial) -> Trial:
        """A kill may have left it half sampled, and the rest follows from the draws before it."""
        if SAMPLED in trial.user_attrs:  # from fewer results than there are now
            return trial
        replay = optuna.create_study(directions=DIRECTIONS)
        replay.add_trials(trial.study.get_trials(deepcopy=False)[: trial.number])
        return self._sampled(trial, self._sampled(replay.ask()).params)

    def _sampled(self, trial: Trial, known: dict[str, Any] | None = None) -> Trial:
        """Each trial has a sampler seed of its own, so a resumed search repeats no point."""
        config = dict(self.sampler)
        if config.get("seed") is not None and "QMC" not in config["_target_"]:
            config["seed"] = int(digest(config["seed"], trial.number), 16) % 2**32
        trial.study.sampler = instantiate(config, _execution_whitelist_=SAMPLERS)
        if known:
            fix(trial, known)
        if self.methods:
            self.methods.sample(trial)
        else:
            for key, distribution in self.space.items():
                suggest(trial, key, distribution)
        if self.extender:
            self.extender(self.config, trial)
        trial.set_user_attr(SAMPLED, True)
        return trial


def _check_sampler(config: Json) -> None:
    if config.get("_partial_"):
        raise UserError("hydra/sweeper/sampler=grid: leave out search= to run a grid")
    if config["_target_"].endswith("CmaEsSampler"):
        raise UserError(
            "hydra/sweeper/sampler=cmaes optimises one objective, and a search has two."
            " Choose tpe, gp, nsgaii, nsgaiii, qmc or random"
        )
    try:
        instantiate(config, _execution_whitelist_=SAMPLERS)
    except InstantiationException as error:
        reason = " ".join(str(error.__cause__ or error).split())
        raise UserError(f"hydra.sweeper.sampler: {reason}") from None
