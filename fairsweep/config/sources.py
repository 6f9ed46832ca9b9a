"""Where config files are found."""

from functools import cache
from pathlib import Path

import hydra
from hydra.core.config_loader import ConfigLoader
from hydra.core.global_hydra import GlobalHydra
from hydra.types import RunMode
from omegaconf import DictConfig

from fairsweep.config.arguments import Arguments
from fairsweep.config.keys import GROUPS
from fairsweep.errors import UserError
from fairsweep.provenance import PACKAGE

CONF = PACKAGE / "conf" if (PACKAGE / "conf").is_dir() else PACKAGE.parent / "conf"  # wheel, clone


def folders_of(arguments: Arguments) -> list[Path]:
    """Where config files are looked for, in this order."""
    first, last = arguments.config_path, arguments.config_dir
    for flag, folder in (("--config-path", first), ("--config-dir", last)):
        if folder and not folder.is_dir():
            raise UserError(f"{flag}: {folder} is not a folder")
    if last:
        require_unshadowed(last)
    return list(dict.fromkeys(folder.resolve() for folder in (first, CONF, last) if folder))


def require_unshadowed(folder: Path) -> None:
    """Hydra would pass over such a file without a word."""
    for path in (path for group in GROUPS for path in (folder / group).glob("*.yaml")):
        if (built_in := CONF / path.relative_to(folder)).exists() and not built_in.samefile(path):
            raise UserError(f"{path} has the name of a built-in option; rename it")


def create_loader(*folders: Path) -> ConfigLoader:
    callers = GlobalHydra.instance().hydra  # the caller may be a Hydra app itself
    GlobalHydra.instance().hydra = None
    try:
        sources = [f"file://{folder}" for folder in folders]
        with hydra.initialize_config_search_path(sources, job_name="fairsweep"):
            return GlobalHydra.instance().config_loader()
    finally:
        GlobalHydra.instance().hydra = callers


@cache
def stock_hydra(*lines: str) -> DictConfig:
    """Hydra's section as it is without fairsweep's config."""
    return create_loader(CONF).load_configuration(None, list(lines), RunMode.RUN).hydra
