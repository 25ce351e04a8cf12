"""Run independent jobs on threads, with results that do not depend on their number."""

import os
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import TypeVar

from fairbound.errors import InputError

_Job = TypeVar("_Job")
_Outcome = TypeVar("_Outcome")


def thread_count() -> int:
    """`FAIRBOUND_THREADS` where it is set, else the cores that this process may use."""
    asked = os.environ.get("FAIRBOUND_THREADS")
    if not asked:
        usable = getattr(os, "sched_getaffinity", None)
        return len(usable(0)) if usable else os.cpu_count() or 1
    if not asked.isdecimal() or int(asked) < 1:
        raise InputError(f"FAIRBOUND_THREADS must be a whole number from 1 up, not {asked!r}.")
    return int(asked)


def in_threads(
    work: Callable[[_Job], _Outcome], jobs: Iterable[_Job]
) -> Generator[_Outcome, None, None]:
    """Yield `work(job)` for each job, in order. Ctrl-C waits only for the jobs under way."""
    queue = list(jobs)
    workers = min(thread_count(), len(queue))
    if workers <= 1:
        yield from map(work, queue)
        return
    pool = ThreadPoolExecutor(workers)
    try:
        yield from pool.map(work, queue)
    finally:
        pool.shutdown(cancel_futures=True)


def one_blas_thread() -> AbstractContextManager[object]:
    """On small or thin matrices, BLAS's threads cost several times what they save."""
    import scipy.linalg  # noqa: F401  The limit reaches only the libraries already loaded.
    from threadpoolctl import threadpool_limits

    limit: AbstractContextManager[object] = threadpool_limits(1, "blas")
    return limit
