import numpy as np
import pytest

from benchmarks.peers.frontier import whole_lp
from fairbound.errors import InputError
from fairbound.solvers.frontier import METRICS, BlackwellSolver, FrontierSolver, accuracy


@pytest.mark.parametrize("shape", [(30, 2, 2), (10, 3, 2), (8, 2, 3)])
def test_every_round_bounds_the_frontier_and_the_last_meets_it(table, kind, shape):
    for seed, metric in enumerate(METRICS):
        masses, alpha = table(kind, *shape, seed), 0.02 * (seed % 2 == 0)
        point = BlackwellSolver(masses, fairness=metric).at(alpha)
        exact = whole_lp(masses, {metric: alpha})
        assert min(point.history) >= exact - 1e-7
        assert (np.diff(point.history) <= 0).all()
        assert point.accuracy == point.history[-1] == pytest.approx(exact, abs=1e-3)


def test_it_starts_from_the_bare_relaxation_and_never_calls_an_exact_method(table, monkeypatch):
    monkeypatch.delattr(FrontierSolver, "_solve")
    point = BlackwellSolver(table("dense", 30, 2, 2), limits={"demographic_parity": 0.5}).at(0.01)
    assert point.history[0] == pytest.approx(1)
    assert accuracy(point.confusion) == pytest.approx(point.accuracy, abs=1e-6)


def test_a_large_program_is_refused(table):
    with pytest.raises(InputError, match="Use method='exact'"):
        BlackwellSolver(table("dense", 5, 9, 5)).at(0.0)
