"""Loops over single entries, which Numba compiles when they are first called."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, TypeVar, cast

Loop = TypeVar("Loop", bound=Callable[..., Any])
POSITIONS = "Array(int32, 1, 'C', readonly=True)"  # a writable array is taken too


def compiled(*arguments: str) -> Callable[[Loop], Loop]:
    """For arguments of these types alone, so that workers which compile at once store the same."""

    def decorate(loop: Loop) -> Loop:
        @cache
        def machine_code() -> Any:
            import numba  # a fifth of a second, which only a run that drops edges pays

            signature = f"({', '.join(arguments)},)"
            try:
                return numba.njit(signature, cache=True)(loop)
            except Exception:  # no folder can be written, or the stored code is damaged
                return numba.njit(signature)(loop)

        return cast(Loop, wraps(loop)(lambda *values: machine_code()(*values)))

    return decorate
