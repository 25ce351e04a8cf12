"""The algorithm of Wang, He, Gao and Calmon: relax, then cut with Blackwell's inequalities.

Confusion masses C[pair, prediction] can be achieved exactly when, for any pieces a_i in [-1, 1],

    Σ_prediction max_i a_i·C[:, prediction]  ≤  Σ_cell max_i a_i·masses[:, cell].

Each round maximises accuracy under the inequalities found so far, which gives an upper bound, and
then searches for pieces that the maximiser violates. It uses neither of the exact methods.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from fairbound.arrays import Floats
from fairbound.solvers.frontier.linear import GrowingProgram
from fairbound.solvers.frontier.program import Point
from fairbound.solvers.frontier.rule import Rule
from fairbound.solvers.frontier.solver import FrontierSolver

#: A point this near the achievable set, in total mass, counts as converged.
CLOSE_ENOUGH = 1e-5
_TARGET_DISTANCE = 1e-8
_MOST_ROUNDS = 300
_MOST_PASSES = 3000
# A search stops at a cut that is certainly this share of the deepest one.
_DEPTH = 0.5


class BlackwellSolver(FrontierSolver):
    """Each point's `accuracy` is an upper bound on the frontier, and `history` the bound by round.

    Its `rule` is the nearest achievable one that the search met, and `gap` the distance to that
    rule, in total confusion mass.
    """

    most_entries = 64
    _remedy = "Use method='exact'."

    @cached_property
    def binding_alpha(self) -> float:
        return self._violation(self.unconstrained)

    def at(self, alpha: float) -> Point:
        if alpha not in self._solved:
            self._solved[alpha] = self._cut_down(alpha)
        return self._solved[alpha]

    def curve(self, alphas: Sequence[float]) -> list[Point]:
        return [self.at(alpha) for alpha in alphas]

    def _cut_down(self, alpha: float) -> Point:
        program = self.program
        relaxation, search = _Relaxation(self, alpha), _Search(self.by_pair, program.labels)
        history = [1.0]
        while True:
            bound, relaxed, prices = relaxation.solve()
            history.append(min(bound, history[-1]))
            pieces, distance = search.separate(relaxed)
            is_spent = len(history) > _MOST_ROUNDS or search.passes >= _MOST_PASSES
            if distance < _TARGET_DISTANCE or is_spent:
                break
            relaxation.cut(pieces, _ceiling(pieces, self.by_pair))
        shares, scores = search.nearest()
        rule = Rule(shares, scores.reshape(-1, program.groups, program.labels, program.labels))
        confusion = rule.confusion(self.by_pair)
        return Point(alpha, history[-1], distance, confusion, rule, prices, tuple(history[1:]))


def _ceiling(pieces: Floats, by_pair: Floats) -> float:
    """The right side of Blackwell's inequality, for `pieces[pair, piece]`."""
    return float((pieces.T @ by_pair).max(axis=0).sum())


class _Relaxation:
    """The outer program. Its variables are C[pair, prediction], then each window's bottom."""

    def __init__(self, solver: FrontierSolver, alpha: float) -> None:
        program = self._program = solver.program
        pairs, labels = len(solver.by_pair), program.labels
        windows = program.windows()
        self._size = pairs * labels
        self._lp = GrowingProgram()
        self._lp.add_variables(program.scores(np.zeros(len(program))).ravel(), 0.0, 1.0)
        self._lp.add_variables(np.zeros(len(windows)), 0.0, 1.0)
        rates = program.matrix().reshape(len(program), self._size)
        self._lp.add_rows(np.hstack([rates, -windows.T]), 0.0, program.widths(alpha))
        totals = solver.pair_masses.ravel()
        self._lp.add_rows(np.eye(pairs).repeat(labels, axis=1), totals, totals)

    def solve(self) -> tuple[float, Floats, Floats]:
        """The bound, the C[pair, prediction] that attains it, and the constraints' prices."""
        bound, values, duals = self._lp.maximise()
        relaxed = values[: self._size].reshape(-1, self._program.labels)
        return bound, relaxed, duals[: len(self._program)]

    def cut(self, pieces: Floats, ceiling: float) -> None:
        """Add the inequality, with a new variable above every piece for each prediction."""
        labels, count = self._program.labels, pieces.shape[1]
        tops = self._lp.add_variables(np.zeros(labels), -1.0, 1.0)
        columns = np.concatenate([np.arange(self._size), tops])
        by_piece = np.kron(pieces.T, np.eye(labels))
        self._lp.add_rows(
            np.hstack([by_piece, -np.tile(np.eye(labels), (count, 1))]), -np.inf, 0.0, columns
        )
        self._lp.add_rows(np.ones((1, labels)), -np.inf, ceiling, tops)


class _Search:
    """The difference-of-convex search for the most violated inequality.

    The convex-concave procedure ties each prediction to its best piece, and solves the convex
    problem that is left. Started with piece i tied to prediction i, that problem already has the
    deepest cut of all: any other tying, of any number of pieces, is the special case in which some
    of these are equal. So the search has one piece for each label, and takes one step.

    That step is solved by cutting planes on the convex side. Each plane is the confusion of the
    rule that follows some pieces, and stays valid from round to round.
    """

    def __init__(self, by_pair: Floats, labels: int) -> None:
        self._by_pair, self._shape = by_pair, (len(by_pair), labels)
        self._lp = GrowingProgram()
        self._lp.add_variables(np.zeros(len(by_pair) * labels), -1.0, 1.0)
        self._lp.add_variables(np.array([-1.0]), -np.inf, np.inf)
        self._tried: list[Floats] = []
        self._shares = np.zeros(0)
        self.passes = 0
        self._add_plane(np.zeros(self._shape))

    def separate(self, relaxed: Floats) -> tuple[Floats, float]:
        """Pieces [pair, piece] that cut `relaxed` off, and a bound on how deep any cut can be."""
        self._lp.set_gains(relaxed.ravel())
        while True:
            self._forget_idle_planes()
            distance, values, self._shares = self._lp.maximise()
            pieces = values[:-1].reshape(self._shape)
            if distance < _TARGET_DISTANCE or self.passes >= _MOST_PASSES:
                return pieces, max(distance, 0.0)
            depth = np.vdot(pieces, relaxed - self._add_plane(pieces))
            if depth > _DEPTH * distance:
                return pieces, distance

    def nearest(self) -> tuple[Floats, Floats]:
        """The shares and scores of the mixture of rules that was nearest in the last search."""
        mixed = np.flatnonzero(self._shares > 1e-12)
        return self._shares[mixed] / self._shares[mixed].sum(), np.array(self._tried)[mixed]

    def _forget_idle_planes(self) -> None:
        """The program slows as it grows, so old planes that bear no weight are dropped."""
        recent = 3 * self._shape[0] * self._shape[1] + 30
        if len(self._tried) > 2 * recent:
            idle = np.flatnonzero(self._shares[:-recent] == 0)
            self._lp.delete_rows(idle)
            self._tried = list(np.delete(self._tried, idle, axis=0))

    def _add_plane(self, pieces: Floats) -> Floats:
        # The nudge makes a tie fall the same way wherever the rule is applied.
        scores = pieces - 1e-11 * np.arange(self._shape[1])
        confusion = self._by_pair @ Rule(np.ones(1), scores[None]).apply(self._by_pair.T)
        self._lp.add_rows(np.append(confusion, -1.0)[None], -np.inf, 0.0)
        self._tried.append(scores)
        self.passes += 1
        return np.asarray(confusion)
