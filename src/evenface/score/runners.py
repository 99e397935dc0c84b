"""Where jobs run. Summaries are added in the order of the jobs, so every runner gives the same total."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

from threadpoolctl import threadpool_limits

from evenface.runtime.cores import cores
from evenface.score.passes import Summary, Work
from evenface.score.scorer import Scorer
from evenface.score.tiles import Job

Runner = Callable[[Work, Scorer, Iterable[Job]], Iterator[tuple[Job, Summary]]]


class Pending(Protocol):
    def result(self) -> Summary: ...


def in_order(
    submit: Callable[[Job], Pending], jobs: Iterable[Job], ahead: int
) -> Iterator[tuple[Job, Summary]]:
    """At most `ahead` jobs are under way or waiting to be added, which bounds memory."""
    waiting: deque[tuple[Job, Pending]] = deque()
    for job in jobs:
        waiting.append((job, submit(job)))
        if len(waiting) >= ahead:
            done, pending = waiting.popleft()
            yield done, pending.result()
    for done, pending in waiting:
        yield done, pending.result()


def on_threads(work: Work, scorer: Scorer, jobs: Iterable[Job]) -> Iterator[tuple[Job, Summary]]:
    """One job a core, so that the counting is as parallel as the products."""
    pool = ThreadPoolExecutor(cores())
    try:
        with threadpool_limits(1):
            yield from in_order(lambda job: pool.submit(work, scorer, job), jobs, 3 * cores())
    finally:
        pool.shutdown(cancel_futures=True)
