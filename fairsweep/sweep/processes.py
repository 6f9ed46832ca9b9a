"""A child process that leaves Ctrl-C to its parent, and never outlives it."""

import os
import signal
import threading
import time

from joblib.externals.loky import ProcessPoolExecutor

SINGLE_THREADED = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "MKL", "OPENBLAS")}


def child(**environment: str) -> ProcessPoolExecutor:
    """One process per executor, so that its death breaks nothing else."""
    return ProcessPoolExecutor(
        1, initializer=_attach, initargs=(os.getpid(),), env=SINGLE_THREADED | environment
    )


def _attach(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)
