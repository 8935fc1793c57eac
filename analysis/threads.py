"""The threads that the kernels run on."""

import math
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import joblib
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
# Finding the loaded libraries takes milliseconds, and NumPy's is loaded before the first call.
_libraries = cache(ThreadpoolController)
_standing_pool = cache(ThreadPoolExecutor)


def thread_count() -> int:
    """The processors that this process may use, within a container's limits."""
    return int(joblib.cpu_count())


@contextmanager
def thread_pool() -> Iterator[Executor]:
    """BLAS is held to one thread meanwhile: on matrices this small its own only spin and crowd out ours."""
    with (
        _libraries().limit(limits=1, user_api="blas"),
        ThreadPoolExecutor(thread_count()) as pool,
    ):
        yield pool


def in_parallel(work: Callable[[T], object], items: Iterable[T]) -> None:
    """For many short jobs in a row, which should not each wait for threads to start."""
    list(_standing_pool(thread_count()).map(work, items))


def slabs(depth: int, most: int) -> list[slice]:
    step = math.ceil(depth / most)
    return [slice(start, min(start + step, depth)) for start in range(0, depth, step)]
