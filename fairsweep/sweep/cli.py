"""The `fairsweep` command."""

import atexit
import gc
import signal
import sys
from collections.abc import Callable
from functools import wraps
from typing import NoReturn

from fairsweep.errors import UserError
from fairsweep.sweep.passwords import redact

HYDRA_FLAGS = {"--help", "-h", "--hydra-help", "--cfg", "-c", "--info", "-i"}
HYDRA_FLAGS |= {"--shell-completion", "-sc"}


def exit_on_user_error(command: Callable[[], None]) -> Callable[[], None]:
    """What the user can put right ends in one message, without a traceback."""

    @wraps(command)
    def guarded() -> None:
        atexit.register(gc.freeze)  # or Python ends by searching torch for garbage, for 0.4 s
        try:
            command()
        except UserError as error:
            _stop(f"error: {error}", 2)
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            _stop(f"error: {place}{error.strerror or error}", 2)
        except KeyboardInterrupt:
            _stop("Stopped. What finished is kept, and the same command resumes.", 130)

    return guarded


def _stop(message: str, code: int) -> NoReturn:
    print(redact(message), file=sys.stderr)
    sys.exit(code)


@exit_on_user_error
def main() -> None:
    words = sys.argv[1:]
    if HYDRA_FLAGS & {word.partition("=")[0] for word in words}:
        from fairsweep.sweep.describe import describe

        return describe(words)
    from fairsweep.sweep.run import run

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if not all(sweep.succeeded for sweep in run(words, fresh=True)):
        sys.exit(1)
