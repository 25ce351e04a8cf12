import numpy as np
import pandas as pd
import pytest

import fairbound as fb
from benchmarks.frontier_coverage import coverage, population


@pytest.mark.parametrize(
    ("cells", "groups", "bias", "widest"),
    [(5, 2, 1, 0.04), (5, 6, 0, 0.1), (1000, 6, 1, 0.15)],
    ids=["dense", "exactly fair", "sparse"],
)
def test_counted_intervals_cover_the_truth_over_random_tables(cells, groups, bias, widest):
    rng = np.random.default_rng(0)
    tables = [population(cells, groups, 2, bias, rng) for _ in range(6)]
    found = np.mean([coverage(masses, 30_000, 8, rng) for masses in tables], axis=0)
    assert min(found[::2]) >= 0.9
    assert max(found[1::2]) < widest


def test_units_widen_an_interval_only_as_far_as_their_rows_agree():
    rng = np.random.default_rng(0)
    x, group = rng.integers(2, size=(2, 1000))
    frame = pd.DataFrame({"x": x, "a": group, "y": x ^ (rng.random(1000) < 0.2)})

    def width(data, **options):
        best = fb.frontier(
            data, label="y", sensitive="a", alphas=[1], estimator="counts", **options
        ).unconstrained
        return best.high - best.low

    alone = width(frame)
    schools = frame.assign(u=rng.integers(50, size=1000))
    tripled = pd.concat([frame.assign(u=np.arange(1000))] * 3)
    assert width(schools, unit="u") == pytest.approx(alone, rel=0.25)
    assert width(tripled, unit="u") == pytest.approx(alone, rel=0.02)
