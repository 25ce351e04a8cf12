"""The public `whatif`, and its result."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Unpack

from fairbound.analyses.arguments import check_names
from fairbound.analyses.fit import Fit, fit_table
from fairbound.analyses.frontier.result import spares_tiny
from fairbound.analyses.result import Interval, Result, interval_ends
from fairbound.analyses.subset import player_positions
from fairbound.analyses.whatif.outcomes import Outcome, Outcomes
from fairbound.analyses.whatif.recovery import LEADING_PROXIES, takeovers
from fairbound.analyses.whatif.rule import Judge
from fairbound.data import Common, Options
from fairbound.estimators.estimate import Estimator
from fairbound.progress import progress_bar

if TYPE_CHECKING:
    import pandas as pd

Drop = str | Iterable[str | Iterable[str]] | None

# A large table is scored on a random block of its rows, of up to twice a size in this range. The
# size keeps rows × subsets near `_MOST_WORK`, which takes some seconds.
_FEWEST_ROWS, _MOST_ROWS = 10_000, 75_000
_MOST_WORK = 1e7


@dataclass(frozen=True)
class Scenario:
    """The best classifier without the columns in `drop`, and what the rest say about the group.

    `group_information` is in bits. `intervals` and `change` have an entry for each of the five
    figures; a change is this scenario less the baseline. `takeover` lists the columns that alone
    carry clearly more bits about the group after the drop than before.
    """

    drop: Sequence[str]
    accuracy: float
    dp_gap: float
    eo_gap: float
    group_accuracy: float
    group_information: float
    intervals: Mapping[str, Interval]
    change: Mapping[str, Interval]
    takeover: Sequence[Mapping[str, Any]]

    def to_dict(self) -> dict[str, Any]:
        """The scenario as plain JSON values."""
        return {
            "drop": list(self.drop),
            **{name: own.value for name, own in self.intervals.items()},
            "intervals": interval_ends(self.intervals),
            "change": {name: own._asdict() for name, own in self.change.items()},
            "takeover": [dict(entry) for entry in self.takeover],
        }


@dataclass(frozen=True, repr=False)
class WhatIf(Result):
    """The `baseline` with every column, and the `scenarios` in the order asked.

    The floors are the accuracies of always guessing the commonest label and the largest group.
    """

    kind: ClassVar[str] = "whatif"
    baseline: Scenario
    scenarios: Sequence[Scenario]
    label_floor: float
    group_floor: float
    group_entropy: float
    rows_scored: int

    def content(self) -> dict[str, Any]:
        keys = ("label_floor", "group_floor", "group_entropy", "rows_scored")
        return {
            "baseline": self.baseline.to_dict(),
            "scenarios": [scenario.to_dict() for scenario in self.scenarios],
            **{key: getattr(self, key) for key in keys},
        }

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(
            [
                [", ".join(scenario.drop), name, *level, *scenario.change[name]]
                for scenario in [self.baseline, *self.scenarios]
                for name, level in scenario.intervals.items()
            ],
            columns=["drop", "figure", *Interval._fields, "change", "change_low", "change_high"],
        )


def whatif(
    data: object,
    *,
    label: str,
    sensitive: str | Sequence[str],
    drop: Drop = None,
    **options: Unpack[Common],
) -> WhatIf:
    """What would the most accurate classifier do, if it were trained without some columns?

    Each item of `drop` is one scenario: a column, or a list of columns dropped together. The
    default is each column in turn. The classifier never sees the group. A gap is the largest
    difference between two groups, under demographic parity or under equalized odds.

    >>> import fairbound as fb
    >>> result = fb.whatif(
    ...     fb.datasets.adult(), label="income", sensitive="sex", drop=["relationship"],
    ...     features=["relationship", "marital-status", "education"],
    ... )
    >>> result.scenarios[0].takeover[0]["column"]
    'marital-status'
    """
    asked = check_drop(drop)
    return whatif_of(fit_table(data, Options(label, sensitive, **options)), drop=asked)


def check_drop(drop: Drop) -> list[list[str]] | None:
    """The scenarios as lists of names."""
    if drop is None:
        return None
    if isinstance(drop, str) or not isinstance(drop, Iterable):
        return [check_names("drop", drop)]
    return [check_names("drop", item) for item in drop]


def whatif_of(fit: Fit, drop: Drop = None) -> WhatIf:
    """The scenarios on a table that is already fitted."""
    names, asked = list(fit.estimator.rows.players), check_drop(drop)
    named = [[name] for name in names] if asked is None else asked
    positions = [[], *(player_positions(fit, own) for own in named)]
    members = frozenset(range(len(names))).difference(fit.estimator.screened_out)
    drops = [frozenset(own) for own in positions]
    effective = [own & members for own in drops]

    distinct, proxies = len(set(effective)), min(len(members), LEADING_PROXIES)
    subsets = distinct + proxies * (proxies // 2 if asked is None else distinct)
    estimator = _affordable(fit.estimator, subsets)
    judge = Judge(estimator.rows, spare_tiny=spares_tiny(fit))
    outcomes, found = Outcomes(estimator, judge, members), {}
    with progress_bar("Dropping columns") as advance:
        heirs = takeovers(estimator, judge, members, effective, named=asked is not None)
        for drop_set, outcome in outcomes.without(drops):
            found[drop_set] = outcome
            advance(len(found) / len(drops))
    baseline, *scenarios = (
        _scenario([names[player] for player in own], found[whole], heirs[informative])
        for own, whole, informative in zip(positions, drops, effective, strict=True)
    )

    scored, warnings = round(estimator.rows.people.sum()), []
    if len(estimator.rows) < len(fit.estimator.rows):
        warnings.append(f"To save time, the drops were scored on a random {scored:,} of the rows.")
    if asked is not None and any(len(own) == len(names) for own in drops):
        warnings.append(
            "With every column dropped, the best classifier gives everyone the commonest label, "
            "so both of its gaps are zero."
        )
    floors = outcomes.floors["accuracy"], outcomes.floors["group_accuracy"]
    return WhatIf(fit.about(warnings), baseline, scenarios, *floors, outcomes.group_entropy, scored)


def _scenario(
    drop: Sequence[str], outcome: Outcome, heirs: Sequence[Mapping[str, Any]]
) -> Scenario:
    levels, changes = outcome
    values = {name: level.value for name, level in levels.items()}
    return Scenario(drop, **values, intervals=levels, change=changes, takeover=heirs)


def _affordable(estimator: Estimator, passes: int) -> Estimator:
    """The estimator, or the same fit on fewer rows where each row is read this many times."""
    size = min(max(int(_MOST_WORK / passes), _FEWEST_ROWS), _MOST_ROWS)
    return estimator if len(estimator.rows) < 2 * size else estimator.parts(size)[0]
