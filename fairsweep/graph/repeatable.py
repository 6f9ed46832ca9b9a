"""The same bits from the same seed, on a GPU too."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import torch
import torch.utils.deterministic


@contextmanager
def repeatable(device: torch.device) -> Iterator[None]:
    """Use CUDA kernels that add in a fixed order. An operation that has none warns."""
    if device.type != "cuda":
        yield
        return
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # older torch asks for it
    options: Any = torch.utils.deterministic
    fills, options.fill_uninitialized_memory = options.fill_uninitialized_memory, False
    try:
        with _determinism(torch.get_deterministic_debug_mode() or 1):
            yield
    finally:
        options.fill_uninitialized_memory = fills


def distinct_indices() -> AbstractContextManager[None]:
    """Writes to distinct places are repeatable as they are, and need not be sorted first."""
    return _determinism(0)


@contextmanager
def _determinism(mode: int) -> Iterator[None]:
    before = torch.get_deterministic_debug_mode()
    torch.set_deterministic_debug_mode(mode)
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode(before)
