"""The algorithm of Wang, He, Gao and Calmon: relax, then cut with Blackwell's inequalities.

Confusion masses [pair, prediction] can be achieved exactly when, for any k pieces a_i in [-1, 1],

    Σ_prediction max_i a_i·confusion[:, prediction]  ≤  Σ_cell max_i a_i·masses[:, cell].

Each round maximises accuracy under the inequalities found so far, which gives an upper bound, and
then searches for pieces that the maximiser violates. It uses neither of the exact methods.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from fairbound.arrays import Floats
from fairbound.solvers.frontier.cutting.hull import ACHIEVABLE, Hull, Separation
from fairbound.solvers.frontier.cutting.relaxation import FairChannels, Relaxation
from fairbound.solvers.frontier.cutting.search import Search
from fairbound.solvers.frontier.program import Point
from fairbound.solvers.frontier.rule import Rule
from fairbound.solvers.frontier.solver import FrontierSolver

#: A point whose `gap` is no more than this counts as converged.
CLOSE_ENOUGH = 1e-6
# The bound is known only to the linear program's tolerance, so a rival may fall this far short.
_ROUNDING = 5e-8
_MOST_ROUNDS = 100
_MOST_PASSES = 10_000


class BlackwellSolver(FrontierSolver):
    """Each point's `accuracy` is an upper bound on the frontier, and `history` the bound by round.

    Its `rule` is achievable, and `gap` is how far that rule is from a fair one that would reach
    the bound, summed over every P(prediction | group, label).

    >>> masses = np.array([[[4, 0], [1, 1]], [[1, 3], [0, 0]]])
    >>> point = BlackwellSolver(masses, fairness="demographic_parity").at(0.25)
    >>> round(point.history[0], 3), round(point.accuracy, 3)
    (1.0, 0.7)
    """

    most_entries = 100
    _remedy = "Use method='exact'."

    @cached_property
    def loosest(self) -> Point:
        is_free = self.program.excess(self.unconstrained.confusion, 1.0) <= 0
        return self.unconstrained if is_free else self.at(1.0)

    def at(self, alpha: float) -> Point:
        if alpha not in self._solved:
            self._solved[alpha] = self._cut_down(alpha)
        return self._solved[alpha]

    def curve(self, alphas: Sequence[float]) -> list[Point]:
        return [self.at(alpha) for alpha in alphas]

    def _cut_down(self, alpha: float) -> Point:
        shares = self.pair_masses.ravel()
        likelihoods = self.by_pair[shares > 0] / shares[shares > 0, None]
        fair = FairChannels(self.program, shares, alpha)
        relaxation, rivals = Relaxation(fair, likelihoods), _Rivals(fair, likelihoods)
        search = Search(likelihoods, self.program.labels)
        history = [1.0]
        while True:
            bound, maximiser, prices = relaxation.solve()
            history.append(min(bound, history[-1]))
            pieces, _, distance = rivals.separate(history[-1])
            if distance < ACHIEVABLE or len(history) > _MOST_ROUNDS or rivals.is_spent:
                break
            for cut in [*search.cuts(maximiser), pieces]:
                relaxation.cut(cut)
        rule = self._rule(*rivals.hull.nearest())
        confusion = rule.confusion(self.by_pair)
        return Point(alpha, history[-1], distance, confusion, rule, prices, tuple(history[1:]))

    def _rule(self, mixture: Floats, on_likelihoods: Floats) -> Rule:
        """The same mixture, with scores [rule, pair, prediction] that apply to masses."""
        shares, labels = self.pair_masses.ravel(), self.program.labels
        scores = np.zeros((len(mixture), len(shares), labels))
        scores[:, shares > 0] = on_likelihoods / shares[shares > 0, None]
        return Rule(mixture, scores.reshape(-1, *self.pair_masses.shape, labels))


class _Rivals:
    """The fair channels that are as accurate as the maximiser, any of which could replace it.

    Cutting off one maximiser a round takes hundreds of rounds beyond a few groups and labels. So
    each round also takes the tied step at the rival that is nearest to being achievable. That cut
    removes all of them. Where there is none, one is achievable, and the bound is the frontier.
    """

    def __init__(self, fair: FairChannels, likelihoods: Floats) -> None:
        self._lp = fair.linear_program(np.zeros_like(fair.accuracy))
        (self._accuracy_row,) = self._lp.add_rows(fair.accuracy[None], 0.0, np.inf)
        self.hull = Hull(self._lp, likelihoods, fair.program.labels)

    @property
    def is_spent(self) -> bool:
        return self.hull.passes >= _MOST_PASSES

    def separate(self, bound: float) -> Separation:
        self._lp.set_least(self._accuracy_row, bound - _ROUNDING)
        return self.hull.separate(_MOST_PASSES - self.hull.passes)
