"""Solve the frontier of one table at any alpha, and certify each point."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from fairbound.arrays import Flags, Floats
from fairbound.errors import ConvergenceError, InputError
from fairbound.progress import progress_bar
from fairbound.solvers.frontier.columns import ColumnGeneration
from fairbound.solvers.frontier.merging import merge_cells
from fairbound.solvers.frontier.metrics import metric_names, violation
from fairbound.solvers.frontier.program import TOLERANCE, Point, Program
from fairbound.solvers.frontier.rule import Rule
from fairbound.threads import in_threads, one_blas_thread

_MOST_PRICES_FOR_COLUMNS = 20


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

    most_entries = 4000
    _remedy = "Pool some groups or labels with recode=."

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
        self.check_size(*masses.shape[1:])
        self.fairness, self.favorable, self.judged = metric_names(fairness), favorable, judged
        metric_names(list(limits or {}))
        self.by_pair = merge_cells(masses)
        self.pair_masses = self.by_pair.sum(axis=1).reshape(masses.shape[1:])
        self.program = Program(self.pair_masses, self.fairness, limits or {}, favorable, judged)
        self._solved: dict[float, Point] = {}

    @classmethod
    def check_size(cls, groups: int, labels: int) -> None:
        """Refuse a program with more confusion masses than this method can handle."""
        if groups * labels**2 > cls.most_entries:
            raise InputError(
                f"This method of solving the frontier takes groups × labels² up to "
                f"{cls.most_entries:,}, and the table has {groups} groups and {labels} labels. "
                f"{cls._remedy}"
            )

    @cached_property
    def unconstrained(self) -> Point:
        """The most accurate rule, whatever its fairness. A tie goes to the commoner label."""
        program = self.program
        prices = np.zeros(len(program))
        rarity = np.argsort(np.argsort(-self.pair_masses.sum(axis=0), kind="stable"))
        rule = Rule(np.ones(1), program.scores(prices)[None] - 1e-12 * rarity)
        confusion = rule.confusion(self.by_pair)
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
        loosest_first = sorted({*alphas} - {*self._solved}, reverse=True)
        if self._suits_columns or len(loosest_first) < 2:
            for alpha in loosest_first:
                self.at(alpha)
        else:
            self._solve_in_threads(loosest_first)
        return [self.at(alpha) for alpha in alphas]

    def _solve_in_threads(self, alphas: Sequence[float]) -> None:
        """Interior-point solves are independent, and each runs best on one core."""
        with one_blas_thread(), progress_bar("Solving the frontier") as advance:
            solve = partial(self._solve, looser=self.loosest)
            for done, point in enumerate(in_threads(solve, alphas), 1):
                self._solved[point.alpha] = point
                advance(done / len(alphas))

    def _violation(self, point: Point) -> float:
        return float(violation(point.confusion, self.fairness, self.favorable, self.judged))

    def _solve(self, alpha: float, looser: Point) -> Point:
        if self.program.excess(looser.confusion, alpha) <= 1e-12:
            return replace(looser, alpha=alpha)
        for point in self._attempts(alpha):
            excess = self.program.excess(point.confusion, alpha)
            if point.gap <= TOLERANCE and excess <= TOLERANCE:
                return point
        raise ConvergenceError(
            f"The frontier at alpha {alpha:g} could not be certified: its rule is within "
            f"{point.gap:.1e} of the bound, and {excess:.1e} over the limit."
        )

    def _attempts(self, alpha: float) -> Iterator[Point]:
        """Solutions by ever surer and slower methods."""
        if self._suits_columns:
            yield self._columns.solve(alpha)
        from fairbound.solvers.frontier import interior  # It loads SciPy.

        if self.by_pair.shape[1] > interior.FEW_CELLS:
            yield interior.solve_interior(self.program, self.by_pair, alpha, hasty=True)
        yield interior.solve_interior(self.program, self.by_pair, alpha, hasty=False)
        # Groups that are all but alike make shut windows nearly repeat one another, which sends the
        # prices past what rounding allows. Opening them within the tolerance bounds the prices.
        yield interior.solve_interior(
            self.program, self.by_pair, alpha, hasty=False, least_width=0.8 * TOLERANCE
        )

    @property
    def _suits_columns(self) -> bool:
        return bool(self.program.followers.sum() <= _MOST_PRICES_FOR_COLUMNS)

    @cached_property
    def _columns(self) -> ColumnGeneration:
        return ColumnGeneration(self.program, self.by_pair)


def _check(masses: Floats) -> None:
    if masses.ndim != 3 or masses.shape[2] < 2:
        raise InputError(
            f"Masses must be [cell, group, label] with two labels or more, not {masses.shape}."
        )
    if not (0 < masses.sum() < np.inf and masses.min() >= 0):
        raise InputError("Masses must be finite and not negative, and some must be above zero.")
