"""Compiles loops with numba, and keeps the result where there is a place for it."""

from collections.abc import Callable
from typing import Any, TypeVar, cast
from zlib import crc32

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS = {"nogil": True, "error_model": "numpy"}


def compiled(function: Function) -> Function:
    # numba builds constants in, and notices a change only in the function's own file. Its cache
    # goes by this name.
    constants = sorted(
        (name, value)
        for name, value in function.__globals__.items()
        if name.isupper() and isinstance(value, int | float | tuple)
    )
    function.__qualname__ += f"_{crc32(repr(constants).encode()):x}"
    try:
        return cast(Function, njit(cache=True, **OPTIONS)(function))
    except RuntimeError:
        # Neither the install nor the home is writable, so each start compiles anew.
        return cast(Function, njit(**OPTIONS)(function))
