"""The five figures of a set of columns, and their changes from the whole table, with intervals."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from fairbound.analyses.frontier.rates import pair_sums
from fairbound.analyses.intervals import bounds
from fairbound.analyses.result import Interval
from fairbound.analyses.whatif.recovery import group_accuracy, group_information
from fairbound.analyses.whatif.rule import GAPS, Figure, Judge
from fairbound.analyses.whatif.walk import Subset, read_each
from fairbound.estimators.estimate import Estimate, Estimator
from fairbound.table import entropy

#: The figures after a drop, and each less its value before.
Outcome = tuple[dict[str, Interval], dict[str, Interval]]

# A fitted rule's own figure strays from the best rule's by about this many standard errors. The
# accuracy is at its peak there, and so moves less than a gap.
_STRAY = {"accuracy": 0.5, **dict.fromkeys(GAPS, 1.0)}


class Outcomes:
    """Compares drops from the `members` with keeping them all."""

    def __init__(self, estimator: Estimator, judge: Judge, members: Subset) -> None:
        self._estimator, self._judge, self._members = estimator, judge, members
        pairs = pair_sums(judge.rows, judge.rows.weight) / judge.rows.weight.sum()
        self.group_entropy = entropy(pairs.sum(axis=1))
        #: What needs no column at all.
        self.floors = {
            "accuracy": float(pairs.sum(axis=0).max()),
            **dict.fromkeys(GAPS, 0.0),
            "group_accuracy": float(pairs.sum(axis=1).max()),
            "group_information": 0.0,
        }
        self._ceilings = dict.fromkeys(self.floors, 1.0)
        self._ceilings["group_information"] = math.log2(len(judge.rows.groups))
        self._whole = self._figures(estimator.estimate(sorted(members)))
        flattered = estimator.in_sample()
        self._modelled = flattered is not estimator
        seen = self._figures(flattered.estimate(sorted(members))) if self._modelled else self._whole
        self._optimism = {name: abs(seen[name].value - self._whole[name].value) for name in seen}

    def without(self, drops: Sequence[Subset]) -> Iterator[tuple[Subset, Outcome]]:
        """Yield each distinct drop with its outcome."""
        leaving: dict[Subset, list[Subset]] = {}
        for drop in dict.fromkeys(drops):
            leaving.setdefault(self._members - drop, []).append(drop)
        for drop in leaving.pop(self._members, []):
            yield drop, self._outcome(drop, self._whole)

        def read(left: Subset, estimate: Estimate) -> list[tuple[Subset, Outcome]]:
            figures = self._figures(estimate)
            return [(drop, self._outcome(drop, figures)) for drop in leaving[left]]

        for _, found in read_each(self._estimator, leaving, read):
            yield from found

    def _outcome(self, drop: Subset, own: Mapping[str, Figure]) -> Outcome:
        has_columns = len(drop) < len(self._judge.rows.players)
        levels = {name: self._level(name, own[name], has_columns) for name in own}
        changes = {
            name: self._change(name, own[name], levels[name].value, len(drop)) for name in own
        }
        # The models ignore the columns that were screened out, which may still say a little.
        unnoticed = self._estimator.screened_out
        kept = max((bits for player, bits in unnoticed.items() if player not in drop), default=0.0)
        lost = max((unnoticed.get(player, 0.0) for player in drop), default=0.0)
        level, change = levels["group_information"], changes["group_information"]
        levels["group_information"] = level._replace(high=max(level.high, kept))
        changes["group_information"] = change._replace(low=min(change.low, change.value - lost))
        return (
            {name: own.within(0.0, self._ceilings[name]) for name, own in levels.items()},
            {name: changes[name].within(-most, most) for name, most in self._ceilings.items()},
        )

    def _figures(self, estimate: Estimate) -> Mapping[str, Figure]:
        return {
            **self._judge.figures(estimate),
            "group_accuracy": group_accuracy(self._judge, estimate),
            "group_information": group_information(self._judge, estimate),
        }

    def _value(self, name: str, figure: Figure) -> float:
        """A model that scores below the floor is not the best rule, since the floor is one."""
        return max(figure.value, self.floors[name])

    def _level(self, name: str, figure: Figure, has_columns: bool) -> Interval:
        value, floor = self._value(name, figure), self.floors[name]
        if not has_columns and floor == 0:
            return Interval(0.0, 0.0, 0.0)
        error = math.hypot(figure.error, figure.doubt, self._stray(name, figure.error))
        low, high = self._bounds(value - floor, error, figure.bias, self._optimism[name])
        value = min(value, self._ceilings[name])
        return Interval(value, min(floor + low, value), floor + high)

    def _change(self, name: str, figure: Figure, value: float, dropped: int) -> Interval:
        if not dropped:
            return Interval(0.0, 0.0, 0.0)
        whole, share = self._whole[name], min(dropped / max(len(self._members), 1), 1.0)
        paired = math.sqrt(self._judge.rows.variance_of_mean(figure.terms - whole.terms))
        # The models' error is shared among the columns, so a drop changes only a part of it.
        stray = self._stray(name, whole.error) * math.sqrt(share)
        error = math.hypot(paired, figure.doubt, whole.doubt, stray)
        change = value - self._value(name, whole)
        optimism = self._optimism[name] * math.sqrt(share)
        return Interval(change, *self._bounds(change, error, figure.bias - whole.bias, optimism))

    def _stray(self, name: str, error: float) -> float:
        return _STRAY.get(name, 0.0) * error if self._modelled else 0.0

    def _bounds(self, *numbers: float) -> tuple[float, float]:
        """`bounds` for one value, its error, its bias and the models' optimism."""
        low, high = bounds(*map(np.asarray, numbers), modelled=self._modelled)
        return float(low), float(high)
