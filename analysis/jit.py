"""The one way in which this package compiles code.

Numba renews its cache only when a kernel's own file changes, so a kernel calls no kernel of another file.
The one exception is `lanes.py`: after changing it, delete the `__pycache__` folders.
Arithmetic stays strict (no fastmath), because bin edges and truncation turn round-off into whole steps.
"""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    return cast(Callable[P, R], numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """For a part of a kernel that is too small to be worth a call."""
    return cast(Callable[P, R], numba.njit(forceinline=True, error_model="numpy")(function))


def summing_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """For sums that may run in any order and so on vector units."""
    compile_ = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
    return cast(Callable[P, R], compile_(function))
