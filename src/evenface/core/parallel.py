"""Work on all cores. NumPy releases the interpreter's lock, so threads serve on every platform."""

import os
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from threadpoolctl import threadpool_limits

T = TypeVar("T")
R = TypeVar("R")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


_worker = threading.local()


def thread_map(function: Callable[[T], R], items: Iterable[T], most_threads: int = 1024) -> list[R]:
    """The results in order. Each thread's matrix products keep to one core, and so does any map inside it."""
    if vars(_worker):
        return list(map(function, items))
    items = list(items)
    # One item left over would run alone: three on two cores finish sooner together.
    threads = max(min(cores() + (len(items) == cores() + 1 > 2), most_threads), 1)
    with (
        threadpool_limits(1),
        ThreadPoolExecutor(threads, initializer=lambda: vars(_worker).update(inside=True)) as pool,
    ):
        return list(pool.map(function, items))


def thread_map_if(large: bool, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Starting threads takes milliseconds, which only `large` work repays."""
    return thread_map(function, items) if large else list(map(function, items))


@contextmanager
def fitting() -> Iterator[None]:
    """For many small products and decompositions. BLAS's threads spin while they wait for each other, so
    with a core busy these take ten times as long. Folds go side by side instead.

    scikit-learn's warnings that a fit stopped early are silenced here, since threads cannot do it safely.
    """
    import scipy.linalg  # noqa: F401 (it has a BLAS of its own, which must be loaded to be limited)

    if vars(_worker):
        yield
        return
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "lbfgs failed to converge|Number of distinct clusters")
        yield
