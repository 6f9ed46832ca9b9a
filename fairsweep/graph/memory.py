"""Keep the memory that one epoch frees for the next."""

import ctypes
import platform
from functools import cache

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from malloc.h


@cache
def reuse_freed_memory() -> None:
    """Let the process hold on to 512 MB of freed blocks of up to 64 MB each.

    glibc otherwise hands them back to the kernel after each epoch, and faulting them in again can
    take as long as the epoch's arithmetic.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        for largest in (2**25, 2**26):  # older versions accept only the first
            libc.mallopt(M_MMAP_THRESHOLD, largest)
        libc.mallopt(M_TRIM_THRESHOLD, 2**29)
