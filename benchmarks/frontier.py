"""Time `frontier` against the whole linear program: `python -m benchmarks.frontier`.

Our side is the whole public call on a pandas frame, with intervals. The peer is handed the counted
table. It takes too long to run at all 21 alphas on 9 groups × 5 labels, so there it runs at two,
under a time limit, and its mean is multiplied up; a run that hits the limit makes that a floor.
"""

import time

import numpy as np
import pandas as pd

import fairbound as fb
from benchmarks.peers.frontier import whole_lp
from benchmarks.timing import best_seconds

ALPHAS = np.linspace(0, 0.1, 21).tolist()
TIME_LIMIT = 20.0


def table(cells, groups, labels, seed=0):
    """A frame with exactly this many distinct feature rows, and its counts [cell, group, label]."""
    rng = np.random.default_rng(seed)
    levels = np.array(np.unravel_index(rng.choice(15**4, cells, replace=False), [15] * 4)).T
    traits = rng.normal(size=(15, 4))[levels, np.arange(4)]
    lean = traits @ rng.normal(scale=0.5, size=(4, groups))
    merit = traits @ rng.normal(scale=0.7, size=(4, labels))
    odds = np.exp(lean[:, :, None] + merit[:, None, :] + rng.normal(0, 0.5, (groups, labels)))
    chances = odds.reshape(cells, -1) / odds.sum(axis=(1, 2))[:, None]
    counts = rng.multinomial(1 + rng.poisson(1.5, cells), chances).reshape(odds.shape)
    entry = rng.permutation(np.repeat(np.arange(counts.size), counts.ravel()))
    cell, group, label = np.unravel_index(entry, counts.shape)
    frame = pd.DataFrame(levels[cell], columns=list("abcd")).assign(group=group, label=label)
    return frame, counts


def compare(name, cells, groups, labels, peer_alphas, target):
    frame, counts = table(cells, groups, labels)

    def ours():
        return fb.frontier(
            frame, label="label", sensitive="group", alphas=ALPHAS, estimator="counts",
            binning="none",
        )  # fmt: skip

    result = ours()
    found = {point.alpha: point.accuracy for point in result.points}
    mine = best_seconds(ours)
    start = time.perf_counter()
    answers = {
        alpha: whole_lp(counts, {"equalized_odds": alpha}, time_limit=TIME_LIMIT)
        for alpha in peer_alphas
    }
    theirs = (time.perf_counter() - start) * len(ALPHAS) / len(peer_alphas)
    misses = [abs(best - found[alpha]) for alpha, best in answers.items() if best is not None]
    assert max(misses, default=0) < 1e-6, misses
    over = "over " if None in answers.values() else ""
    binding = sum(alpha < result.binding_alpha for alpha in ALPHAS)
    job = f"{name}, {len(frame):,} rows, {binding} of 21 alphas binding"
    times = f"{mine * 1e3:,.1f} ms | {over}{theirs * 1e3:,.0f} ms"
    print(f"| {job} | {times} | {over}{theirs / mine:,.0f}× | {target}× |", flush=True)


if __name__ == "__main__":
    compare("`frontier`, 40,000 cells", 40_000, 2, 2, ALPHAS, 200)
    compare("`frontier`, 9 groups × 5 labels, 20,000 cells", 20_000, 9, 5, ALPHAS[5::10], 10)
