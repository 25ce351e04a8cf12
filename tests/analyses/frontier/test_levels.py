import numpy as np
import pytest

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
