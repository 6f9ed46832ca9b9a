"""Read overrides in Hydra's grammar, and write values back in it."""

import argparse
import itertools
import json
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path
from typing import Any, NoReturn

import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString, Transformer
from hydra.errors import HydraException

from fairsweep.config.keys import require_settable
from fairsweep.errors import UserError

Overrides = dict[str, Override]
Point = dict[str, Any]  # one value per key

ALIASES = {"device": "trainer.device"}
LISTS = ("seeds", "splits")  # commas make a list here, never a sweep
MAX_JOBS = 100_000
MAX_ITEMS = 10_000  # of one list
THOUSANDS = r"\d{1,3}(_\d{3})+"


@dataclass(frozen=True)
class Arguments:
    words: list[str]
    multirun: bool
    config_path: Path | None
    config_dir: Path | None
    config_name: str | None
    overrides: Overrides  # of the job's config
    hydra: list[str]  # overrides of Hydra's own

    @property
    def primary(self) -> str:
        return self.config_name or "config"

    @property
    def flags(self) -> list[str]:
        """Those that say where the config files are."""
        given = {"path": self.config_path, "dir": self.config_dir, "name": self.config_name}
        return [f"--config-{flag}={value}" for flag, value in given.items() if value]


@dataclass(frozen=True)
class Deleted:
    """The value that `~key` gives. In `~key=value`, the key must have that value."""

    only_if: tuple[Any, ...] = ()


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}. Settings are written key=value; see fairsweep --help")


def config_flags() -> argparse.ArgumentParser:
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("--config-path", "-cp", type=Path)
    parser.add_argument("--config-dir", "-cd", type=Path)
    parser.add_argument("--config-name", "-cn")
    return parser


def read_arguments(words: Sequence[str]) -> Arguments:
    for word in (word for word in words if word.endswith("\r")):
        raise UserError(
            f"{word!r} ends in a carriage return, so the script has Windows line ends (CRLF). "
            "Save it with LF line ends."
        )
    parser = config_flags()
    parser.add_argument("overrides", nargs="*")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--run", "-r", action="store_true")
    mode.add_argument("--multirun", "-m", action="store_true")
    parser.add_argument("--experimental-rerun")
    parser.add_argument("--version", action="version", version=metadata.version("fairsweep"))
    flags = parser.parse_intermixed_args(words)
    overrides = parse(_rejoined(flags.overrides))
    hydra = [overrides.pop(key) for key in list(overrides) if key.startswith(("hydra.", "hydra/"))]
    for override in hydra:
        require_settable(override.key_or_group)
    if flags.experimental_rerun:
        raise UserError(
            "--experimental-rerun is not supported; use --config-path JOB/.hydra rerun=true"
        )
    lines = [str(override.input_line) for override in hydra]
    files = flags.config_path, flags.config_dir, flags.config_name
    return Arguments(list(words), flags.multirun, *files, overrides, lines)


def _rejoined(words: list[str]) -> list[str]:
    """The shell splits `seeds=[0, 1]` at the space."""
    lines: list[str] = []
    for word in words:
        if lines and lines[-1].endswith(",") and "=" not in word:
            lines[-1] += word
        else:
            lines.append(word)
    return lines


def parse(lines: Iterable[str]) -> Overrides:
    """By key. Where a key comes twice, the later one holds."""
    overrides = {}
    for line in lines:
        override = _parse_line(line)
        if override.is_list_extend():
            raise UserError(f"{line}: give the whole list, as {override.key_or_group}=[...]")
        if override.package is not None:
            raise UserError(f"{line}: a group cannot be moved to another package with @")
        overrides[ALIASES.get(override.key_or_group, override.key_or_group)] = override
    return overrides


def _parse_line(line: str) -> Override:
    key, equals, value = line.partition("=")
    require_short(key, value.count(",") + 1)  # before Hydra's parser, which would take minutes
    try:
        return _grammar().parse_overrides([line])[0]
    except HydraException as error:
        if not equals or not key.isascii() or " " in key or not key:
            raise UserError(
                f"{line}: settings are written key=value, with no spaces, as in seeds=[0,1,2]"
            ) from None
        if "while evaluating" in str(error):
            raise UserError(f"{key}: {str(error).splitlines()[0]}") from None
        if "://" in value and "@" in value:  # not shown, since it holds a password
            raise UserError(f"{key}: write this address as \"{key}='...'\"") from None
        if value.startswith("{"):  # Hydra's grammar has no quotes for keys
            with suppress(yaml.YAMLError, HydraException):
                mapping = yaml.safe_load(value.replace(":", ": "))
                return _grammar().parse_overrides([f"{key}={write_value(mapping)}"])[0]
        listed = value.startswith("[") and value.endswith("]")
        meant = [item.strip() for item in value[1:-1].split(",")] if listed else value
        quoted = f"{key}={write_value(meant)}"
        typed = shlex.quote(quoted) if set(quoted) & set('"$`\\!') else f'"{quoted}"'
        raise UserError(f"{key}: this value needs quotes inside the shell's own: {typed}") from None


def require_short(key: str, items: int) -> None:
    if items > MAX_ITEMS:
        raise UserError(f"{key}: a list may hold at most {MAX_ITEMS:,} values")


@cache
def _grammar() -> OverridesParser:
    return OverridesParser.create()


def is_swept(key: str, override: Override) -> bool:
    return override.is_sweep_override() and key not in LISTS


def values(key: str, override: Override) -> list[Any]:
    """Every value that a grid gives this key."""
    if override.is_delete():
        return [Deleted((override.value(),) if override.value_type else ())]
    if override.is_interval_sweep():
        raise UserError(f"{override.input_line}: only a search takes an interval, and not of data")
    if not override.is_sweep_override():
        value, text = override.value(), str(override.input_line).partition("=")[2]
        if isinstance(value, int) and "_" in text and not re.fullmatch(THOUSANDS, text):
            return [text]  # 2027_01_02 is a name
        return [[value] if key in LISTS and isinstance(value, int) else value]
    try:
        sweep = itertools.islice(override.sweep_iterator(Transformer.str), MAX_JOBS + 1)
        texts = list(map(str, sweep))
        if key in LISTS:
            require_short(key, len(texts))
        elif len(texts) > MAX_JOBS:
            raise UserError(f"{key}: a grid must have between 1 and {MAX_JOBS:,} jobs")
        found = [read_value(text) for text in texts]
    except (HydraException, ValueError):
        raise UserError(f"{override.input_line}: list the values, as in {key}=a,b") from None
    if key in LISTS and any(isinstance(value, list) for value in found):
        raise UserError(f"{key} is never swept over; give one list, as in {key}=[0,1,2]")
    return [found] if key in LISTS else found


def points(overrides: Overrides) -> Iterator[Point]:
    """The grid that the overrides span."""
    axes = [values(key, override) for key, override in overrides.items()]
    size = 1
    for key, axis in zip(overrides, axes, strict=True):
        size *= len(axis)
        if not 0 < size <= MAX_JOBS:
            raise UserError(f"{key}: a grid must have between 1 and {MAX_JOBS:,} jobs")
    return (dict(zip(overrides, point, strict=True)) for point in itertools.product(*axes))


def read_value(text: str) -> Any:
    if re.fullmatch("0|-?[1-9][0-9]*", text):  # Hydra's parser is slow, and a range can be long
        return int(text)
    return _grammar().parse_overrides([f"key={text}"])[0].value()


def write_value(value: Any) -> str:
    """The text that Hydra reads as `value`."""
    if isinstance(value, list):
        return f"[{','.join(map(write_value, value))}]"
    if isinstance(value, Mapping):
        if not all(re.fullmatch(r"[\w -]+", str(key), re.ASCII) for key in value):
            text = json.dumps(value, ensure_ascii=False).replace("'", r"\u0027")
            return write_value(f"${{oc.create:'{text}'}}")
        return "{" + ",".join(f"{key}:{write_value(item)}" for key, item in value.items()) + "}"
    if not isinstance(value, str):
        return "null" if value is None else repr(value).lower()
    return _quoted_if_needed(value)


@lru_cache(maxsize=1024)  # Hydra's parser is slow, and every job writes the same names
def _quoted_if_needed(text: str) -> str:
    with suppress(HydraException):
        if text and read_value(text) == text:
            return text
    return QuotedString(text, Quote.single).with_quotes()
