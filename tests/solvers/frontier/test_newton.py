import numpy as np
import pytest

from fairbound.solvers.frontier import FrontierSolver
from fairbound.solvers.frontier.newton import Equations


@pytest.mark.parametrize("density", [0.04, 1.0])
def test_the_normal_matrix_is_how_the_residuals_answer_the_multipliers(density):
    rng = np.random.default_rng(0)
    masses = rng.random((400, 8, 4)) * (rng.random((400, 8, 4)) < density)
    solver = FrontierSolver(masses)
    equations = Equations(solver.program, solver.by_pair, solver.program.widths(0.05))
    ratio = rng.gamma(1.0, size=(4, len(equations.mass)))
    duals = rng.normal(size=equations.count)
    charge = equations.charge(duals)
    moved = ratio * (charge - (ratio * charge).sum(axis=0) / ratio.sum(axis=0))
    np.testing.assert_allclose(equations.normal_matrix(ratio) @ duals, equations.residual(moved))
