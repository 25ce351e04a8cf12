"""Run a study's jobs on several processes, and keep each outcome so that a rerun resumes."""

import hashlib
import json
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from fairbound import __version__
from fairbound.errors import InputError
from fairbound.files import write_atomically
from fairbound.progress import progress_bar
from fairbound.threads import thread_count

Record = dict[str, Any]


def run_jobs(
    work: Callable[..., Record],
    jobs: Sequence[Mapping[str, Any]],
    *,
    folder: str | Path | None,
    description: str,
) -> list[Record]:
    """`work(**job)` for each job, in order. Jobs and records hold only JSON values.

    A record's file in `folder` is named by a hash of its job, so a run with other settings can
    share the folder and never picks up a record that is not its own.
    """
    from joblib import Parallel, delayed

    paths = [None if folder is None else Path(folder) / _file_name(work, job) for job in jobs]
    if folder is not None:
        _prepare(Path(folder))
    records = {at: kept for at, path in enumerate(paths) if (kept := _kept(path)) is not None}
    waiting = [at for at in range(len(jobs)) if at not in records]
    # Processes, because a job is many small steps of Python, between which threads would queue.
    workers = max(min(thread_count(), len(waiting)), 1)
    pool = Parallel(workers, return_as="generator_unordered", initializer=_use_one_thread)
    with progress_bar(description) as show:
        for at, record in pool(delayed(_run)(work, jobs[at], paths[at], at) for at in waiting):
            records[at] = record
            show(len(records) / len(jobs))
    return [records[at] for at in range(len(jobs))]


def _use_one_thread() -> None:
    """Worker processes already fill the cores."""
    os.environ["FAIRBOUND_THREADS"] = "1"


def _file_name(work: Callable[..., Record], job: Mapping[str, Any]) -> str:
    digest = hashlib.sha256(json.dumps([__version__, job], sort_keys=True).encode()).hexdigest()
    return f"{work.__name__}-{digest[:20]}.json"


def _prepare(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot keep results in {folder}: {error.strerror}.") from error


def _kept(path: Path | None) -> Record | None:
    """The record of an earlier run. One that is absent or damaged is computed afresh."""
    try:
        return None if path is None else dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError):
        return None


def _run(
    work: Callable[..., Record], job: Mapping[str, Any], path: Path | None, position: int
) -> tuple[int, Record]:
    record = work(**job)
    if path is not None:
        write_atomically(path, json.dumps(record))
    return position, record
