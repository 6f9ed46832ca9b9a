"""The entry point, for the command line and for Python."""

from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from fairsweep.errors import UserError
from fairsweep.execution.processes import collecting_seldom, prepare
from fairsweep.exits import print_any_text
from fairsweep.files import permitted
from fairsweep.passwords import redact
from fairsweep.planning.plan import plan

if TYPE_CHECKING:
    from fairsweep.sweep.session import Sweep


def run(words: Sequence[str], *, fresh: bool = False) -> "list[Sweep]":
    """Do what `fairsweep` does with these arguments. A `fresh` process has run nothing else."""
    print_any_text()
    try:
        with collecting_seldom():
            plans = plan(words, before_imports=lambda: prepare(fresh=fresh))
        # After the checks, which need not wait for these:
        from fairsweep.sweep.callbacks import Callbacks, settings_of
        from fairsweep.sweep.session import Session
        from fairsweep.terminal.opening import introduce

        with permitted(plans[0].config["permissions"]), collecting_seldom():
            introduce(plans)
            batches, sweeps = [], []
            for _, (first, *others) in groupby(plans, settings_of):  # experiments bring their own
                callbacks = Callbacks(first)
                sessions = [Session(each, callbacks, len(plans) > 1) for each in (first, *others)]
                batches.append((callbacks, sessions))
        with permitted(plans[0].config["permissions"]):
            for callbacks, sessions in batches:
                with callbacks.around_sweeps():
                    sweeps += [session.run() for session in sessions]
            return sweeps
    except UserError as error:
        error.args = (redact(str(error)),)
        raise
