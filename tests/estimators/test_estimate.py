import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairbound.estimators.estimate import raked


@given(st.integers(0, 10**6), st.integers(2, 5), st.integers(2, 4), st.booleans())
def test_raking_moves_the_groups_and_keeps_each_cells_labels(seed, groups, labels, has_empty_pair):
    rng = np.random.default_rng(seed)
    masses = rng.dirichlet(np.ones(50 * groups * labels)).reshape(50, groups, labels)
    pairs = rng.uniform(0.2, 1, (groups, labels))
    pairs[0, 0] *= not has_empty_pair
    result = raked(masses, pairs)
    reached = result.sum(axis=0)
    assert result.sum(axis=1) == pytest.approx(masses.sum(axis=1))
    assert reached / reached.sum(axis=0) == pytest.approx(pairs / pairs.sum(axis=0), abs=1e-5)
