"""The estimator for wide tables: fit on four fifths of the rows, and score the other fifth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairbound.arrays import Flags, Floats
from fairbound.data.rows import Rows
from fairbound.estimators.encoding import Encoding, encode
from fairbound.estimators.estimate import Estimate
from fairbound.estimators.folds import FOLDS, assign_folds
from fairbound.estimators.network import FoldNetwork, Layout, freeze
from fairbound.estimators.scoring import Scorer
from fairbound.estimators.screening import screen
from fairbound.progress import progress_bar
from fairbound.threads import in_threads


@dataclass(frozen=True, eq=False, kw_only=True)
class Crossfit(Scorer):
    """Networks answer for subsets. For the whole table, boosted trees get a say on the label."""

    encodings: Sequence[Encoding]
    people: Floats

    def best_estimate(self) -> Estimate:
        return self._stacked

    @cached_property
    def _stacked(self) -> Estimate:
        from fairbound.estimators.boosting import with_boosted_labels

        return with_boosted_labels(
            super().best_estimate(), self.encodings, self.model, self.people, self.seed
        )


def fit_crossfit(rows: Rows, *, seed: int) -> Crossfit:
    """Fit, set aside the players with no held-out signal, and fit again without them."""
    rng = np.random.default_rng(seed)
    rows, fold = assign_folds(rows, rng)
    people = rows.weight * (_size_for_fitting(rows) / rows.weight.sum())
    encodings = list(in_threads(lambda column: encode(column, rows, fold, people), rows.columns))
    layout = Layout(rows, encodings, fold)
    networks = [FoldNetwork(layout, people, *job) for job in enumerate(rng.spawn(FOLDS))]
    columns = [np.flatnonzero(layout.player == player) for player in range(len(rows.players))]
    playing = np.array([any(encodings[c].keys > 1 for c in own) for own in rows.players.values()])
    constant = dict.fromkeys(np.flatnonzero(~playing).tolist(), 0.0)

    _train(networks, playing, screening=True)
    first = Crossfit(
        rows,
        layout.key,
        fold,
        columns,
        freeze(networks),
        constant,
        seed,
        encodings=encodings,
        people=people,
    )
    levels = [sum(encodings[c].levels for c in own) for own in rows.players.values()]
    screened_out = constant | screen(first, levels, float(people.sum()))
    playing[list(screened_out)] = False
    _train(networks, playing, screening=False)
    return replace(first, trained=freeze(networks), screened_out=screened_out)


def _size_for_fitting(rows: Rows) -> float:
    """How many independent rows the table is worth to a model.

    A unit's rows count once if they share one group and label, and each if they are unrelated.
    """
    if rows.unit is None:
        return rows.effective_size
    apart = replace(rows, unit=None)
    outcomes = np.vstack(
        [np.eye(len(rows.groups))[rows.group].T, np.eye(len(rows.labels))[rows.label].T]
    )
    design_effect = rows.variance_of_mean(outcomes).sum() / apart.variance_of_mean(outcomes).sum()
    by_rows = apart.effective_size / max(float(design_effect), 1.0)
    return max(by_rows, rows.effective_size)


def _train(networks: Sequence[FoldNetwork], playing: Flags, *, screening: bool) -> None:
    if not playing.any():
        return
    with progress_bar("Screening columns" if screening else "Fitting") as advance:
        for done, _ in enumerate(
            in_threads(lambda n: n.train(playing, screening=screening), networks), 1
        ):
            advance(done / FOLDS)
