import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.peers.frontier import whole_lp
from fairbound.errors import ConvergenceError, InputError
from fairbound.solvers.frontier import (
    METRICS,
    FrontierSolver,
    accuracy,
    columns,
    confusion,
    interior,
    violation,
)

shapes = st.tuples(st.integers(1, 30), st.integers(2, 4), st.integers(2, 3))
kinds = st.sampled_from(["dense", "sparse", "counts", "split", "gappy"])
seeds = st.integers(0, 10**6)


def assert_solves(masses, point, levels, favorable=1):
    """The value is the whole program's, and the rule attains it within the levels."""
    assert point.gap <= 1e-7
    assert point.accuracy == pytest.approx(whole_lp(masses, levels, favorable=favorable), abs=1e-6)
    reached = confusion(masses, point.rule.apply(masses))
    assert accuracy(reached) == pytest.approx(point.accuracy, abs=1e-6)
    for metric, level in levels.items():
        assert violation(reached, metric, favorable) <= level + 1e-5


@pytest.mark.parametrize("shape", [(1, 2, 2), (40, 2, 2), (25, 3, 3), (30, 10, 2), (12, 10, 5)])
def test_each_metric_matches_the_whole_program(table, kind, shape):
    for seed, metric in enumerate(METRICS):
        masses = table(kind, *shape, seed)
        solver = FrontierSolver(masses, fairness=metric, favorable=seed % 2)
        for point in solver.curve([0.0, 0.05]):
            assert_solves(masses, point, {metric: point.alpha}, seed % 2)


def test_all_metrics_together(table, kind):
    masses = table(kind, 30, 3, 2)
    point = FrontierSolver(masses, fairness=list(METRICS)).at(0.02)
    assert_solves(masses, point, dict.fromkeys(METRICS, 0.02))


@pytest.mark.parametrize("alpha", [0.0, 0.03, 1.0])
def test_limits_hold_other_metrics_at_their_own_levels(table, alpha):
    masses, limits = (
        table("split", 40, 3, 2),
        {"demographic_parity": 0.05, "equal_opportunity": 0.01},
    )
    point = FrontierSolver(masses, limits=limits).at(alpha)
    assert_solves(masses, point, {"equalized_odds": alpha, **limits})


def test_the_interior_method_agrees_on_small_programs(table, kind):
    masses = table(kind, 30, 2, 2)
    solver = FrontierSolver(masses)
    for alpha in (0.0, 0.02):
        point = interior.solve_interior(solver.program, solver.by_pair, alpha, hasty=False)
        assert_solves(masses, point, {"equalized_odds": alpha})


@pytest.mark.parametrize("kind", ["dense", "split"])
def test_fixing_settled_cells_changes_nothing(table, kind):
    solver = FrontierSolver(table(kind, 4000, 3, 3))
    hasty = interior.solve_interior(solver.program, solver.by_pair, 0.001, hasty=True)
    assert hasty.gap <= 1e-7
    assert hasty.accuracy == pytest.approx(solver.at(0.001).accuracy, abs=1e-7)


def test_the_interior_method_takes_over_from_a_stalled_search(table, monkeypatch):
    monkeypatch.setattr(columns, "_MOST_RULES", 2)
    masses = table("dense", 40, 2, 2)
    assert_solves(masses, FrontierSolver(masses).at(0.0), {"equalized_odds": 0.0})


@pytest.mark.parametrize("faintness", [1e-5, 1e-6, 1e-7])
def test_groups_that_are_all_but_alike_are_certified_at_alpha_zero(faintness):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        logs = rng.normal(size=(30, 1, 5)) + faintness * rng.normal(size=(30, 6, 5))
        solver = FrontierSolver(rng.random((6, 5)) * np.exp(logs))
        point = solver.at(0.0)
        assert point.gap <= 1e-7
        assert violation(point.confusion, "equalized_odds", 1) <= 1e-7
        assert point.accuracy >= solver.pair_masses.sum(axis=0).max() - 1e-7


def test_an_uncertified_point_is_never_returned(table, monkeypatch):
    monkeypatch.setattr(interior, "_MOST_STEPS", 2)
    with pytest.raises(ConvergenceError, match="could not be certified"):
        FrontierSolver(table("dense", 20, 6, 4)).at(0.0)


@given(kinds, shapes, seeds, st.sampled_from(list(METRICS)))
def test_the_frontier_is_concave_and_rises_to_the_bayes_accuracy(table, kind, shape, seed, metric):
    masses = table(kind, *shape, seed)
    solver = FrontierSolver(masses, fairness=metric)
    values = [point.accuracy for point in solver.curve(np.linspace(0, solver.binding_alpha, 7))]
    assert np.diff(values).min() >= -1e-7
    assert np.diff(values, 2).max() <= 2e-7
    assert values[-1] == pytest.approx(masses.sum(axis=1).max(axis=1).sum())


@given(kinds, shapes, seeds)
def test_order_scale_and_split_cells_do_not_matter(table, kind, shape, seed):
    masses, rng = table(kind, *shape, seed), np.random.default_rng(seed)
    other = np.concatenate([300 * masses, 700 * masses, 0 * masses])
    for axis in range(3):
        other = rng.permutation(other, axis=axis)
    first, second = (FrontierSolver(m).at(0.01).accuracy for m in (masses, other))
    assert first == pytest.approx(second, abs=1e-7)


@given(kinds, shapes, seeds)
def test_merging_cells_never_helps(table, kind, shape, seed):
    masses = table(kind, *shape, seed)
    merged = np.concatenate([masses[:3].sum(axis=0, keepdims=True), masses[3:]])
    fine, coarse = (FrontierSolver(m).at(0.01).accuracy for m in (masses, merged))
    assert coarse <= fine + 1e-7


def test_an_unjudged_group_is_not_constrained(table):
    masses = table("split", 30, 3, 2)
    judged = np.array([[True, True], [True, True], [False, False]])
    share = masses[:, :2].sum()
    expected = (
        share * whole_lp(masses[:, :2], {"equalized_odds": 0}) + masses[:, 2].max(axis=1).sum()
    )
    assert FrontierSolver(masses, judged=judged).at(0.0).accuracy == pytest.approx(expected)


@pytest.mark.parametrize("shape", [(2, 2), (6, 3)])
def test_a_rule_carries_over_to_new_cells(shape):
    rng = np.random.default_rng(0)
    slopes = rng.normal(size=(4, np.prod(shape)))
    odds = np.exp(rng.normal(size=(2, 6000, 4)) @ slopes)
    seen, new = (odds / odds.sum(axis=2, keepdims=True)).reshape(2, -1, *shape)
    point = FrontierSolver(seen).at(0.05)
    decisions = pickle.loads(pickle.dumps(point.rule)).apply(new)
    assert decisions.sum(axis=1) == pytest.approx(1)
    assert accuracy(confusion(new, decisions)) == pytest.approx(point.accuracy, abs=0.01)
    assert violation(confusion(new, decisions), "equalized_odds", 1) < 0.1


def test_influences_are_the_derivatives_of_the_optimum(table):
    masses = table("dense", 30, 3, 2)
    solver = FrontierSolver(masses)
    point = solver.at(0.02)
    influence = solver.program.influence(point.prices, point.confusion)
    decisions, step = point.rule.apply(masses), 1e-4
    for place in [(3, 0, 0), (7, 1, 1), (20, 2, 0)]:
        nudged = masses.copy()
        nudged[place] += step
        slope = (whole_lp(nudged, {"equalized_odds": 0.02}) - point.accuracy) / step
        expected = influence[place[1:]] @ decisions[place[0]] - point.accuracy
        assert slope == pytest.approx(expected, abs=2e-3)


def test_threads_do_not_change_the_answer(table, monkeypatch):
    def solve(threads):
        monkeypatch.setenv("FAIRBOUND_THREADS", threads)
        return [p.accuracy for p in FrontierSolver(table("dense", 50, 6, 3)).curve([0, 0.01, 0.02])]

    assert solve("1") == solve("3")


@pytest.mark.parametrize(
    ("masses", "message"),
    [
        (np.ones((3, 2)), "cell, group, label"),
        (np.zeros((0, 2, 2)), "above zero"),
        (np.full((2, 2, 2), np.nan), "finite"),
        (np.array([[[2, -1], [1, 1]]]), "not negative"),
        (np.ones((1, 50, 10)), "50 groups and 10 labels"),
    ],
)
def test_bad_masses_are_refused(masses, message):
    with pytest.raises(InputError, match=message):
        FrontierSolver(masses)
