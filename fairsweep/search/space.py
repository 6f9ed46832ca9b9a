"""What a search may vary, read from `hydra.sweeper.params` and the command."""

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any

from hydra_plugins.hydra_optuna_sweeper._impl import create_params_from_overrides
from omegaconf import DictConfig, OmegaConf
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.exceptions import ExperimentalWarning
from optuna.samplers import PartialFixedSampler
from optuna.trial import Trial
from pydantic import Field

from fairsweep.components import check_value
from fairsweep.config.arguments import Overrides, Point, parse, points, read_value
from fairsweep.config.compose import Composed, resolved
from fairsweep.config.errors import explained
from fairsweep.errors import UserError
from fairsweep.files import Json
from fairsweep.pipeline.job import Job
from fairsweep.planning.plan import Plan, check_choice
from fairsweep.settings import flatten

Space = dict[str, BaseDistribution]
Options = Annotated[list[Any], Field(min_length=1)]


def sweeper_config(whole: DictConfig, job: Job) -> Json:
    """`hydra.sweeper`, in which ranges may depend on the job's graph."""
    biased_drop = "edge_drop_rate" in job.config["augmenter"]
    floor = math.floor(1000 * (job.homophily - 0.5)) / 1000 if biased_drop else 0.0
    OmegaConf.update(whole, "graph.delta_floor", max(floor, 0.0), force_add=True)
    return resolved(whole.hydra.sweeper, whole)


def read_space(
    plan: Plan, params: Mapping[str, Any] | None, typed: Overrides, variants: Sequence[Composed]
) -> Space:
    """The keys that one of the variants has and the command leaves open, with checked ranges."""
    ranges = plan.composer.admit(parse(f"{key}={value}" for key, value in (params or {}).items()))
    lines = [f"{key}={each.get_value_string()}" for key, each in (ranges | typed).items()]
    try:
        with explained():
            listed, constants, _ = create_params_from_overrides(lines)
    except ValueError as error:
        raise UserError(f"the search space: {error}") from None
    for key in constants.keys() - listed.keys():
        raise UserError(f"hydra.sweeper.params: {key} needs a range or several choices")
    space: Space = {}
    for key, distribution in listed.items():
        if key.startswith(("dataset", "seeds", "splits")):
            raise UserError(f"hydra.sweeper.params: {key} is never searched over")
        owners = [variant for variant in variants if variant.has(key)]
        if not (owners or plan.composer.offers(key)):
            raise UserError(f"hydra.sweeper.params: {key}: no such setting")
        if owners and key not in plan.fixed:
            space[key] = _typed_like(dict(flatten(owners[0].config)).get(key), distribution)
            _check_ends(plan, key, space[key], owners)
    return space


def listed_points(plan: Plan, key: str) -> Iterator[Point]:
    """Those of the grids in `search.first` or `search.plain`."""
    lines = check_value(f"search.{key}", plan.config["search"].get(key, []), list[str])
    return (point for line in lines for point in points(parse(line.split())))


def without_edges(plan: Plan) -> dict[str, list[Any]]:
    """If the data has no edges, what is still worth trying of the keys that the command leaves."""
    listed = plan.config["search"].get("without_edges", {})
    options = check_value("search.without_edges", listed, dict[str, Options])
    left = options.keys() - plan.fixed.keys() - (plan.swept or {}).keys()
    return {
        key: options[key] for key in options if key in left and not plan.jobs[0].dataset["edges"]
    }


def describe(distribution: BaseDistribution) -> str:
    if isinstance(distribution, CategoricalDistribution):
        return ", ".join(map(str, distribution.choices))
    assert isinstance(distribution, IntDistribution | FloatDistribution)
    return f"{distribution.low:g} to {distribution.high:g}" + " (log)" * distribution.log


def suggest(trial: Trial, name: str, distribution: BaseDistribution) -> None:
    match distribution:
        case CategoricalDistribution(choices=choices):
            trial.suggest_categorical(name, choices)
        case IntDistribution(low=low, high=high, step=step, log=log):
            trial.suggest_int(name, low, high, step=step, log=log)
        case FloatDistribution() as real:
            trial.suggest_float(name, real.low, real.high, step=real.step, log=real.log)


def holds(distribution: Any, value: Any) -> bool:
    if isinstance(distribution, CategoricalDistribution):
        return value in distribution.choices
    if not (isinstance(value, int | float) and distribution.low <= value <= distribution.high):
        return False
    steps = (value - distribution.low) / distribution.step if distribution.step else 0
    return abs(steps - round(steps)) < 1e-8


def fix(trial: Trial, params: dict[str, Any]) -> None:
    """Have the trial take these values, and sample only the others."""
    with warnings.catch_warnings(action="ignore", category=ExperimentalWarning):
        trial.study.sampler = PartialFixedSampler(params, trial.study.sampler)


def point_of(params: Mapping[str, Any]) -> Point:
    return {k.lstrip("+"): read_value(v) if isinstance(v, str) else v for k, v in params.items()}


def _check_ends(plan: Plan, key: str, distribution: Any, owners: list[Composed]) -> None:
    """Once for each option that has the key."""
    group, dot, _ = key.partition(".")
    by_option = {owner.choices.get(group): owner for owner in reversed(owners)}
    for value in getattr(distribution, "choices", None) or (distribution.low, distribution.high):
        if not dot and value in by_option:  # as that owner, it has been checked
            continue
        for option in reversed(by_option) if dot else [None]:
            beside = by_option[option].point if option else {}  # which Hydra has composed already
            point = plan.fixed | beside | point_of({key: value})
            check_choice(plan.composer.compose(point).config)


def _typed_like(default: Any, distribution: BaseDistribution) -> BaseDistribution:
    """`interval(8,64)` of a width means whole numbers."""
    if type(default) is int and isinstance(distribution, FloatDistribution):
        low, high = math.ceil(distribution.low), math.floor(distribution.high)
        return IntDistribution(low, max(low, high), log=distribution.log)
    return distribution
