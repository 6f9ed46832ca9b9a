"""Apply one override to a composed config, where that has a place for it."""

from typing import Any

from omegaconf import DictConfig, OmegaConf, open_dict

from fairsweep.config.arguments import Deleted
from fairsweep.errors import UserError
from fairsweep.settings import PARTS


def apply(config: DictConfig, key: str, value: Any, added: bool) -> bool:
    """Whether the config has the key. Below a setting that is a mapping, any key will do.

    An `added` key of a part is set in any case, and left for its class to check.
    """
    if isinstance(value, Deleted):
        return _delete(config, key, value)
    section, _, rest = key.partition(".")
    if section not in list(config):  # `in` alone hides keys that are still ???
        return False
    if OmegaConf.is_interpolation(config, section):
        if rest:
            return False
    elif isinstance(node := config[section], DictConfig) != bool(rest) or (
        rest and rest.partition(".")[0] not in list(node) and not (added and section in PARTS)
    ):
        return False
    OmegaConf.update(config, key, value, merge=False, force_add=True)
    return True


def _delete(config: DictConfig, key: str, deleted: Deleted) -> bool:
    section, _, name = key.rpartition(".")
    parent = OmegaConf.select(config, section)
    if not isinstance(parent, DictConfig) or name not in list(parent):
        return False
    if deleted.only_if and parent[name] != deleted.only_if[0]:
        raise UserError(f"~{key}: it is {parent[name]}, and not {deleted.only_if[0]}")
    with open_dict(parent):
        del parent[name]
    return True
