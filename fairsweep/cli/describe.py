"""Let Hydra answer --help, --cfg, --info and shell completion."""

import argparse
import io
import re
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import hydra
from hydra.errors import HydraException

from fairsweep.config.arguments import ALIASES, LISTS, write_value
from fairsweep.config.compose import CONF
from fairsweep.config.errors import explained
from fairsweep.passwords import redact

INNER_GROUPS = r"(?m)^(\w+/shared|published/\w+): .*\n"  # which other options load, and no user


def describe(words: list[str]) -> None:
    sys.argv[1:] = _for_hydra(words)
    shown, complaint = io.StringIO(), io.StringIO()
    try:
        with redirect_stdout(shown), redirect_stderr(complaint):
            hydra.main(str(CONF), "config", execution_whitelist=[])(lambda config: None)()
    except SystemExit as stop:
        if stop.code == 1:  # Hydra could not compose
            _refuse_as_a_run_would(words)
        advice = r"(?m)^To append to .*\n"  # to write +key, which adds no setting here
        print(redact(re.sub(advice, "", complaint.getvalue())), end="", file=sys.stderr)
        raise
    except HydraException:  # which --help does not catch
        _refuse_as_a_run_would(words)
        with explained():
            raise
    finally:
        print(redact(re.sub(INNER_GROUPS, "", shown.getvalue())), end="")


def _for_hydra(words: list[str]) -> list[str]:
    """In Hydra, `--config-path` must be absolute, and hides the built-in configs."""
    flags = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    flags.add_argument("--config-path", "-cp", type=Path)
    flags.add_argument("--config-dir", "-cd", type=Path)
    flags.add_argument("--cfg", "-c")  # or argparse takes it for the start of those
    given, words = flags.parse_known_args(words)
    words = [re.sub(rf"^({'|'.join(LISTS)})=([\d,]+)$", r"\1=[\2]", word) for word in words]
    for alias, key in ALIASES.items():
        words = [re.sub(f"^{alias}=", f"{key}=", word) for word in words]
    if given.config_path:
        words += [f"--config-path={given.config_path.resolve()}"]
    if given.config_path and given.config_dir:
        words.insert(0, f"hydra.searchpath={write_value([f'file://{CONF}'])}")
    if given.config_path or given.config_dir:
        words += [f"--config-dir={given.config_dir or CONF}"]
    return words + ([f"--cfg={given.cfg}"] if given.cfg else [])


def _refuse_as_a_run_would(words: list[str]) -> None:
    from fairsweep.planning.plan import plan

    hydras = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    hydras.add_argument("--cfg", "-c", "--package", "-p", "--info", "-i", nargs="?")
    hydras.add_argument("--help", "-h", "--hydra-help", "--resolve", action="store_true")
    plan(hydras.parse_known_args(words)[1])
