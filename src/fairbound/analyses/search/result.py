"""The public `search`, and its result."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Unpack

import numpy as np

from fairbound.analyses.arguments import check_names
from fairbound.analyses.fit import Fit, fit_table
from fairbound.analyses.frontier import check_request
from fairbound.analyses.frontier.curve import Curve
from fairbound.analyses.frontier.result import spares_tiny
from fairbound.analyses.impacts import USUAL_PRECISION
from fairbound.analyses.intervals import Z95
from fairbound.analyses.result import Interval, Result, interval_ends
from fairbound.analyses.search.explore import Explorer, Score, spaced, unbeaten
from fairbound.analyses.search.split import split_rows
from fairbound.analyses.subset import player_positions
from fairbound.analyses.whatif.rule import GAPS, Figure, Judge
from fairbound.analyses.whatif.walk import Subset
from fairbound.data import Common, Options
from fairbound.errors import require_known
from fairbound.progress import progress_bar
from fairbound.threads import in_threads

if TYPE_CHECKING:
    import pandas as pd

# Rows that may be read in all, which takes a few seconds. Each set also costs a fixed number.
_ROW_READINGS = 3e7
_ROWS_A_SET = 800
_FEWEST_SETS = 256
_GREEDY_SETS = 400
_CURVE_STEPS = 5
_ROUNDING = 1e-9


@dataclass(frozen=True)
class ColumnSet:
    """The most accurate rule on these `columns`, scored on rows that did not choose them.

    `frontier_accuracy` is what a model of every column reaches on the same rows when constrained
    to the same gap, and `shortfall` is that less this set's accuracy.
    """

    columns: Sequence[str]
    drop: Sequence[str]
    accuracy: float
    gap: float
    intervals: Mapping[str, Interval]
    chosen_on: Score
    frontier_accuracy: float
    shortfall: Interval

    @property
    def constraining_is_better(self) -> bool:
        """Whether the shortfall is clearly above zero."""
        return self.shortfall.low > 0

    def to_dict(self) -> dict[str, Any]:
        """The set as plain JSON values."""
        return {
            **vars(self),
            "intervals": interval_ends(self.intervals),
            "chosen_on": self.chosen_on._asdict(),
            "shortfall": self.shortfall._asdict(),
            "constraining_is_better": self.constraining_is_better,
        }


@dataclass(frozen=True, repr=False)
class Search(Result):
    """The best `sets` of the `subsets` tried, by rising gap, beside the `baseline` of all columns.

    Columns that were `screened_out` as uninformative are not searched, and stay in every set.
    """

    kind: ClassVar[str] = "search"
    sets: Sequence[ColumnSet]
    baseline: ColumnSet
    frontier: Sequence[Mapping[str, float]]
    gap: str
    keep: Sequence[str]
    screened_out: Sequence[str]
    method: str
    subsets: int
    choosing_share: float
    rows_scored: int
    label_floor: float

    def content(self) -> dict[str, Any]:
        return {
            **{key: value for key, value in vars(self).items() if key != "about"},
            "fairness": GAPS[self.gap],
            "sets": [own.to_dict() for own in self.sets],
            "baseline": self.baseline.to_dict(),
        }

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        figures = ("accuracy", "gap", "shortfall")
        return pd.DataFrame(
            [
                [
                    ", ".join(own.drop),
                    *own.intervals["accuracy"],
                    *own.intervals["gap"],
                    *own.shortfall,
                ]
                for own in [self.baseline, *self.sets]
            ],
            columns=["drop", *(name + end for name in figures for end in ("", "_low", "_high"))],
        )


def search(
    data: object,
    *,
    label: str,
    sensitive: str | Sequence[str],
    gap: str = "eo_gap",
    keep: str | Sequence[str] = (),
    **options: Unpack[Common],
) -> Search:
    """Which sets of columns give the most accuracy for the least `gap`, "eo_gap" or "dp_gap"?

    Every set holds the columns in `keep`. All sets are tried where that takes a few seconds, and
    a greedy choice of them beyond. One part of the rows chooses, and another scores the winners,
    beside what constraining a model of all the columns would reach.

    >>> import fairbound as fb
    >>> result = fb.search(
    ...     fb.datasets.adult(), label="income", sensitive="sex", gap="dp_gap",
    ...     features=["relationship", "marital-status", "education"], keep="education",
    ... )
    >>> result.method, result.sets[0].columns
    ('exact', ['education'])
    """
    require_known("gap", gap, GAPS)
    keep = check_names("keep", keep)
    return search_of(fit_table(data, Options(label, sensitive, **options)), gap=gap, keep=keep)


def search_of(fit: Fit, *, gap: str = "eo_gap", keep: str | Sequence[str] = ()) -> Search:
    """The search on a table that is already fitted."""
    require_known("gap", gap, GAPS)
    names, screened_out = list(fit.estimator.rows.players), fit.estimator.screened_out
    kept = player_positions(fit, check_names("keep", keep))
    fixed = frozenset([*kept, *screened_out])
    everyone = frozenset(range(len(names)))
    split = split_rows(fit.estimator, fit.options.seed)
    choosing = Judge(split.chooser.rows, spare_tiny=spares_tiny(fit))
    explorer = Explorer(split.chooser, choosing, gap, fixed, sorted(everyone - fixed))
    method = _explore(explorer, len(everyone - fixed), len(choosing.rows), fit.options.precision)

    whole = split.scored(sorted(everyone))
    judge = Judge(whole.rows, spare_tiny=spares_tiny(fit))
    chosen = [everyone, *spaced(unbeaten(explorer.scores))]
    figures = list(in_threads(lambda own: judge.figures(split.scored(sorted(own))), chosen))
    request = check_request(fairness=GAPS[gap])
    curve = Curve(split.for_frontier(whole), request, spare_tiny=spares_tiny(fit))
    gaps = [_interval(own[gap]).value for own in figures]
    alphas = sorted({*gaps, *np.linspace(0, max(gaps), _CURVE_STEPS).tolist()})
    curve.solver.curve(alphas)

    def column_set(subset: Subset, own: Mapping[str, Figure]) -> ColumnSet:
        intervals = {"accuracy": _interval(own["accuracy"]), "gap": _interval(own[gap])}
        if subset.issubset(screened_out):
            intervals["gap"] = Interval(0.0, 0.0, 0.0)  # Everyone gets the same prediction.
        shortfall = _shortfall(curve, own["accuracy"], intervals["gap"], alphas)
        return ColumnSet(
            columns=[names[player] for player in sorted(subset)],
            drop=[names[player] for player in sorted(everyone - subset)],
            accuracy=intervals["accuracy"].value,
            gap=intervals["gap"].value,
            intervals=intervals,
            chosen_on=explorer.scores[subset],
            frontier_accuracy=intervals["accuracy"].value + shortfall.value,
            shortfall=shortfall,
        )

    baseline, *sets = map(column_set, chosen, figures)
    too_few = "There are too few rows to set any aside, so the rows that chose also scored."
    return Search(
        fit.about([] if split.apart else [too_few]),
        sets=sorted(sets, key=lambda own: own.gap),
        baseline=baseline,
        frontier=[{"alpha": alpha, "accuracy": _frontier(curve, alpha)} for alpha in alphas],
        gap=gap,
        keep=[names[player] for player in kept],
        screened_out=[names[player] for player in sorted(screened_out)],
        method=method,
        subsets=len(explorer.scores),
        choosing_share=float(choosing.rows.weight.sum() / fit.estimator.rows.weight.sum()),
        rows_scored=round(whole.rows.people.sum()),
        label_floor=curve.floor,
    )


def _explore(explorer: Explorer, free: int, rows: int, precision: float) -> str:
    """Try as many sets as the precision pays for, and say by which method."""
    effort = (USUAL_PRECISION / precision) ** 2
    affordable = max(effort * _ROW_READINGS / (rows + _ROWS_A_SET), _FEWEST_SETS)
    with progress_bar("Searching sets of columns") as advance:
        if free <= math.log2(affordable):
            explorer.try_all()
            return "exact"
        explorer.try_greedily(max(int(effort * _GREEDY_SETS), _FEWEST_SETS), advance)
    return "greedy"


def _interval(figure: Figure) -> Interval:
    reach = Z95 * figure.error
    return Interval.around(figure.value, figure.value - reach - figure.bias, figure.value + reach)


def _frontier(curve: Curve, alpha: float) -> float:
    return min(max(curve.at(alpha).value, curve.floor), 1.0)


def _shortfall(curve: Curve, accuracy: Figure, gap: Interval, alphas: Sequence[float]) -> Interval:
    """The frontier at the set's gap, less its accuracy. The gap's own error slides it along."""
    reading, value = curve.at(gap.value), _frontier(curve, gap.value) - accuracy.value
    margin = float(curve.margin(reading.terms - accuracy.terms)) + _ROUNDING
    rising = np.maximum.accumulate([_frontier(curve, alpha) for alpha in alphas])
    at, below, above = np.interp(gap, alphas, rising)
    low = value - math.hypot(margin, at - below) - reading.overstated
    return Interval(value, low, value + math.hypot(margin, above - at)).within(-1.0, 1.0)
