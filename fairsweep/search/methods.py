"""A search across methods, each with a space of its own."""

import math
import random
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from optuna.distributions import BaseDistribution
from optuna.trial import Trial

from fairsweep.components import check_value
from fairsweep.config.arguments import Point, parse, points
from fairsweep.config.compose import Composed
from fairsweep.errors import UserError
from fairsweep.files import digest
from fairsweep.pipeline.job import Job
from fairsweep.planning.plan import Plan
from fairsweep.search.space import Space, fix, holds, point_of, read_space, suggest, sweeper_config
from fairsweep.settings import PARTS, flatten

ROUND = 4  # trials


class MethodSearch:
    """Decides which method a trial goes to. Optuna samples the rest.

    The candidates of `search.first` open. Each round after them starts with the next method in
    turn, at first with its default settings. Its other trials go to leaders of the Pareto front:
    the last with any backbone and post-processing, the rest with the leader's own.
    """

    def __init__(self, plan: Plan, shared: Space) -> None:
        self.plan, self.shared = plan, shared
        self._runnable = cache(self._runnable_options)
        self.refused: dict[str, str] = {}  # why each method that is left out cannot run
        defaults: dict[str, Job] = {}
        for method in self._options("fairness") or [plan.composed[0].choices["fairness"]]:
            try:
                defaults[method] = plan.builder.build(self._composed(self._fitted(method, {})))
            except UserError as error:
                self.refused[method] = str(error)
        if not defaults:
            raise UserError(next(iter(self.refused.values())))
        self.own = {method: self._own_space(method, job) for method, job in defaults.items()}
        first = self._first()
        opened = {point["fairness"] for point in first}
        self.turns = sorted(self.own, key=lambda method: method in opened)
        self.opening, self.given = len(first), dict(enumerate(first))
        for turn, method in enumerate(method for method in self.own if method not in opened):
            self.given[self.opening + turn * ROUND] = self._fitted(method, {})

    def sample(self, trial: Trial) -> None:
        """All that is fixed is named first, as a joint sampler draws the rest at its first call."""
        given = self.given.get(trial.number)
        parts = self._composed(given).choices if given else self._parts_in_turn(trial)
        method, swept = parts["fairness"], self.plan.swept or {}
        groups = [group for group in PARTS if group != "fairness" and self._options(group)]
        fixed: dict[str, Any] = {f"{method}/{g}": parts[g] for g in groups if g in parts}
        if given:  # its settings are recorded, so that the sampler learns from them
            settings = dict(flatten(self._composed(given).config))
            for name, key, distribution in self._ranges(given):
                if key not in swept and holds(distribution, settings.get(key)):
                    fixed[name] = settings[key]
        fix(trial, fixed | {"fairness": method})
        point = (given or {}) | {"fairness": trial.suggest_categorical("fairness", list(self.own))}
        for group in groups:
            options = self._runnable(method, group)
            point[group] = trial.suggest_categorical(f"{method}/{group}", options)
        for name, key, distribution in self._ranges(point):
            if not given or key in swept or name in fixed:
                suggest(trial, name, distribution)

    def _ranges(self, point: Point) -> Iterator[tuple[str, str, BaseDistribution]]:
        """Optuna's name, the key and the range of each setting that varies with these parts."""
        method, composed = point["fairness"], self._composed(point)
        for key, distribution in (self.own[method] | self.shared).items():
            if key not in PARTS and composed.has(key):
                yield f"{method}/{composed.choices['backbone']}/{key}", key, distribution

    def point(self, params: dict[str, Any], number: int) -> Point:
        sampled = {name.rpartition("/")[2]: value for name, value in params.items()}
        return self.given.get(number, {}) | point_of(sampled)

    def _parts_in_turn(self, trial: Trial) -> Point:
        turn, place = divmod(trial.number - self.opening, ROUND)
        front = sorted(trial.study.best_trials, key=lambda best: best.values[1] - best.values[0])
        if not (place and front):
            return {"fairness": self.turns[turn % len(self.turns)]}
        leader = random.Random(trial.number).choice(front[: math.ceil(len(front) / 2)])
        point = self.point(leader.params, leader.number)
        return point if place < ROUND - 1 else {"fairness": point["fairness"]}

    def _first(self) -> list[Point]:
        """Those that the command allows and that can run, each once."""
        lines = check_value("search.first", self.plan.config["search"].get("first", []), list[str])
        first: dict[str, Point] = {}
        for point in (point for line in lines for point in points(parse(line.split()))):
            method = point.get("fairness", next(iter(self.own)))
            if method in self.own:
                point = self._fitted(method, point)
                with suppress(UserError):
                    job = self.plan.builder.build(self._composed(point))
                    first.setdefault(digest(job.config), point)
        return list(first.values())

    def _fitted(self, method: str, point: Point) -> Point:
        """The point, with other parts where the command rules its own out."""
        point = {key: point[key] for key in point if key not in self.plan.fixed}
        point["fairness"] = method
        binding = {*(self.plan.swept or {}), "postprocess"}  # a method may bring its own backbone
        for group, option in self._composed(point).choices.items():
            if group in binding and option not in (self._options(group) or [option]):
                point[group] = self._options(group)[0]
        return point

    def _runnable_options(self, method: str, group: str) -> list[str]:
        """The options that the method can run with, among them the one that it starts with."""
        start = self._fitted(method, {})
        given = [point for point in self.given.values() if point["fairness"] == method]
        options = [self._composed(point).choices[group] for point in (start, *given)]
        for option in self._options(group):
            with suppress(UserError):
                self.plan.builder.build(self._composed(start | {group: option}))
                options.append(option)
        return list(dict.fromkeys(options))

    def _own_space(self, method: str, job: Job) -> Space:
        """That of the search with the method's name, if there is one."""
        composer, point = self.plan.composer, self._fitted(method, {})
        if method not in composer.options("search"):
            return {}
        whole = composer.whole(self.plan.fixed | point | {"search": method})
        params = sweeper_config(whole, job)["params"]
        return read_space(self.plan, params, {}, [self._composed(point)])

    def _options(self, group: str) -> list[str]:
        return [str(option) for option in getattr(self.shared.get(group), "choices", [])]

    def _composed(self, point: Point) -> Composed:
        return self.plan.composer.compose(self.plan.fixed | point)
