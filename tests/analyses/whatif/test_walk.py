import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.worlds import WORLDS
from fairbound.analyses.fit import fit_table
from fairbound.analyses.whatif.walk import read_each
from fairbound.data import Options


@pytest.fixture(scope="module", params=["counts", "crossfit"])
def estimator(request):
    options = Options("label", "group", estimator=request.param)
    return fit_table(WORLDS["dense"].sample(600), options).estimator


@given(subsets=st.lists(st.frozensets(st.integers(0, 4))))
def test_each_subset_gets_its_own_estimate_once(estimator, subsets):
    found = list(read_each(estimator, subsets, lambda _, own: own.per_row(own.fitted)))
    assert sorted(sorted(subset) for subset, _ in found) == sorted(map(sorted, set(subsets)))
    for subset, masses in found:
        alone = estimator.estimate(subset)
        assert masses == pytest.approx(alone.per_row(alone.fitted), rel=1e-3)
