"""Work that pauses where it would wait, so that one thread can keep many pieces of it going."""

import time
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, closing, suppress
from typing import Any, TypeVar

from filelock import BaseFileLock

T = TypeVar("T")
Ready = Callable[[], bool]  # whether the work can go on
Steps = Generator[Ready, None, T]

SHORTEST_NAP, LONGEST_NAP = 1e-4, 0.05
SIDE_BY_SIDE = 32  # on one GPU: each piece needs a stream to itself, and torch has no more


def finish(steps: Steps[T]) -> T:
    """Do the work alone, and sleep through its pauses."""
    with closing(steps):
        while True:
            try:
                ready = next(steps)
            except StopIteration as end:
                return end.value
            since = time.monotonic()
            while not ready():
                nap(since)


def nap(since: float) -> None:
    """Sleep for a small part of the time that has been spent waiting."""
    time.sleep(min(SHORTEST_NAP + (time.monotonic() - since) / 50, LONGEST_NAP))


def within(surroundings: Callable[[], AbstractContextManager[Any]], steps: Steps[T]) -> Steps[T]:
    """A `with` block that is left for each pause, as other work runs meanwhile."""
    with closing(steps):
        while True:
            with surroundings():
                try:
                    ready = next(steps)
                except StopIteration as end:
                    return end.value
            yield ready


def locked(lock: BaseFileLock, steps: Steps[T]) -> Steps[T]:
    """Do the work under the lock, whose holder may be other work in this very thread."""
    due = 0.0

    def taken() -> bool:
        nonlocal due
        if time.monotonic() > due:
            due = time.monotonic() + LONGEST_NAP
            with suppress(TimeoutError):
                lock.acquire(blocking=False)
        return lock.is_locked

    try:
        if not taken():
            yield taken
        return (yield from steps)
    finally:
        lock.release(force=True)
