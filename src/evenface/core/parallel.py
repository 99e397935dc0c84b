"""The one owner of threads, and of the limit on the threads of BLAS.

NumPy releases the interpreter's lock, so threads can use all cores on every platform.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from evenface.core.process import quiet_libraries, shared

T = TypeVar("T")
R = TypeVar("R")

_this_thread = threading.local()
# Each BLAS library that is held to one thread, by its file, with the number of threads that it had before.
_limited: dict[str, tuple[Any, int]] = {}
_limiting = threading.Lock()


def cores() -> int:
    """Counts the cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@shared
@contextmanager
def _restoring_blas() -> Iterator[None]:
    try:
        yield
    finally:
        while _limited:
            library, threads = _limited.popitem()[1]
            library.set_num_threads(threads)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Holds every BLAS that is loaded to one thread, until the last thread that asked for it is done."""
    with _restoring_blas():
        with _limiting:
            for library in ThreadpoolController().select(user_api="blas").lib_controllers:
                _limited.setdefault(library.filepath, (library, library.num_threads))
                library.set_num_threads(1)
        yield


def one_openmp_thread() -> AbstractContextManager[Any]:
    """Holds OpenMP to one thread. Unlike that of BLAS, this limit belongs to the calling thread alone."""
    limit: AbstractContextManager[Any] = ThreadpoolController().select(user_api="openmp").limit(limits=1)
    return limit


@contextmanager
def workers(count: int) -> Iterator[ThreadPoolExecutor]:
    """Gives a pool in which each thread keeps to one core. An error or Ctrl-C drops the jobs that wait."""
    pool = ThreadPoolExecutor(count, initializer=lambda: setattr(_this_thread, "is_worker", True))
    with one_blas_thread():
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)


def helper_thread() -> ThreadPoolExecutor:
    """Gives one more thread, to parse or write a block while the caller works on the next."""
    return ThreadPoolExecutor(1)


def _in_worker() -> bool:
    return getattr(_this_thread, "is_worker", False)


def thread_map(function: Callable[[T], R], items: Iterable[T], most_threads: int | None = None) -> list[R]:
    """Maps `function` over the items on all cores, in order. Inside a worker it starts no more threads."""
    items = list(items)
    if _in_worker():
        return [function(item) for item in items]
    threads = cores()
    if threads > 1 and len(items) in (threads + 1, 2 * threads + 1):
        # The item left over would run alone at the end. So five folds on two cores run as three and two.
        threads += 1
    if most_threads is not None:
        threads = max(min(threads, most_threads), 1)
    with workers(threads) as pool:
        return list(pool.map(function, items))


def thread_map_if(large: bool, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Uses threads only for `large` work, since starting them takes milliseconds."""
    return thread_map(function, items) if large else [function(item) for item in items]


@contextmanager
def fitting() -> Iterator[None]:
    """Prepares for a fit, which is many small products and decompositions.

    The threads of BLAS spin while they wait for each other, so with one core busy these take ten times as
    long as on a single thread. A fit runs its folds side by side instead.
    """
    import scipy.linalg  # noqa: F401 (it has a BLAS of its own, which must be loaded to be limited)

    if _in_worker():
        yield
        return
    with one_blas_thread(), one_openmp_thread(), quiet_libraries():
        yield
