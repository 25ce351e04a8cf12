import numpy as np
import pytest
from scipy.stats import binomtest

from fairbound.analyses.frontier.rates import violation_bounds, wilson


@pytest.mark.parametrize(("hits", "size"), [(0, 1), (3, 10), (40, 40), (700, 2000)])
def test_wilson_matches_scipy(hits, size):
    expected = binomtest(hits, size).proportion_ci(method="wilson")
    assert wilson(np.array(hits / size), np.array(size)) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("rates", [[0.3] * 8, [0.2, 0.3], [0.1, 0.2, 0.2, 0.5]])
def test_violation_bounds_cover_the_true_gap(rates):
    rng, sizes = np.random.default_rng(0), np.full((1, len(rates)), 200)
    draws = [violation_bounds(rng.binomial(sizes, rates) / sizes, sizes) for _ in range(400)]
    assert np.mean([low <= np.ptp(rates) <= high for low, high in draws]) >= 0.92
    assert np.mean([high - low for low, high in draws]) < 0.25
