import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.peers.frontier import whole_lp
from fairbound.errors import InputError
from fairbound.solvers.frontier import METRICS, BlackwellSolver, FrontierSolver, accuracy, violation
from fairbound.solvers.frontier.blackwell import CLOSE_ENOUGH

TIGHT = {"primal_feasibility_tolerance": 1e-9, "dual_feasibility_tolerance": 1e-9}


def check(masses, metric, alpha):
    point = BlackwellSolver(masses, fairness=metric).at(alpha)
    exact = whole_lp(masses, {metric: alpha}, **TIGHT)
    assert min(point.history) >= exact - 1e-7
    assert (np.diff(point.history) <= 0).all()
    assert point.accuracy == point.history[-1] == pytest.approx(exact, abs=1e-6)
    assert point.gap <= CLOSE_ENOUGH
    assert accuracy(point.confusion) == pytest.approx(exact, abs=1e-6)
    assert violation(point.confusion, metric, 1) <= alpha + 1e-6


@pytest.mark.parametrize("shape", [(30, 2, 2), (10, 3, 3)])
def test_every_round_bounds_the_frontier_and_the_last_meets_it(table, kind, shape):
    for seed, metric in enumerate(METRICS):
        check(table(kind, *shape, seed), metric, 0.02 * (seed % 2 == 0))


@settings(max_examples=60)
@given(
    seed=st.integers(0, 2**32),
    shape=st.tuples(st.integers(1, 20), st.integers(2, 5), st.integers(2, 3)),
    table_kind=st.sampled_from(["dense", "sparse", "counts", "gappy"]),
    metric=st.sampled_from(list(METRICS)),
    alpha=st.sampled_from([0, 0.001, 0.05]),
    sees_group=st.booleans(),
)
def test_pairs_as_rare_as_one_in_a_billion(
    table, seed, shape, table_kind, metric, alpha, sees_group
):
    rarity = np.random.default_rng(seed).choice([1, 1, 1e-3, 1e-6, 1e-9], shape[1:])
    masses = table(table_kind, *shape, seed) * rarity
    if sees_group:
        masses = (masses[:, None] * np.eye(shape[1])[:, :, None]).reshape(-1, *shape[1:])
    check(masses, metric, alpha)


@pytest.mark.parametrize(
    "shape", [(40, 4, 4), (60, 16, 2), pytest.param((60, 4, 5), marks=pytest.mark.slow)]
)
def test_many_groups_and_labels(table, shape):
    check(table("split", *shape), "equalized_odds", 0.01)


def test_it_starts_from_the_bare_relaxation_and_never_calls_an_exact_method(table, monkeypatch):
    masses, limits = table("dense", 30, 2, 2), {"demographic_parity": 0.01}
    monkeypatch.delattr(FrontierSolver, "_solve")
    solver = BlackwellSolver(masses, limits=limits)
    assert solver.at(0.01).history[0] > 0.9
    both = whole_lp(masses, {**limits, "equalized_odds": 0.01})
    assert solver.at(0.01).accuracy == pytest.approx(both, abs=1e-6)
    at_the_end = solver.at(solver.binding_alpha).accuracy
    assert at_the_end == pytest.approx(whole_lp(masses, limits), abs=1e-6)


def test_a_large_program_is_refused(table):
    with pytest.raises(InputError, match="Use method='exact'"):
        BlackwellSolver(table("dense", 5, 9, 5)).at(0.0)
