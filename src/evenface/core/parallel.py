"""Work on all cores. NumPy releases the interpreter's lock, so threads serve on every platform."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

T = TypeVar("T")
R = TypeVar("R")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_map(function: Callable[[T], R], items: Iterable[T], most_threads: int = 1024) -> list[R]:
    """The results in order. Each thread's matrix products keep to one core."""
    with threadpool_limits(1), ThreadPoolExecutor(max(min(cores(), most_threads), 1)) as pool:
        return list(pool.map(function, items))


def thread_map_if(large: bool, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Starting threads takes milliseconds, which only `large` work repays."""
    return thread_map(function, items) if large else list(map(function, items))
