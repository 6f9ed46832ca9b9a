"""Find the jobs that a user names: by settings, number or folder."""

import json
from collections.abc import Sequence
from pathlib import Path

from fairsweep.reports.jobs import FinishedJob
from fairsweep.results.settings import SHORT_NAMES, shown


def named(jobs: Sequence[FinishedJob], names: Sequence[str]) -> list[FinishedJob]:
    """The jobs that fit every key. Values of one key are alternatives, as are numbers and folders.

    A value may be rounded as the terminal prints it, where no job has it exactly.
    """
    fitting: dict[str, set[int]] = {}
    for name in names:
        key, is_setting, text = name.partition("=")
        if is_setting:
            found = _with_setting(jobs, key, text)
        else:
            found = [job for job in jobs if Path(name).name in (str(job.number), job.folder.name)]
        fitting.setdefault(key if is_setting else "", set()).update(job.number for job in found)
    return [job for job in jobs if all(job.number in numbers for numbers in fitting.values())]


def _with_setting(jobs: Sequence[FinishedJob], key: str, text: str) -> list[FinishedJob]:
    short = {symbol: name for name, symbol in SHORT_NAMES.items()}.get(key, key)
    held = [
        (job, [value for full, value in job.settings.items() if f".{full}".endswith(f".{short}")])
        for job in jobs
    ]
    exact = [
        job
        for job, values in held
        if text in values or _value(text) in values or f"{key}={text}" in job.overrides
    ]
    return exact or [job for job, values in held if text in map(shown, values)]


def _value(text: str) -> object:
    """So that 0.40 finds 0.4, and [0,1] finds [0, 1]."""
    try:
        return json.loads(text)
    except ValueError:
        return text
