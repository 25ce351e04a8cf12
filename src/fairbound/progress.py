"""Progress bars, on standard error and only where a person is watching."""

import multiprocessing
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Only the outermost task gets a bar.
_bar_is_open = threading.Lock()


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the share of the work that is done, from 0 to 1."""
    is_watched = sys.stderr.isatty() and multiprocessing.parent_process() is None
    if not (is_watched and _bar_is_open.acquire(blocking=False)):
        yield lambda _share: None
        return
    try:
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(description, total=1.0)
            yield lambda share: bar.update(task, completed=share)
    finally:
        _bar_is_open.release()
