"""Python's logging, in the form that a Hydra job has it."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TextIO

FORMAT = logging.Formatter("[%(asctime)s][%(name)s][%(levelname)s] - %(message)s")
Verbose = bool | str | list[str]  # as `hydra.verbose`: the loggers that also show debug messages


@contextmanager
def logging_to(stream: TextIO, verbose: Verbose) -> Iterator[None]:
    handler, root = logging.StreamHandler(stream), logging.getLogger()
    handler.setFormatter(FORMAT)
    named = [] if isinstance(verbose, bool) else [verbose] if isinstance(verbose, str) else verbose
    levels = {root: logging.DEBUG if verbose is True else logging.INFO}
    levels |= dict.fromkeys(map(logging.getLogger, named), logging.DEBUG)
    with ExitStack() as undo:
        for logger, level in levels.items():
            undo.callback(logger.setLevel, logger.level)
            logger.setLevel(level)
        undo.callback(root.removeHandler, handler)
        root.addHandler(handler)
        yield


def log_line(message: str, level: int = logging.INFO) -> str:
    return FORMAT.format(logging.LogRecord("fairsweep", level, "", 0, message, (), None)) + "\n"
