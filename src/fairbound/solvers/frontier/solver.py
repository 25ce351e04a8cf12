"""Solve the frontier of one table at any alpha, and certify each point."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from fairbound.arrays import Flags, Floats
from fairbound.errors import ConvergenceError, InputError
from fairbound.solvers.frontier.columns import ColumnGeneration
from fairbound.solvers.frontier.merging import merge_cells
from fairbound.solvers.frontier.metrics import metric_names, violation
from fairbound.solvers.frontier.program import TOLERANCE, Point, Program
from fairbound.solvers.frontier.rule import Rule

if TYPE_CHECKING:
    from fairbound.solvers.frontier.interior import InteriorPoint

MOST_CONFUSION_ENTRIES = 4000
_MOST_PRICES_FOR_COLUMNS = 16


class FrontierSolver:
    """The best accuracy on `masses[cell, group, label]` of any randomised rule of the cell.

    At each alpha, every metric in `fairness` has a violation of at most alpha, and every metric
    in `limits` at most its level. A rate that rests on no pair marked in `judged[group, label]` is
    left free.

    >>> masses = np.array([[[4, 0], [1, 1]], [[1, 3], [0, 0]]])
    >>> solver = FrontierSolver(masses, fairness="demographic_parity")
    >>> [round(point.accuracy, 3) for point in solver.curve([0, 0.25, 1])]
    [0.6, 0.7, 0.8]
    """

    def __init__(
        self,
        masses: Floats,
        *,
        fairness: str | Sequence[str] = "equalized_odds",
        limits: Mapping[str, float] | None = None,
        favorable: int = 1,
        judged: Flags | None = None,
    ) -> None:
        masses = np.asarray(masses, dtype=np.float64)
        _check(masses)
        self.fairness, self.favorable, self.judged = metric_names(fairness), favorable, judged
        metric_names(list(limits or {}))
        self.by_pair = merge_cells(masses)
        self.pair_masses = self.by_pair.sum(axis=1).reshape(masses.shape[1:])
        self.program = Program(self.pair_masses, self.fairness, limits or {}, favorable, judged)
        self._solved: dict[float, Point] = {}

    @cached_property
    def unconstrained(self) -> Point:
        """The most accurate rule, whatever its fairness. A tie goes to the commoner label."""
        program = self.program
        prices = np.zeros(len(program))
        rarity = np.argsort(np.argsort(-self.pair_masses.sum(axis=0), kind="stable"))
        rule = Rule(np.ones(1), program.scores(prices)[None] - 1e-12 * rarity)
        confusion = (self.by_pair @ rule.apply(self.by_pair.T)).reshape(rule.scores.shape[1:])
        return Point(1.0, float(np.einsum("ayy->", confusion)), 0.0, confusion, rule, prices)

    @cached_property
    def loosest(self) -> Point:
        """The point at which only the `limits` hold."""
        return self._solve(1.0, self.unconstrained)

    @cached_property
    def binding_alpha(self) -> float:
        """The violation of the loosest rule. No alpha from here up costs anything."""
        return self._violation(self.loosest)

    def at(self, alpha: float) -> Point:
        """The certified optimum at this alpha."""
        if alpha not in self._solved:
            self._solved[alpha] = self._solve(alpha, self.loosest)
        return self._solved[alpha]

    def curve(self, alphas: Sequence[float]) -> list[Point]:
        """The point at each alpha, in the order asked."""
        for alpha in sorted(alphas, reverse=True):
            self.at(alpha)
        return [self.at(alpha) for alpha in alphas]

    def _violation(self, point: Point) -> float:
        return float(violation(point.confusion, self.fairness, self.favorable, self.judged))

    def _solve(self, alpha: float, looser: Point) -> Point:
        if self.program.excess(looser.confusion, alpha) <= 1e-12:
            return replace(looser, alpha=alpha)
        nearest = min(self._solved.values(), key=lambda p: abs(p.alpha - alpha), default=looser)
        for method in self._methods():
            point = method.solve(alpha, nearest.prices)
            excess = self.program.excess(point.confusion, alpha)
            if point.gap <= TOLERANCE and excess <= TOLERANCE:
                return point
        raise ConvergenceError(
            f"The frontier at alpha {alpha:g} could not be certified: its rule is within "
            f"{point.gap:.1e} of the bound, and {excess:.1e} over the limit."
        )

    def _methods(self) -> "Iterator[ColumnGeneration | InteriorPoint]":
        if self.program.followers.sum() <= _MOST_PRICES_FOR_COLUMNS:
            yield self._columns
        yield self._interior

    @cached_property
    def _columns(self) -> ColumnGeneration:
        return ColumnGeneration(self.program, self.by_pair)

    @cached_property
    def _interior(self) -> "InteriorPoint":
        from fairbound.solvers.frontier.interior import InteriorPoint  # It loads SciPy.

        return InteriorPoint(self.program, self.by_pair)


def _check(masses: Floats) -> None:
    if masses.ndim != 3 or masses.shape[2] < 2:
        raise InputError(
            f"Masses must be [cell, group, label] with two labels or more, not {masses.shape}."
        )
    if not (0 < masses.sum() < np.inf and masses.min() >= 0):
        raise InputError("Masses must be finite and not negative, and some must be above zero.")
    groups, labels = masses.shape[1:]
    if groups * labels**2 > MOST_CONFUSION_ENTRIES:
        raise InputError(
            f"The frontier takes groups × labels² up to {MOST_CONFUSION_ENTRIES:,}, and this table "
            f"has {groups} groups and {labels} labels. Pool some groups or labels."
        )
