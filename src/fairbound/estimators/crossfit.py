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
    """Networks answer for subsets. For the whole table, boosted trees get a say on the label.

    `proxies` are the players that tell the groups apart, given the label.
    """

    encodings: Sequence[Encoding]
    people: Floats
    proxies: Sequence[int]

    def best_estimate(self) -> Estimate:
        return self._stacked

    @cached_property
    def _stacked(self) -> Estimate:
        from fairbound.estimators.boosting import boosted_labels
        from fairbound.estimators.stacking import stacked

        boosted = boosted_labels(self.rows, self.encodings, self.model, self.people, self.seed)
        whole = super().best_estimate()
        return stacked(whole, boosted, self.estimate(self.proxies) if self.proxies else whole)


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
    first = Scorer(rows, layout.key, fold, columns, freeze(networks), constant, seed)
    levels = [sum(encodings[c].levels for c in own) for own in rows.players.values()]
    silent, proxies = screen(first, levels, float(people.sum()))
    playing[list(silent)] = False
    _train(networks, playing, screening=False)
    return Crossfit(
        rows, layout.key, fold, columns, freeze(networks), constant | silent, seed,
        encodings=encodings, people=people, proxies=proxies,
    )  # fmt: skip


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
