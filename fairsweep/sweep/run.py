"""The entry point, for the command line and for Python."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from fairsweep.errors import UserError
from fairsweep.sweep.passwords import redact
from fairsweep.sweep.plan import plan

if TYPE_CHECKING:
    from fairsweep.sweep.session import Sweep


def run(words: Sequence[str]) -> "list[Sweep]":
    """Do what `fairsweep` does with these arguments."""
    try:
        return _run(words)
    except UserError as error:
        error.args = (redact(str(error)),)
        raise


def _run(words: Sequence[str]) -> "list[Sweep]":
    plans = plan(words)
    from fairsweep.sweep.session import Session  # after the checks, which need not wait for it

    sessions = [Session(each) for each in plans]
    return [session.run() for session in sessions]
