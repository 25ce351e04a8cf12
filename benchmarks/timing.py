"""Time fairbound and a peer in the same run, and print their ratio."""

import time
from collections.abc import Callable


def best_seconds(job: Callable[[], object], *, budget: float = 2.0) -> float:
    """The fastest of as many runs as fit in `budget` seconds, and of at least one."""
    fastest, deadline = float("inf"), time.perf_counter() + budget
    while True:
        start = time.perf_counter()
        job()
        end = time.perf_counter()
        fastest = min(fastest, end - start)
        if end > deadline:
            return fastest


def race(name: str, ours: Callable[[], object], peer: Callable[[], object], target: float) -> None:
    """Print one Markdown table row: job, our warm time, the peer's, their ratio, the target."""
    ours()
    mine, theirs = best_seconds(ours), best_seconds(peer)
    times = f"{mine * 1e3:,.3f} ms | {theirs * 1e3:,.0f} ms"
    print(f"| {name} | {times} | {theirs / mine:,.1f}× | {target:,g}× |", flush=True)
