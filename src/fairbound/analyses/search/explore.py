"""Try sets of columns, and keep those that no other set beats in both accuracy and gap."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from fairbound.analyses.measures import Quantity
from fairbound.analyses.quantities import read_quantities
from fairbound.analyses.whatif.rule import Judge
from fairbound.analyses.whatif.walk import Subset, read_each
from fairbound.arrays import Floats
from fairbound.estimators.estimate import Estimate, Estimator
from fairbound.solvers.frontier import accuracy, bayes_decisions, confusion
from fairbound.threads import in_threads

MOST_SETS = 10
_SEEDS = 32
_MOVABLE = 24
# Scores that differ by less are equal, but for rounding.
_DIGITS = 10


class Score(NamedTuple):
    """How a set's most accurate rule does on the choosing rows."""

    accuracy: float
    gap: float


class Explorer:
    """Scores sets made of the `kept` players and any of the `free` ones, and remembers them."""

    def __init__(
        self, chooser: Estimator, judge: Judge, gap: str, kept: Subset, free: Sequence[int]
    ) -> None:
        self._chooser, self._judge, self._gap = chooser, judge, gap
        self._kept, self._free = kept, free
        self.scores: dict[Subset, Score] = {}

    def try_all(self) -> None:
        """Score every set."""
        free = self._free
        extras = (own for size in range(len(free) + 1) for own in combinations(free, size))
        self._try(map(self._kept.union, extras))

    def try_greedily(self, budget: int, advance: Callable[[float], None]) -> None:
        """Add or drop one column at a time from each unbeaten set, for about `budget` sets.

        It starts from nested sets, which take the columns in order of what each says about the
        label for what it says about the group.
        """
        about_label, about_group = np.array(list(in_threads(self._alone, self._free))).T
        order = np.argsort(-about_label / about_group, kind="stable")
        sizes = np.unique(np.linspace(0, len(order), _SEEDS).round().astype(int))
        self._try(self._kept.union(self._free[at] for at in order[:size]) for size in sizes)

        strength = about_label / about_label.sum() + about_group / about_group.sum()
        movable = [self._free[at] for at in np.argsort(-strength, kind="stable")[:_MOVABLE]]
        expanded: set[Subset] = set()
        while len(self.scores) < budget:
            front = unbeaten(self.scores)
            waiting = (own for own in [*spaced(front), *front] if own not in expanded)
            if (subset := next(waiting, None)) is None:
                break
            expanded.add(subset)
            self._try(subset ^ {player} for player in movable)
            advance(min(len(self.scores) / budget, 1.0))

    def _try(self, subsets: Iterable[Subset]) -> None:
        new = (subset for subset in subsets if subset not in self.scores)
        if confusions := dict(read_each(self._chooser, new, _confusion)):
            masses = np.array(list(confusions.values()))
            scores = np.column_stack([accuracy(masses), self._judge.gap(masses, self._gap)])
            rounded = (Score(*score) for score in scores.round(_DIGITS).tolist())
            self.scores.update(zip(confusions, rounded, strict=True))

    def _alone(self, player: int) -> list[float]:
        """The bits, kept above zero, that one column has about the label and about the group."""
        readings = read_quantities(self._chooser.estimate([player]), (), self._judge.size)
        group = Quantity.GROUP if self._gap == "dp_gap" else Quantity.GROUP_GIVEN_LABEL
        wanted = readings[Quantity.LABEL_GIVEN_GROUP], readings[group]
        return [max(reading.value - reading.bias, 1 / self._judge.size) for reading in wanted]


def _confusion(_subset: Subset, estimate: Estimate) -> Floats:
    return confusion(estimate.observed, bayes_decisions(estimate.fitted))


def unbeaten(scores: Mapping[Subset, Score]) -> dict[Subset, Score]:
    """The Pareto front, by rising gap. Of sets that score alike, the smallest stands for all."""
    front: dict[Subset, Score] = {}
    best = -1.0
    for subset in sorted(
        scores, key=lambda own: (scores[own].gap, -scores[own].accuracy, len(own))
    ):
        if scores[subset].accuracy > best:
            front[subset], best = scores[subset], scores[subset].accuracy
    return front


def spaced(front: Mapping[Subset, Score]) -> list[Subset]:
    """At most `MOST_SETS` of a front: its ends, and the sets that add most area under it."""
    subsets = list(front)
    while len(subsets) > MOST_SETS:
        accuracies, gaps = np.array([front[subset] for subset in subsets]).T
        del subsets[1 + int((np.diff(accuracies)[:-1] * np.diff(gaps)[1:]).argmin())]
    return subsets
