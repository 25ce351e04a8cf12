"""A primal-dual interior-point method, for programs with many constraints.

The variables are chances [prediction, cell]. Each constraint adds one more cell, whose chance of
prediction 0 is its rate's height in the window, so that all constraints are equations: a rate less
its height is the same in every group. Eliminating the cells leaves a Newton system in the prices
alone. The barrier weighs each cell by its mass, so on the central path a cell's chances depend only
on its posterior, and the solution is a rule that applies to new cells.
"""

import numpy as np

from fairbound.arrays import Floats
from fairbound.solvers.frontier.newton import Equations, NewtonSystem, Step
from fairbound.solvers.frontier.program import TOLERANCE, Point, Program
from fairbound.solvers.frontier.rule import Rule

#: On no more cells than this, haste saves nothing.
FEW_CELLS = 1000
_MOST_STEPS = 200
_MOST_CENTRING_STEPS = 20
_TO_BOUNDARY = 0.99


def solve_interior(
    program: Program, by_pair: Floats, alpha: float, *, hasty: bool, least_width: float = 0.0
) -> Point:
    """The best point found for masses [pair, cell]. The caller checks its certificate.

    A `hasty` solve fixes each cell's prediction once it seems settled, and is seldom wrong.
    Windows are opened to `least_width`, and the certificate is still that of the true ones.
    """
    softness = TOLERANCE / (4 * program.labels)
    path = _Path(Equations(program, by_pair, np.maximum(program.widths(alpha), least_width)))
    centring_steps = 0
    for _ in range(_MOST_STEPS):
        if path.barrier() > 2 * softness:
            path.descend(softness)
            if hasty and path.equations.cells > FEW_CELLS:
                path.settle()
        elif centring_steps == _MOST_CENTRING_STEPS or path.centre(softness):
            break
        else:
            centring_steps += 1
    prices, confusion = path.equations.prices(path.duals), path.equations.confusion(path.chance)
    rule = Rule(np.ones(1), program.scores(prices)[None], softness)
    if hasty:  # The rule may disagree with a cell that was fixed, so the rule is what is certified.
        confusion = rule.confusion(by_pair)
    value = float(np.einsum("ayy->", confusion))
    gap = max(program.upper_bound(by_pair, prices, alpha) - value, 0.0)
    return Point(alpha, value, gap, confusion, rule, prices)


class _Path:
    """The iterate. `slack[prediction, cell]` is how far that score is below the cell's level."""

    def __init__(self, equations: Equations) -> None:
        self.equations = equations
        reward = equations.reward()
        self.chance = np.full(reward.shape, 1 / len(reward))
        self.slack = reward.max(axis=0) + 0.5 - reward
        self.duals = np.zeros(equations.count)
        self._stride = 1.0

    def barrier(self) -> float:
        return self._mean(self.chance * self.slack)

    def descend(self, least: float) -> None:
        """Take one of Mehrotra's predictor-corrector steps."""
        system = NewtonSystem(self.equations, self.chance, self.slack)
        product = self.chance * self.slack
        trial = system.step(-product)
        primal, dual = _reach(self.chance, trial.chance), _reach(self.slack, trial.slack)
        now = self._mean(product)
        hoped = self._mean(
            (self.chance + primal * trial.chance) * (self.slack + dual * trial.slack)
        )
        target = max(now * min(max((hoped / now) ** 2, 1e-3), 1.0), least)
        self._take(system.step(target - product - min(primal, dual) * trial.chance * trial.slack))

    def centre(self, barrier: float) -> bool:
        """Step towards the central path at this barrier, or return True if already on it."""
        wanted = barrier - self.chance * self.slack
        if np.abs(wanted).max() < 1e-7 * barrier:
            return True
        self._take(NewtonSystem(self.equations, self.chance, self.slack).step(wanted))
        return False

    def settle(self) -> None:
        """Fix the cells whose lead is far beyond what the scores still move in a step."""
        margin = max(3 * self._stride, 100 * self.barrier(), 1e-3)
        is_open = (self.slack < margin).sum(axis=0) != 1
        is_open[self.equations.cells :] = True
        if is_open.mean() < 0.8:
            self.equations.fix(is_open, self.slack.argmin(axis=0))
            self.chance = self.chance.compress(is_open, axis=1)
            self.slack = self.slack.compress(is_open, axis=1)

    def _take(self, step: Step) -> None:
        primal = _reach(self.chance, step.chance / _TO_BOUNDARY)
        dual = _reach(self.slack, step.slack / _TO_BOUNDARY)
        self.chance += primal * step.chance
        self.chance /= self.chance.sum(axis=0)
        self.slack += dual * step.slack
        self.duals += dual * step.duals
        moved = np.abs(step.slack[:, : self.equations.cells]).max(initial=0.0)
        self._stride = max(moved, self._stride / 2)

    def _mean(self, values: Floats) -> float:
        return float(np.average(values.mean(axis=0), weights=self.equations.mass))


def _reach(value: Floats, change: Floats) -> float:
    """The longest step, up to 1, that keeps every value from falling below zero."""
    return float(1 / max(-(change / value).min(), 1.0))
