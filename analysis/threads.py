"""The threads that the kernels run on."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

import joblib
from threadpoolctl import ThreadpoolController

# Finding the loaded libraries takes milliseconds, and NumPy's is loaded before the first call.
_libraries = cache(ThreadpoolController)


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
