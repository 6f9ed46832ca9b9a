"""Turn a command into grids and searches, and refuse it before any of them starts."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated

from hydra.types import RunMode
from omegaconf import DictConfig, ListConfig, OmegaConf
from pydantic import Field

from fairsweep.components import check_value, import_from_working_folder
from fairsweep.config.arguments import (
    Overrides,
    Point,
    is_swept,
    parse,
    points,
    read_arguments,
    values,
    write_value,
)
from fairsweep.config.compose import Composed, Composer, resolved
from fairsweep.config.errors import explained
from fairsweep.config.keys import GROUPS, SUBMITIT, SWEEP_KEYS
from fairsweep.config.unused import require_used
from fairsweep.errors import Unsupported, UserError
from fairsweep.execution.cluster import Submitit
from fairsweep.execution.launchers import Launcher
from fairsweep.execution.local import Local
from fairsweep.files import Json
from fairsweep.logs import Verbose
from fairsweep.pipeline.job import Job, JobBuilder, checked
from fairsweep.provenance import forget_changed_code, note_imported
from fairsweep.results.workspace import Workspace
from fairsweep.settings import PARTS, flatten


@dataclass(eq=False)
class Plan:
    """One job, one grid or one search."""

    composer: Composer
    fixed: Point
    composed: list[Composed]  # a grid's jobs; for a search, one per choice of groups
    swept: Overrides | None = None  # for a search: what the command adds to its space
    choices: Overrides = field(default_factory=dict)  # what it leaves open of `search.choices`
    multirun: bool = True

    @cached_property
    def whole(self) -> DictConfig:
        return self.composer.whole(self.fixed)

    @cached_property
    def filled_in(self) -> DictConfig:
        """As callbacks receive it, and as `multirun.yaml` records it."""
        whole = self.composer.whole(self.fixed)
        self.composer.fill_in(whole, self.fixed, self.multirun)
        return whole

    @property
    def config(self) -> Json:
        return self.composed[0].config

    @cached_property
    def workspace(self) -> Workspace:
        folder = check_value("output_dir", self.config["output_dir"], str | int)
        return Workspace(Path(str(folder)).expanduser().resolve())

    @cached_property
    def launcher(self) -> Launcher:
        config = resolved(self.whole.hydra.launcher, self.whole)
        module, _, kind = config["_target_"].rpartition(".")
        if module == SUBMITIT:
            return Submitit(kind.removesuffix("Launcher").lower(), config)
        return Local(config.get("n_jobs", 1))

    @cached_property
    def builder(self) -> JobBuilder:
        given = resolved(OmegaConf.masked_copy(self.whole.hydra, "verbose"), self.whole)["verbose"]
        verbose = check_value("hydra.verbose", given, Verbose)
        return JobBuilder(self.composer, self.workspace, self.launcher.device, verbose)

    @cached_property
    def jobs(self) -> list[Job]:
        """Among the choices of a search, only those that can run on the data."""
        jobs, errors = [], []
        for composed in self.composed:
            try:
                jobs.append(self.builder.build(composed))
            except UserError as error:
                if "choices" not in self.config.get("search", {}):
                    raise
                errors.append(error)
        if not jobs:
            raise errors[0]
        return jobs


def plan(words: Sequence[str], before_imports: Callable[[], None] = lambda: None) -> list[Plan]:
    arguments = read_arguments(words)
    import_from_working_folder()
    forget_changed_code()
    composer = Composer(arguments)
    typed = composer.admit(arguments.overrides)
    for key, override in typed.items():
        if is_swept(key, override) and key.startswith((*SWEEP_KEYS, "search.", "experiment.")):
            raise UserError(f"{key} takes one value; put quotes around one that holds a comma")
    outer: Overrides = {key: typed[key] for key in ("experiment", "search") if key in typed}
    plans, keys = [], dict.fromkeys(typed)
    for chosen in points(outer):
        inner = {key: override for key, override in typed.items() if key not in outer}
        fixed = chosen | next(points({k: o for k, o in inner.items() if not is_swept(k, o)}))
        whole = composer.whole(fixed)
        _refuse_bare_lists(typed, whole)
        grids = [composer.admit(grid) | inner for grid in _configured_grids(whole)]
        multirun = _is_multirun(arguments.multirun, whole) or bool(grids)
        keys |= dict.fromkeys(key for grid in grids for key in grid)
        if "search" in whole:
            plans += [p for grid in grids or [inner] for p in _searches(composer, chosen, grid)]
            continue
        if not multirun:
            _refuse_sweeps(typed)
        jobs = [composer.compose(chosen | p) for grid in grids or [inner] for p in points(grid)]
        plans.append(Plan(composer, fixed, jobs, multirun=multirun))

    jobs = [job for each in plans for job in each.composed]
    require_used(keys, jobs)
    _refuse_differing("permissions", jobs)
    for each in plans:
        for key in ("output_dir", "rerun", "tracking"):
            _refuse_differing(key, each.composed)
        composer.require_one_hydra(each.fixed, [job.point for job in each.composed])
    before_imports()
    try:
        for job in jobs:
            check_choice(job.config)
    finally:
        note_imported({str(job.config[part].get("_target_")) for job in jobs for part in PARTS})
    return plans


def check_choice(config: Json) -> None:
    """A search among parts leaves out those that its task rules out, once it builds their jobs."""
    try:
        checked(config)
    except Unsupported:
        if "choices" not in config.get("search", {}):
            raise


def _is_multirun(flag: bool, whole: DictConfig) -> bool:
    if flag and whole.hydra.mode == RunMode.RUN:
        raise UserError("hydra.mode=RUN contradicts -m")
    return flag or whole.hydra.mode == RunMode.MULTIRUN


def _configured_grids(whole: DictConfig) -> list[Overrides]:
    """The grids of an experiment, or the one of Hydra's basic sweeper."""
    with explained():
        grids = OmegaConf.select(whole, "experiment.grids") or []
        listed = list(grids) if isinstance(grids, ListConfig) else grids
        lines = [shlex.split(line) for line in check_value("experiment.grids", listed, list[str])]
        if "search" not in whole and (params := whole.hydra.sweeper.params):
            lines.append([f"{key}={value}" for key, value in params.items()])
    return [parse(line) for line in lines]


def _searches(composer: Composer, chosen: Point, overrides: Overrides) -> Iterator[Plan]:
    """One per dataset, since results on different data must never compete."""
    swept = {k: o for k, o in overrides.items() if is_swept(k, o) and not k.startswith("dataset")}
    groups = {key: override for key, override in swept.items() if key in GROUPS}
    for point in points({key: o for key, o in overrides.items() if key not in swept}):
        fixed = chosen | point
        choices = _open_choices(composer.whole(fixed), overrides)
        fixed |= next(points({k: o for k, o in choices.items() if not is_swept(k, o)}))
        choices = {key: override for key, override in choices.items() if key not in fixed}
        picks = _each_option(choices | groups) if choices else points(groups)
        variants = [composer.compose(fixed | pick) for pick in picks]
        for variant in variants:
            if variant.config["dataset"].get("validate_on_test"):
                raise UserError("dataset.validate_on_test: test labels must not steer a search")
            variant.used.update(key for key in swept if variant.has(key))
        yield Plan(composer, fixed, variants, swept, choices)


def _open_choices(whole: DictConfig, typed: Overrides) -> Overrides:
    listed = resolved(whole.search, whole).get("choices") or {}
    options = Annotated[list[str], Field(min_length=1)]
    choices = check_value("search.choices", listed, dict[str, options])
    for group in choices.keys() - set(PARTS[1:]):
        raise UserError(f"search.choices.{group}: should be one of {', '.join(PARTS[1:])}")
    return parse(f"{key}={','.join(names)}" for key, names in choices.items() if key not in typed)


def _each_option(groups: Overrides) -> list[Point]:
    """Every option once, beside the first method. All their combinations would be slow to check."""
    options = {group: values(group, override) for group, override in groups.items()}
    first = {"fairness": options["fairness"][0]} if "fairness" in options else {}
    return [first | {group: option} for group, names in options.items() for option in names]


def _refuse_bare_lists(overrides: Overrides, defaults: DictConfig) -> None:
    """`dataset.unused=a,b` would run twice, each time with one of the columns still in."""
    for key, override in overrides.items():
        if is_swept(key, override) and isinstance(OmegaConf.select(defaults, key), ListConfig):
            items = values(key, override)
            if not any(isinstance(item, list) for item in items):
                each = ",".join(write_value([item]) for item in items)
                raise UserError(
                    f"{key} is a list: write {write_value(items)}, or {each} for a job each"
                )


def _refuse_differing(key: str, jobs: list[Composed]) -> None:
    """A config file or a `${...}` can give each job its own, and only the first would count."""
    first, *others = (dict(flatten({key: job.config[key]})) for job in jobs)
    for name in (name for other in others for name in first if other.get(name) != first[name]):
        advice = ". hydra.sweep.subdir gives each job a folder" * (key == "output_dir")
        raise UserError(f"{name} differs between jobs, but a sweep has only one{advice}")


def _refuse_sweeps(overrides: Overrides) -> None:
    for key, override in overrides.items():
        if is_swept(key, override):
            listed = str(override.input_line).replace("=", "=[", 1) + "]"
            alternative = "" if key in GROUPS else f", or write {listed} for a list"
            raise UserError(f"{override.input_line}: add -m to run one job per value{alternative}")
