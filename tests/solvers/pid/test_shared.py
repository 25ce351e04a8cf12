from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fairbound as fb
from fairbound.errors import ConvergenceError
from fairbound.solvers.pid import (
    EVERYTHING,
    binary_shared_information,
    merge_cells,
    require_certified,
    shared_information,
    unique_information,
)
from fairbound.solvers.pid.binary_sources import solve_binary_sources
from fairbound.solvers.pid.binary_target import solve_binary_target
from fairbound.solvers.pid.certificate import lower_bound
from fairbound.solvers.pid.interior import solve_general
from fairbound.table import sizes_of

SHAPES = [(30, 2, 2), (30, 4, 2), (30, 3, 3), (2, 3, 4)]
each_table = pytest.mark.parametrize("shape", SHAPES, ids=str)
each_target = pytest.mark.parametrize("target", range(3))


def random_masses(shape, seed=0):
    masses = np.random.default_rng(seed).gamma(0.7, size=shape) + 0.01
    return masses / masses.sum()


@each_table
@each_target
def test_influence_is_the_gradient(shape, target):
    masses = random_masses(shape)
    direction = masses * np.random.default_rng(1).normal(size=shape)
    direction -= masses * direction.sum()
    _, influence, _ = shared_information(masses, target)
    up, down = (shared_information(masses + h * direction, target)[0] for h in (1e-4, -1e-4))
    assert (influence * direction).sum() == pytest.approx((up - down) / 2e-4, abs=2e-5)


@each_table
@each_target
def test_sparse_counts_with_empty_levels_match_pid(shape, target):
    counts = np.random.default_rng(2).poisson(0.5, (10 * shape[0], *shape[1:]))
    counts[:, 0, 0] = 0
    counts[:, 2:3] = 0
    masses = counts / counts.sum()
    value, influence, gap = shared_information(masses, target)
    assert gap <= 1e-9
    assert value == pytest.approx(fb.pid(np.moveaxis(masses, target, 0)).shared, abs=1e-8)
    assert np.isfinite(influence).all()
    assert (influence * masses).sum() == pytest.approx(value, abs=1e-8)

    merged, place = merge_cells(masses, EVERYTHING, sizes_of(masses))
    assert len(merged) < len(masses)
    assert np.bincount(place, masses[:, 1, 1]) == pytest.approx(merged[:, 1, 1])
    assert shared_information(merged, target)[0] == pytest.approx(value, abs=1e-8)


@each_target
@given(st.integers(1, 60), st.integers(0, 1000))
def test_the_binary_kernel_equals_the_general_entry(target, cells, seed):
    counts = np.random.default_rng(seed).poisson(1, (cells, 2, 2))
    counts[0] += 1
    masses = counts / counts.sum()
    found = binary_shared_information(masses, target)
    for own, expected in zip(found, shared_information(masses, target), strict=True):
        np.testing.assert_allclose(own, expected, atol=1e-12)


@pytest.mark.parametrize("gap", [1e-6, np.nan])
def test_an_uncertain_decomposition_is_refused(gap):
    with pytest.raises(ConvergenceError, match="certified"):
        require_certified(gap)


@each_target
def test_a_single_cell_shares_nothing(target):
    value, influence, gap = shared_information(random_masses((1, 3, 2)), target)
    assert value == gap == 0
    assert not influence.any()


@pytest.mark.parametrize("shape", [(2, 9, 7), (2, 300, 250), (3, 9, 7), (4, 6, 1), (3, 1, 5)])
def test_unique_information_needs_only_the_marginals(shape):
    joint = random_masses(shape)
    joint *= np.random.default_rng(0).gamma(1, size=(*shape[:2], 1))
    joint /= joint.sum()
    found = unique_information(joint.sum(axis=2).T, joint.sum(axis=1).T)
    assert found == pytest.approx(fb.pid(joint).unique_a, abs=1e-8)


@pytest.mark.parametrize(
    ("shape", "solve"), [((2, 9, 4), solve_binary_target), ((9, 2, 2), solve_binary_sources)]
)
def test_closed_forms_match_the_general_solver(shape, solve):
    for seed in range(20):
        joint = random_masses(shape, seed)
        tu, tv = joint.sum(axis=2), joint.sum(axis=1)
        general = min(value for value, _, _ in islice(solve_general(tu, tv, 1e-10), 5))
        assert solve(tu, tv)[0] == pytest.approx(general, abs=1e-9)


@pytest.mark.parametrize("shape", [(2, 6, 5), (2, 260, 210), (4, 3, 5)])
def test_the_bound_holds_for_any_multipliers(shape):
    joint, rng = random_masses(shape), np.random.default_rng(0)
    tu, tv = joint.sum(axis=2), joint.sum(axis=1)
    binary = shape[0] == 2
    minimum, lam, mu = solve_binary_target(tu, tv) if binary else next(solve_general(tu, tv, 1e-10))
    for noise in (1e-3, 0.1, 2):
        wrong_lam, wrong_mu = rng.normal(lam, noise), rng.normal(mu, noise)
        largest = np.exp(wrong_lam[:, :, None] + wrong_mu[:, None, :]).sum(axis=0).max(axis=1)
        by_formula = (tu * (wrong_lam - largest + 1)).sum() + (tv * wrong_mu).sum()
        assert lower_bound(tu, tv, wrong_lam, wrong_mu) == pytest.approx(by_formula)
        assert by_formula < minimum - noise**2 / 100
