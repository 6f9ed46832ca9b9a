"""How every command prints, and how it ends."""

import atexit
import gc
import io
import sys
from collections.abc import Callable
from functools import wraps
from typing import NoReturn

from fairsweep.errors import UserError
from fairsweep.passwords import redact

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
