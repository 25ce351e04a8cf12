import numpy as np
import pytest

from benchmarks.frontier_coverage import coverage, population


@pytest.mark.parametrize(
    ("cells", "groups", "bias", "widest"),
    [(5, 2, 1, 0.04), (5, 6, 0, 0.1), (1000, 6, 1, 0.15)],
    ids=["dense", "exactly fair", "sparse"],
)
def test_counted_intervals_cover_the_truth(cells, groups, bias, widest):
    rng = np.random.default_rng(0)
    found = coverage(population(cells, groups, 2, bias, rng), 30_000, 30, rng)
    assert min(found[::2]) >= 0.9
    assert max(found[1::2]) < widest
