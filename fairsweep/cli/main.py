"""The `fairsweep` command."""

import difflib
import signal
import sys
from importlib import import_module

from fairsweep.errors import UserError
from fairsweep.exits import exit_on_user_error

COMMANDS = {  # and the module that `python -m fairsweep.NAME` runs
    **{name: name for name in ("audit", "predict", "evaluate", "report", "ui", "embed", "clean")},
    "tables": "tables.__main__",
}
HYDRA_FLAGS = {"--help", "-h", "--hydra-help", "--cfg", "-c", "--info", "-i"}
HYDRA_FLAGS |= {"--shell-completion", "-sc"}


@exit_on_user_error
def main() -> None:
    words = sys.argv[1:]
    if words and words[0] in COMMANDS:
        return import_module(f"fairsweep.{COMMANDS[sys.argv.pop(1)]}").main()
    if words and words[0].isalpha():
        close = "".join(difflib.get_close_matches(words[0], COMMANDS, 1))
        advice = f"Did you mean {close}?" if close else f"There are: {', '.join(COMMANDS)}."
        raise UserError(f"{words[0]}: no such command, and not a key=value. {advice}")
    if HYDRA_FLAGS & {word.partition("=")[0] for word in words}:
        from fairsweep.cli.describe import describe

        return describe(words)
    from fairsweep.sweep.run import run

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if not all(sweep.succeeded for sweep in run(words, fresh=True)):
        sys.exit(1)
