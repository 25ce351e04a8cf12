"""The public `frontier` function and its result."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from fairbound.analyses.fit import Fit, fit_table
from fairbound.analyses.frontier.curve import Curve
from fairbound.analyses.frontier.levels import best_accuracy, default_alphas, levels_at
from fairbound.analyses.frontier.rates import FEW_PEOPLE, TINY, pair_sums, rate_sizes, wilson
from fairbound.analyses.frontier.request import Request, check_request
from fairbound.analyses.result import Interval, Result
from fairbound.arrays import Flags, Floats
from fairbound.data import Common, Options
from fairbound.data.disclosure import Withheld
from fairbound.errors import listed
from fairbound.solvers.frontier import group_rates, violation
from fairbound.solvers.frontier.blackwell import CLOSE_ENOUGH
from fairbound.solvers.frontier.metrics import rates_of

if TYPE_CHECKING:
    import pandas as pd

Rates = dict[str, dict[str, dict[str, Interval]]]


@dataclass(frozen=True)
class FrontierPoint:
    """The best `accuracy` at one alpha, between `low` and `high`.

    `cost` is its distance below the unconstrained accuracy. `violation` and
    `rates[metric][rate][group]` are what its rule realised on the observed rows. `gap` is the
    solver's certificate, on the fitted table. Blackwell's method fills `history` with its bound
    after each round.
    """

    alpha: float
    accuracy: float
    low: float
    high: float
    cost: Interval
    violation: float
    gap: float
    rates: Rates
    history: tuple[float, ...]

    def to_dict(self, withheld: Withheld) -> dict[str, Any]:
        """The point as plain JSON values.

        Withheld rates are absent, and not null, since which rates a group has tells its labels.
        """
        given_rare = tuple(f" given {label}" for label in withheld.labels)
        rates = {
            metric: {
                name: {
                    g: rate._asdict() for g, rate in by_group.items() if g not in withheld.groups
                }
                for name, by_group in by_name.items()
                if not name.endswith(given_rare)
            }
            for metric, by_name in self.rates.items()
        }
        plain = {**vars(self), "cost": self.cost._asdict(), "rates": rates}
        history = plain.pop("history")
        return {**plain, "history": list(history)} if history else plain


@dataclass(frozen=True, repr=False)
class Frontier(Result):
    """The best accuracy at each level of fairness. It is `exact` only for a counted table."""

    kind = "frontier"
    request: Request
    exact: bool
    floor: float
    binding_alpha: float
    unconstrained: Interval
    unconstrained_violation: float
    small_groups: tuple[str, ...]
    points: tuple[FrontierPoint, ...]

    def content(self) -> dict[str, Any]:
        best, withheld = self.unconstrained, Withheld(**self.about["withheld"])
        return {
            "fairness": list(self.request.fairness),
            "limits": dict(self.request.limits),
            "use_sensitive": self.request.use_sensitive,
            "method": self.request.method,
            "exact": self.exact,
            "floor": self.floor,
            "binding_alpha": self.binding_alpha,
            "unconstrained": {
                "accuracy": best.value,
                "low": best.low,
                "high": best.high,
                "violation": self.unconstrained_violation,
            },
            "small_groups": list(self.small_groups),
            "points": [point.to_dict(withheld) for point in self.points],
        }

    def to_frame(self) -> "pd.DataFrame":
        """One row for each alpha."""
        import pandas as pd

        names = ["alpha", "accuracy", "low", "high", "cost", "cost_low", "cost_high", "violation"]
        rows = [(p.alpha, p.accuracy, p.low, p.high, *p.cost, p.violation) for p in self.points]
        return pd.DataFrame(rows, columns=names)


def frontier(
    data: object,
    *,
    label: str,
    sensitive: str | Sequence[str],
    fairness: str | Sequence[str] = "equalized_odds",
    alphas: float | Iterable[float] | None = None,
    limits: Mapping[str, float] | None = None,
    use_sensitive: bool = False,
    method: str = "exact",
    **options: Unpack[Common],
) -> Frontier:
    """The best accuracy that any classifier can reach on this data, at each level of fairness.

    At each of `alphas` it maximises accuracy over all randomised classifiers whose violation of
    each metric in `fairness` is at most alpha. A violation is the largest difference in a rate
    between two groups. This is FairFront (Wang, He, Gao and Calmon, NeurIPS 2023).

    Parameters
    ----------
    fairness
        `demographic_parity`, `equalized_odds`, `equal_opportunity` or `accuracy_equality`, or a
        list of them.
    alphas
        Levels from 0 to 1. By default, round steps from 0 to where the constraint stops binding.
    limits
        Further metrics, each held to its own fixed level.
    use_sensitive
        Whether the classifier may see the group.
    method
        `exact` solves the linear program. `blackwell` bounds it from above by the authors' cuts.

    Examples
    --------
    >>> import fairbound as fb
    >>> curve = fb.frontier(
    ...     fb.datasets.adult(), label="income", sensitive="sex", alphas=[0, 1],
    ...     features=["education", "relationship"], estimator="counts",
    ... )
    >>> [round(point.accuracy, 2) for point in curve.points]
    [0.81, 0.82]
    """
    request = check_request(
        fairness=fairness, alphas=alphas, limits=limits, use_sensitive=use_sensitive, method=method
    )
    fit = fit_table(data, Options(label, sensitive, **options), check=request.check_size)
    return frontier_of(fit, **vars(request))


def frontier_of(
    fit: Fit,
    *,
    fairness: str | Sequence[str] = "equalized_odds",
    alphas: float | Iterable[float] | None = None,
    limits: Mapping[str, float] | None = None,
    use_sensitive: bool = False,
    method: str = "exact",
) -> Frontier:
    """`frontier` on a table that is already fitted."""
    request = check_request(
        fairness=fairness, alphas=alphas, limits=limits, use_sensitive=use_sensitive, method=method
    )
    estimate = fit.estimator.best_estimate()
    curve = Curve(estimate, request, spare_tiny=spares_tiny(fit), pool_rows=True)
    return describe(fit, curve, request.alphas or default_alphas(curve))


def spares_tiny(fit: Fit) -> bool:
    """Whoever asks for `counts` by name gets the program of the table just as it stands."""
    return fit.options.estimator != "counts"


def describe(fit: Fit, curve: Curve, alphas: Sequence[float]) -> Frontier:
    """The curve's points at these alphas."""
    request, rows = curve.request, curve.rows
    levels = levels_at(curve, alphas)
    readings = [curve.at(alpha) for alpha in alphas]
    confusions = np.array([reading.confusion for reading in [*readings, curve.unconstrained]])
    *violations, loosest = violation(confusions, request.fairness, rows.favorable, curve.judged)
    points = []
    for reading, level, realised, rates in zip(
        readings, levels, violations, _rates(curve, confusions[:-1]), strict=True
    ):
        point = reading.point
        shift = level.accuracy.value - point.accuracy
        history = tuple(min(bound + shift, 1.0) for bound in point.history)
        points.append(
            FrontierPoint(
                point.alpha, *level.accuracy, level.cost, float(realised), point.gap, rates, history
            )
        )
    small = _named(rows.groups, ((curve.sizes > 0) & (curve.sizes < FEW_PEOPLE - 1e-6)).T)
    return Frontier(
        about=fit.about(_warnings(curve, small, points)),
        request=request,
        exact=curve.estimate.counted and request.method == "exact",
        floor=curve.floor,
        binding_alpha=curve.solver.binding_alpha,
        unconstrained=best_accuracy(curve),
        unconstrained_violation=float(loosest),
        small_groups=small,
        points=tuple(points),
    )


def _named(groups: Sequence[str], marks: Flags) -> tuple[str, ...]:
    """The groups that have any of `marks[group, :]`."""
    return tuple(name for name, own in zip(groups, marks, strict=True) if own.any())


def _rates(curve: Curve, confusions: Floats) -> list[Rates]:
    """The group rates of each of `confusions[point]`."""
    rows = curve.rows
    every: list[Rates] = [{} for _ in confusions]
    for metric in curve.metrics:
        compared = rates_of((metric,), len(rows.labels), rows.favorable)
        names = [rate.name(rows.labels) for rate in compared]
        values = group_rates(confusions, metric, rows.favorable).clip(0, 1)
        table = np.stack([values, *wilson(values, rate_sizes(rows, [metric]))], axis=-1)
        for rates, of_point in zip(every, table.tolist(), strict=True):
            rates[metric] = {
                name: {
                    group: Interval(*rate)
                    for group, rate in zip(rows.groups, of_rate, strict=True)
                    if rate[0] >= 0
                }
                for name, of_rate in zip(names, of_point, strict=True)
            }
    return every


def _warnings(curve: Curve, small: Sequence[str], points: Sequence[FrontierPoint]) -> list[str]:
    rows, warnings = curve.rows, []
    if small:
        warnings.append(
            f"Too small to judge: {listed(small)}. Some of their rates rest on fewer than "
            f"{FEW_PEOPLE} people, so their intervals are wide. Pool groups with recode= or choose "
            "them with groups=."
        )
    is_judged = np.True_ if curve.judged is None else curve.judged
    if spared := _named(rows.groups, (pair_sums(rows, rows.weight) > 0) & ~is_judged):
        warnings.append(
            f"The frontier does not constrain those rates of {listed(spared)} that rest on "
            f"fewer than {TINY} people. estimator='counts' constrains every rate."
        )
    if loose := [point.alpha for point in points if point.history and point.gap > CLOSE_ENOUGH]:
        warnings.append(
            f"Blackwell's method ran out of rounds at alpha {listed(loose)}, so its bound may be "
            "loose there. method='exact' has no such limit."
        )
    return warnings
