"""The `fairsweep` command."""

import signal
import sys

from fairsweep.exits import exit_on_user_error

HYDRA_FLAGS = {"--help", "-h", "--hydra-help", "--cfg", "-c", "--info", "-i"}
HYDRA_FLAGS |= {"--shell-completion", "-sc"}


@exit_on_user_error
def main() -> None:
    words = sys.argv[1:]
    if words[:1] == ["clean"]:
        from fairsweep import clean

        return clean.main(words[1:])
    if HYDRA_FLAGS & {word.partition("=")[0] for word in words}:
        from fairsweep.cli.describe import describe

        return describe(words)
    from fairsweep.sweep.run import run

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if not all(sweep.succeeded for sweep in run(words, fresh=True)):
        sys.exit(1)
