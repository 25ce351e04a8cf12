"""Separate the rows that choose the sets from the rows that score them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fairbound.arrays import Codes, Flags
from fairbound.estimators.counts import Counts
from fairbound.estimators.crossfit import Crossfit
from fairbound.estimators.estimate import Estimate, Estimator, observe, raked
from fairbound.estimators.folds import assign_folds, take
from fairbound.estimators.tallies import as_repeated, is_tally

# Cross-fitted rows past this number cost time, and hardly change which sets win.
_ENOUGH_TO_CHOOSE = 16_000


class Split(NamedTuple):
    """`chooser` sees only the choosing rows. `scored(subset)` is observed only on the others."""

    chooser: Estimator
    scored: Callable[[Collection[int]], Estimate]
    apart: bool = True
    proxies: Sequence[int] = ()

    def for_frontier(self, whole: Estimate) -> Estimate:
        """As on all the rows, only the proxies speak for the group, so that no noise is closed."""
        if not self.proxies:
            return whole
        groups = self.scored(self.proxies).fitted
        scale = whole.fitted.sum(axis=1, keepdims=True) / groups.sum(axis=1, keepdims=True)
        return replace(whole, fitted=raked(groups * scale, whole.observed.sum(axis=0)))


def split_rows(estimator: Estimator, seed: int) -> Split:
    """Three folds in five choose. A table too small to split does both on all its rows."""
    if isinstance(estimator, Crossfit):
        split = _split_crossfit(estimator)
    else:
        split = _split_counts(estimator, np.random.default_rng(seed))
    return split or Split(estimator, estimator.estimate, apart=False)


def _choosing(fold: Codes) -> Flags | None:
    choosing = fold % 2 == 0
    return choosing if choosing.any() and not choosing.all() else None


def _split_crossfit(scorer: Crossfit) -> Split | None:
    if (choosing := _choosing(scorer.model)) is None:
        return None
    chooser, scoring = (scorer.on(np.flatnonzero(side)) for side in (choosing, ~choosing))
    return Split(chooser.parts(_ENOUGH_TO_CHOOSE)[0], scoring.estimate, proxies=scorer.proxies)


def _split_counts(estimator: Estimator, rng: np.random.Generator) -> Split | None:
    """The choosing rows also make each set's rule, or it would be scored on its own rows."""
    rows = estimator.rows
    if is_tally(rows) and (rows.weight >= 1).all():
        rows = as_repeated(rows)
    rows, fold = assign_folds(rows, rng)
    if (choosing := _choosing(fold)) is None:
        return None
    everyone = Counts(rows)
    first, second = take(rows, np.flatnonzero(choosing)), take(rows, np.flatnonzero(~choosing))

    def scored(subset: Collection[int]) -> Estimate:
        whole = everyone.estimate(subset)
        cells, cell = len(whole.observed), whole.cell[~choosing]
        fitted = observe(first, whole.cell[choosing], cells)
        return Estimate(fitted, observe(second, cell, cells), cell, second)

    return Split(Counts(first), scored)
