"""Tunes the C allocator of a process that handles pictures all day."""

import ctypes
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8


def keep_large_buffers() -> None:
    """By default glibc returns every large buffer to the kernel, and page-faults it in again."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, 256 << 20)
        mallopt(M_TRIM_THRESHOLD, 512 << 20)
        # Or each camera's thread would keep buffers of its own.
        mallopt(M_ARENA_MAX, 1)
