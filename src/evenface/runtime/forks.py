"""Short NumPy jobs side by side. Threads do not help work made of many small steps, which wait on the GIL."""

import multiprocessing
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection
from typing import TypeVar

from evenface.runtime.cores import cores

T = TypeVar("T")


def in_forks(jobs: Sequence[Callable[[], T]]) -> list[T]:
    """Each job's result. The first runs here and the others in forked copies of this process, where that is
    safe and useful. They must use nothing but NumPy and SciPy: Polars and JAX do not survive a fork."""
    safe = sys.platform == "linux" and threading.active_count() == 1 and "jax" not in sys.modules
    if not safe or multiprocessing.current_process().daemon or not 1 < len(jobs) <= 2 * cores() > 2:
        return [job() for job in jobs]
    context, children = multiprocessing.get_context("fork"), []
    try:
        for job in jobs[1:]:
            reading, writing = context.Pipe(duplex=False)
            child = context.Process(target=_answer, args=(job, reading, writing), daemon=True)
            with warnings.catch_warnings(), writing:
                warnings.simplefilter("ignore", DeprecationWarning)  # about Polars' idle threads
                child.start()
            children.append((child, reading))
        return [jobs[0](), *(_result(job, pipe) for job, (_, pipe) in zip(jobs[1:], children, strict=True))]
    except OSError:  # no room for more processes
        return [job() for job in jobs]
    finally:
        for child, reading in children:
            child.kill()
            child.join()
            reading.close()


def _answer(job: Callable[[], object], reading: Connection, writing: Connection) -> None:
    """Says nothing on failure: the parent then runs the job itself, and raises the error in place."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    reading.close()
    try:
        writing.send(job())
    except Exception:
        return


def _result(job: Callable[[], T], reading: Connection) -> T:
    try:
        result: T = reading.recv()
    except EOFError:
        return job()
    return result
