"""The `fairsweep` command."""

import atexit
import gc
import io
import signal
import sys
from collections.abc import Callable
from functools import wraps
from typing import NoReturn

from fairsweep.errors import UserError
from fairsweep.sweep.passwords import redact

HYDRA_FLAGS = {"--help", "-h", "--hydra-help", "--cfg", "-c", "--info", "-i"}
HYDRA_FLAGS |= {"--shell-completion", "-sc"}
STRICT = ("strict", "surrogateescape")  # the ways of encoding that raise


def exit_on_user_error(command: Callable[[], None]) -> Callable[[], None]:
    """What the user can put right ends in one message, without a traceback."""

    @wraps(command)
    def guarded() -> None:
        atexit.register(gc.freeze)  # or Python ends by searching torch for garbage, for 0.4 s
        print_any_text()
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


def print_any_text() -> None:
    """Where the output's encoding lacks a letter, as Windows's lacks Δ, escape it."""
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors in STRICT:
        sys.stdout.reconfigure(errors="backslashreplace")


def _stop(message: str, code: int) -> NoReturn:
    print(redact(message), file=sys.stderr)
    sys.exit(code)


@exit_on_user_error
def main() -> None:
    words = sys.argv[1:]
    if words[:1] == ["clean"]:
        from fairsweep.sweep import clean

        return clean.main(words[1:])
    if HYDRA_FLAGS & {word.partition("=")[0] for word in words}:
        from fairsweep.sweep.describe import describe

        return describe(words)
    from fairsweep.sweep.run import run

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if not all(sweep.succeeded for sweep in run(words, fresh=True)):
        sys.exit(1)
