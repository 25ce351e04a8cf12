import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from fairbound.solvers.frontier import METRICS, FrontierSolver, accuracy, confusion, violation
from fairbound.solvers.frontier.ramp import RAMP, RampRule, RampSolver


def without_margins(exact):
    return RampSolver(exact, np.zeros((exact.program.rate.max() + 1, exact.program.groups)))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.integers(0, 10_000),
    st.sampled_from([(3, 2, 2), (40, 2, 2), (300, 4, 2), (200, 3, 3)]),
    st.sampled_from(sorted(METRICS)),
    st.booleans(),
)
def test_it_meets_the_limit_and_is_near_the_exact_frontier(seed, shape, fairness, aware):
    masses = np.random.default_rng(seed).gamma(0.7, size=shape)
    if aware:
        masses *= np.eye(shape[1])[np.arange(shape[0]) % shape[1], :, None]
    exact, alphas = FrontierSolver(masses, fairness=fairness), [0.02, 0, 1]
    for alpha, rule in zip(alphas, without_margins(exact).curve(alphas), strict=True):
        reached = confusion(masses, rule.apply(masses))
        assert isinstance(rule, RampRule) == (alpha < exact.binding_alpha - 1e-9)
        assert violation(reached, fairness, 1) <= alpha + 2e-4
        assert accuracy(reached) >= exact.at(alpha).accuracy - RAMP / 4


def test_it_solves_its_quadratic_program():
    masses = np.random.default_rng(1).gamma(1.0, size=(12, 2, 3))
    masses /= masses.sum()
    share, by_group = masses.sum(axis=(1, 2)), masses.sum(axis=2) / masses.sum(axis=(0, 2))

    def loss(flat):
        chance = flat.reshape(12, 3)
        return RAMP / 2 * share @ np.square(chance).sum(axis=1) - np.vdot(masses.sum(1), chance)

    def room(flat):
        gaps = (by_group[:, 0] - by_group[:, 1]) @ flat.reshape(12, 3)
        return np.r_[0.01 - gaps, 0.01 + gaps]

    whole = {"type": "eq", "fun": lambda flat: flat.reshape(12, 3).sum(axis=1) - 1}
    oracle = minimize(
        loss, np.full(36, 1 / 3), method="SLSQP", bounds=[(0, 1)] * 36, tol=1e-13,
        constraints=[whole, {"type": "ineq", "fun": room}], options={"maxiter": 500},
    )  # fmt: skip
    (rule,) = without_margins(FrontierSolver(masses, fairness="demographic_parity")).curve([0.01])
    np.testing.assert_allclose(rule.apply(masses).ravel(), oracle.x, atol=0.005)


@pytest.mark.parametrize(("margins", "gap"), [([0.01, 0.005], 0.045), ([0.01, 0.2], 0.02)])
def test_a_margin_keeps_a_rate_from_the_edge_as_far_as_the_centre(margins, gap):
    risk = np.linspace(0.01, 0.99, 200)
    masses = np.zeros((2, 200, 2, 2))
    for group, density in enumerate([risk, 1 - risk]):
        masses[group, :, group] = density[:, None] * np.c_[1 - risk, risk]
    masses = masses.reshape(400, 2, 2)
    exact = FrontierSolver(masses, fairness="demographic_parity")
    (rule,) = RampSolver(exact, np.array([margins])).curve([0.06])
    reached = confusion(masses, rule.apply(masses))
    assert violation(reached, "demographic_parity", 1) == pytest.approx(gap, abs=2e-4)


def test_a_program_too_large_for_ramps_gets_the_exact_rule():
    masses = np.random.default_rng(0).gamma(0.7, size=(60, 5, 5))
    exact = FrontierSolver(masses)
    assert without_margins(exact).curve([0.05]) == [exact.at(0.05).rule]
