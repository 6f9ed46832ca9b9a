"""Let Hydra answer --help, --cfg, --info and shell completion."""

import argparse
import io
import re
import sys
from contextlib import redirect_stderr, redirect_stdout

import hydra
from hydra.errors import HydraException

from fairsweep.config.arguments import ALIASES, LISTS, config_flags, write_value
from fairsweep.config.errors import explained
from fairsweep.config.sources import CONF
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
    words = [re.sub(rf"^({'|'.join(LISTS)})=([\d,]+)$", r"\1=[\2]", word) for word in words]
    for alias, key in ALIASES.items():
        words = [re.sub(f"^{alias}=", f"{key}=", word) for word in words]
    given, loose = _flags().parse_known_args(words)
    flags = [word for word in words if word not in loose]
    if given.config_path:
        flags += [f"--config-path={given.config_path.resolve()}"]
        flags += [f"--config-dir={given.config_dir or CONF}"]
        loose += [f"hydra.searchpath={write_value([f'file://{CONF}'])}"] * bool(given.config_dir)
    return loose + flags


def _refuse_as_a_run_would(words: list[str]) -> None:
    from fairsweep.planning.plan import plan

    given, others = _flags().parse_known_args(words)
    files = {flag: getattr(given, f"config_{flag}") for flag in ("path", "dir", "name")}
    plan([*others, *(f"--config-{flag}={value}" for flag, value in files.items() if value)])


def _flags() -> argparse.ArgumentParser:
    parser = config_flags()
    parser.add_argument("--cfg", "-c", "--package", "-p", "--info", "-i", nargs="?")
    parser.add_argument("--help", "-h", "--hydra-help", "--resolve", action="store_true")
    parser.add_argument("--shell-completion", "-sc", action="store_true")
    return parser
