"""Compose a job's config from the Hydra groups and one value per overridden key."""

import copy
import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import hydra
import platformdirs
import yaml
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import MISSING, DictConfig, ListConfig, OmegaConf, open_dict
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from fairsweep.config.arguments import Arguments, Point, write_value
from fairsweep.config.idle import idle_settings
from fairsweep.errors import UserError
from fairsweep.files import Json
from fairsweep.provenance import PACKAGE
from fairsweep.settings import PARTS, SearchSettings, TrackingSettings, flatten

CONF = PACKAGE / "conf" if (PACKAGE / "conf").is_dir() else PACKAGE.parent / "conf"  # wheel, clone
GROUPS = (*PARTS, "search", "experiment")
JOB_KEYS = (*PARTS, "trainer", "seeds", "splits")  # all that can change a result
SWEEP_KEYS = ("rerun", "data_dir", "download_from", "output_dir", "permissions", "tracking")
PLAIN_PARTS = {"augmenter": "none", "backbone": "gcn"}  # for a method that names none
OTHER_NAMES = {"recidivism": "bail"}  # as some papers call it
SEARCH_NEEDS = ("name", "gap", "max_gap", "minutes")
SECTIONS = {
    "search": SearchSettings.__annotations__,
    "tracking": TrackingSettings.__annotations__,
}

OmegaConf.register_resolver(
    "user_cache_dir", lambda: platformdirs.user_cache_dir("fairsweep"), replace=True
)


@dataclass(frozen=True)
class Composed:
    config: Json
    choices: dict[str, str]  # the option of each group
    used: set[str]  # the overridden keys that this job has

    def has(self, key: str) -> bool:
        return key in GROUPS or ".".join(key.split(".")[:2]) in dict(flatten(self.config))


class Composer:
    """Hydra composes each set of group choices once, which is what keeps large grids quick."""

    def __init__(self, arguments: Arguments) -> None:
        self.arguments = arguments
        self._search_path = _search_path(arguments.config_dir)
        self._search_lines = [line for line in arguments.hydra if "hydra.searchpath=" in line]
        self._added = {key for key, override in arguments.overrides.items() if override.is_add()}
        self._loaded: dict[tuple[str, ...], DictConfig] = {}
        self._composed: dict[tuple[str, ...], tuple[DictConfig, DictConfig]] = {}
        callers = GlobalHydra.instance().hydra  # the caller may be a Hydra app itself
        GlobalHydra.instance().hydra = None
        try:
            with hydra.initialize_config_dir(str(CONF), job_name="fairsweep"):
                self._loader = GlobalHydra.instance().config_loader()
        finally:
            GlobalHydra.instance().hydra = callers

    def compose(self, point: Point) -> Composed:
        base, whole = self._groups(point, self.arguments.hydra)
        config = copy.deepcopy(base)
        used = _apply(point, config, self._added)
        choices: dict[str, str] = {group: whole.hydra.runtime.choices[group] for group in PARTS}
        with open_dict(config):
            config.pop("experiment", None)
        plain = _plain(config)
        return Composed(plain, choices, used - (idle_settings(plain).keys() - self._added))

    def whole(self, point: Point) -> DictConfig:
        """With Hydra's own section, and not yet resolved."""
        config = copy.deepcopy(self._groups(point, self.arguments.hydra)[1])
        _apply(point, config, self._added)
        return config

    def overrides(self, composed: Composed) -> list[str]:
        """The arguments that give this job alone, whichever experiment or search it came from.

        A `+` marks what a config file has set and a plain override could not.
        """
        plain = self._groups(composed.choices, self._search_lines)[0]
        with explained():
            defaults = dict(flatten(cast(Json, OmegaConf.to_container(plain, resolve=True))))
        plain_keys = defaults.keys() - idle_settings(composed.config).keys()
        wanted = flatten({key: composed.config[key] for key in (*JOB_KEYS, "data_dir")})
        changed = [
            (key if key in plain_keys else f"+{key}", value)
            for key, value in wanted
            if key not in defaults or repr(defaults[key]) != repr(value)
        ]
        folder = self.arguments.config_dir
        flags = [f"--config-dir={folder}"] if folder else []
        lines = [
            f"{key}={write_value(value)}" for key, value in [*composed.choices.items(), *changed]
        ]
        return [*flags, *self._search_lines, *lines]

    def options(self, group: str) -> list[str]:
        return self._loader.get_group_options(
            group, config_name="config", overrides=self._search_path
        )

    def offers(self, key: str) -> bool:
        """Whether any option of the key's group has it."""
        group = key.partition(".")[0]
        options = self.options(group) if group in PARTS else []
        configs = (self._groups({group: option}, [])[0] for option in options)
        return any(key.split(".")[1] in config[group] for config in configs)

    def _groups(self, point: Point, extra: list[str]) -> tuple[DictConfig, DictConfig]:
        """The config for the point's group choices: without Hydra's section, and with it."""
        chosen = {group: _choice(group, point[group]) for group in GROUPS if group in point}
        lines = (*chosen.values(), *extra)
        if lines not in self._composed:
            own = self._load(*(chosen[g] for g in chosen if g not in PLAIN_PARTS), *extra)
            lacking = [part for part in PLAIN_PARTS if part not in own.hydra.runtime.choices]
            for part in lacking:
                chosen[part] = "+" + chosen.get(part, f"{part}={PLAIN_PARTS[part]}")
            whole = self._load(*chosen.values(), *extra)
            keys = [str(key) for key in whole if key != "hydra"]
            _require_known(whole, keys)
            with open_dict(whole), explained():
                for part in (part for part in lacking if part in own):
                    whole[part].merge_with(own[part])  # an appended option overwrites other files
                for part in PARTS:
                    whole[part].setdefault("name", whole.hydra.runtime.choices[part])
            self._composed[lines] = OmegaConf.masked_copy(whole, keys), whole
        return self._composed[lines]

    def _load(self, *lines: str) -> DictConfig:
        if lines not in self._loaded:
            with explained():
                self._loaded[lines] = self._loader.load_configuration(
                    "config", [*self._search_path, *lines], RunMode.RUN
                )
        return self._loaded[lines]


def _choice(group: str, option: Any) -> str:
    if option is None and group not in PARTS:
        return f"{group}=null"
    if not isinstance(option, str | int):
        raise UserError(
            f"{group}={write_value(option)}: name one option, or several as -m {group}=a,b"
        )
    return f"{group}={write_value(str(option))}"


def _require_known(config: DictConfig, keys: list[str]) -> None:
    """Catch the slips in users' own YAML files. Components check their own sections."""
    unknown = set(keys) - {*GROUPS, *JOB_KEYS, *SWEEP_KEYS}
    for group in (group for group in (*GROUPS, "tracking") if group in keys):
        if not isinstance(config[group], DictConfig):
            raise UserError(f"{group}: its YAML file must hold lines of the form key: value")
        if group in SECTIONS:
            unknown |= {f"{group}.{key}" for key in config[group] if key not in SECTIONS[group]}
    for key in sorted(unknown):
        raise UserError(f"{key}: a config file sets this, but there is no such setting")
    if "search" in keys and (
        set(SEARCH_NEEDS) - set(config.search) or "n_trials" not in config.hydra.sweeper
    ):
        raise UserError("search: its file needs a name, and shared/optuna among its defaults")
    for key, kind, form in (("choices", DictConfig, "a mapping"), ("first", ListConfig, "a list")):
        if "search" in keys and key in config.search and not isinstance(config.search[key], kind):
            raise UserError(f"search.{key}: should be {form}")
    if (
        "experiment" in keys
        and set(config.experiment) - {"name"}
        and "grids" not in config.experiment
    ):
        raise UserError(
            "experiment: its file needs grids, and # @package _global_ as its first line"
        )


def require_used(keys: Iterable[str], jobs: list[Composed]) -> None:
    used = set().union(*(job.used for job in jobs))
    for key in (key for key in keys if key not in used):
        if needed := idle_settings(jobs[0].config).get(key):
            raise UserError(f"{key}: has no effect without {needed}")
        known = {name for job in jobs[:100] for name, _ in flatten(job.config)} | set(GROUPS)
        endings = sorted(name for name in known if name.endswith(f".{key}"))
        close = endings or difflib.get_close_matches(key, known, 1, cutoff=0.8)
        group = key.partition(".")[0]
        options = sorted({job.choices[group] for job in jobs if group in job.choices})
        owner = f"{group}={','.join(options)} has no such setting" if options else "no such setting"
        if group == "search" and not any("search" in job.config for job in jobs):
            owner = "only a search uses this; add search=methods"
        raise UserError(f"{key}: {owner}" + (f". Did you mean {close[0]}?" if close else ""))


def _apply(point: Point, config: DictConfig, added: set[str]) -> set[str]:
    """Set the keys that the config has. Below a setting that is a mapping, any key will do.

    The `added` keys of a part are set in any case, and left for its class to check.
    """
    used = point.keys() & GROUPS
    for key in (key for key in point if key not in GROUPS):
        section, _, rest = key.partition(".")
        setting = rest.partition(".")[0]
        if section not in config.keys():  # noqa: SIM118 - `in` hides keys that are still ???
            continue
        with explained():
            node = config[section]
            if isinstance(node, DictConfig) != bool(rest):
                continue
            if rest and setting not in list(node) and not (key in added and section in PARTS):
                continue
            OmegaConf.update(config, key, point[key], merge=False, force_add=True)
        used.add(key)
    return used


def _plain(config: DictConfig) -> Json:
    with explained():
        plain = cast(Json, OmegaConf.to_container(config, resolve=True))
    if missing := [key for key, value in flatten(plain) if value == MISSING]:
        raise UserError(f"{', '.join(missing)} must be set")
    return plain


def _search_path(folder: Path | None) -> list[str]:
    if folder is None or folder.resolve() == CONF.resolve():
        return []
    if not folder.is_dir():
        raise UserError(f"--config-dir: {folder} is not a folder")
    for path in (path for group in GROUPS for path in (folder / group).glob("*.yaml")):
        if (CONF / path.relative_to(folder)).exists():
            raise UserError(f"{path} has the name of a built-in option; rename it")
    return [f"hydra.searchpath={write_value([f'file://{folder.resolve()}'])}"]


@contextmanager
def explained() -> Iterator[None]:
    """Turn the errors of Hydra, OmegaConf and YAML into one line."""
    try:
        yield
    except MissingMandatoryValue as error:
        raise UserError(f"{error.full_key} must be set") from None
    except MissingConfigException as error:
        group, _, name = str(error.missing_cfg_file).rpartition("/")
        options = ", ".join(error.options or [])
        advice = "; install fairsweep's slurm extra" if name.startswith("submitit") else ""
        if group == "dataset" and name.lower() in OTHER_NAMES:
            advice = f". That graph is dataset={OTHER_NAMES[name.lower()]}"
        elif group.partition("/")[0] == "dataset" and "." in name:
            advice = ". For a file of your own, write dataset=custom dataset.nodes=FILE"
        raise UserError(f"{group}={name}: no such option. There are: {options}{advice}") from None
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, UnicodeError) as error:
        reason = " ".join(str(error.__cause__ or error).split("\n\n")[0].split())
        if "BasicSweeperConf" in reason:
            reason = "hydra.sweeper: only a search uses this; add search=methods"
        if "'seed' not in 'SamplerConfig'" in reason:
            reason = "hydra/sweeper/sampler=motpe is gone from Optuna; tpe does the same"
        raise UserError(reason) from None
