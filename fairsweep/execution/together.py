"""What a GPU's worker does: keep many seeds going in one thread, while another answers calls."""

import gc
import os
import threading
import time
from contextlib import suppress
from functools import cache
from queue import Empty, SimpleQueue

from fairsweep.pipeline.seed import Failure, Run, seed_steps
from fairsweep.steps import Ready, Steps, nap

ANSWER_SECONDS = 0.05

Outcome = Failure | OSError | None
Running = dict[str, tuple[Steps[Failure | None], Ready]]  # by key

_arrived: SimpleQueue[tuple[Run, bool]] = SimpleQueue()
_ended: SimpleQueue[tuple[str, Outcome]] = SimpleQueue()


def exchange(card: int, runs: list[tuple[Run, bool]]) -> dict[str, Failure | None]:
    """Take on these seeds, wait a moment, and return by key those that have ended."""
    _start(card)
    for run in runs:
        _arrived.put(run)
    ended: dict[str, Failure | None] = {}
    with suppress(Empty):
        while True:
            key, outcome = _ended.get(not ended, ANSWER_SECONDS)
            if isinstance(outcome, OSError):
                raise outcome
            ended[key] = outcome
    return ended


@cache
def _start(card: int) -> None:
    threading.Thread(target=_work, args=(card,), daemon=True).start()


def _work(card: int) -> None:
    """Whatever escapes the seeds ends the process, so that nobody waits for them."""
    import torch

    try:
        if torch.cuda.is_available():
            torch.cuda.set_device(card)
        running: Running = {}
        since = time.monotonic()
        while True:
            with suppress(Empty):  # one at a time, so that the GPU is fed while seeds set up
                run, rerun = _arrived.get(block=not running)
                running[run.key] = seed_steps(run, rerun), lambda: True
            due = [key for key, (_, ready) in running.items() if _is_due(ready)]
            for key in due:
                _advance(key, running)
            if due:
                since = time.monotonic()
            else:
                nap(since)
    finally:
        os._exit(1)


def _is_due(ready: Ready) -> bool:
    with suppress(RuntimeError):  # the seed will meet that error itself, and report it
        return ready()
    return True


def _advance(key: str, running: Running) -> None:
    steps, _ = running.pop(key)
    try:
        running[key] = steps, next(steps)
    except OSError as error:
        _ended.put((key, error))
    except StopIteration as end:
        _ended.put((key, end.value and end.value._replace(killed=not _recovers())))


def _recovers() -> bool:
    """Free what a failed seed held. A fault in a kernel breaks CUDA for the whole process."""
    import torch

    gc.collect()
    with suppress(RuntimeError):
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
            torch.cuda.empty_cache()
        return True
    return False
