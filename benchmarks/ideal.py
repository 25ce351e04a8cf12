"""What an estimator would report from a sample if its model were the true posterior.

Its only error is the sampling of the rows. In large samples, no estimator that leaves the posterior
free has less, so it shows how much of our error better models could remove.
"""

from functools import cache

import numpy as np

from fairbound.analyses.measures import MEASURES
from fairbound.analyses.quantities import read_quantities
from fairbound.data import Options, load
from fairbound.estimators.estimate import Estimate, observe
from fairbound.solvers.frontier import FrontierSolver, confusion


class Ideal:
    """The true posterior of `world`, scored on the rows of `frame`."""

    def __init__(self, world, frame):
        numbered = frame.assign(row=np.arange(len(frame)))
        self.rows = load(numbered, Options("label", "group", features="row")).rows()
        self.world, self.frame = world, frame.iloc[self.rows.columns[0].numbers.astype(int)]

    def impacts(self, measures):
        """`{measure: {column: bits}}`"""
        wanted = {name: MEASURES[name].factors[0] for name in measures}

        @cache
        def read(subset):
            return read_quantities(self._estimate(subset), wanted.values(), len(self.rows))

        return {
            name: self.world.shapley(lambda subset, q=q: read(subset)[q].value if subset else 0.0)
            for name, q in wanted.items()
        }

    def frontier_error(self):
        """The worst error above alpha 0, where the prices can be unbounded."""
        estimate = self._estimate(self.world.informative)
        solver, errors = FrontierSolver(estimate.fitted), []
        for alpha, true in self.world.frontier().items():
            if alpha > 0:
                point = solver.at(alpha)
                seen = confusion(estimate.observed, point.rule.apply(estimate.fitted))
                influence = solver.program.influence(point.prices, point.confusion)
                errors.append(point.accuracy + np.vdot(influence, seen - point.confusion) - true)
        return np.abs(errors).max()

    def _estimate(self, subset):
        cell = np.arange(len(self.rows), dtype=np.int32)
        fitted = self.world.posterior(self.frame, subset) / len(cell)
        return Estimate(fitted, observe(self.rows, cell, len(cell)), cell, self.rows)
