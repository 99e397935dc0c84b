"""Running the jobs of a pass on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any
from uuid import uuid4

import numpy as np
from distributed import Client, KilledWorker

from evenface.core.arrays import Floats
from evenface.core.cached import cached_property
from evenface.core.errors import InputError
from evenface.scoring.all_pairs.passes import Summary, Work
from evenface.scoring.all_pairs.runner import Runner, in_order
from evenface.scoring.all_pairs.tiles import Job
from evenface.scoring.similarity import Scorer

Reopen = Callable[[], Floats]  # reads the embeddings, on a worker

_CONNECT_SECONDS = 10  # to wait for the scheduler
_WORKER_SECONDS = 60  # to wait for its first worker


@contextmanager
def on_cluster(address: str, reopen: Reopen | None) -> Iterator[Runner]:
    """Gives a runner for one scorer. With `reopen` workers read the embeddings, which are otherwise sent."""
    try:
        client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(
            f"no Dask scheduler answers at {address}",
            "Start one with `dask scheduler`, and give the address that it prints.",
            code="no-scheduler",
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError as error:
            raise InputError(
                f"the scheduler at {address} has no workers",
                "Start some with `dask worker`.",
                code="no-workers",
            ) from error
        sent_scorer = None  # a future, made in the first pass and kept for the others

        def run(work: Work, scorer: Scorer, jobs: Iterable[Job]) -> Iterator[tuple[Job, Summary]]:
            nonlocal sent_scorer
            # Tasks rather than scattered data, so that the scheduler can make them again when a worker dies.
            if sent_scorer is None:
                sent_scorer = client.submit(partial(_same, _Travelling(scorer, reopen)), key=_key())
            remote = sent_scorer, client.submit(partial(_same, work), key=_key())
            ahead = 3 * sum(client.nthreads().values())
            try:
                yield from in_order(
                    lambda job: client.submit(_do, *remote, job, key=_key()), jobs, max(ahead, 4)
                )
            except KilledWorker as error:
                raise InputError(
                    "workers kept dying on one job", "Give each thread 1 GB of memory.", code="workers-died"
                ) from error

        yield run


class _Travelling:
    """A scorer that leaves its vectors behind when workers can read them from the file."""

    def __init__(self, scorer: Scorer, reopen: Reopen | None) -> None:
        self._reopen = reopen
        self._scorer = scorer if reopen is None else replace(scorer, vectors=np.zeros((0, 0)))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles it without any vectors that a worker has read since."""
        return _Travelling, (self._scorer, self._reopen)

    @cached_property
    def scorer(self) -> Scorer:
        """The whole scorer. Vectors that a worker reads are checked against ours by their lengths."""
        if self._reopen is None:
            return self._scorer
        remedy = "Every worker must see the same embeddings at the same path."
        try:
            vectors = self._reopen()
        except InputError as error:
            problem = f"on a worker, {error.problem}"
            raise InputError(problem, remedy, file=error.file, code="other-embeddings") from error
        read, ours = Scorer.of(vectors).squares, self._scorer.squares
        if read.shape != ours.shape or not np.allclose(read, ours, rtol=1e-12, atol=0, equal_nan=True):
            raise InputError("a worker read other embeddings than these", remedy, code="other-embeddings")
        return replace(self._scorer, vectors=vectors)


def _key() -> str:
    """Names a task, so that Dask does not hash its arguments."""
    return f"evenface-{uuid4().hex}"


def _same(value: object) -> object:
    """Serves as a task that only carries a value to the workers."""
    return value


def _do(travelling: _Travelling, work: Work, job: Job) -> Summary:
    """Does one job, on a worker."""
    return work(travelling.scorer, job)
