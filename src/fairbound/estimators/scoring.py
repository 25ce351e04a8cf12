"""Score rows with trained fold networks, under any subset of the players."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairbound.arrays import Codes, Floats, Indices, Singles
from fairbound.data.rows import Rows
from fairbound.estimators.estimate import Estimate, observe
from fairbound.estimators.folds import FOLDS, random_blocks, take
from fairbound.estimators.network import Trained
from fairbound.estimators.network_kernels import add_columns, logits, spread_weights

_ROWS_IN_CACHE = 2048
# On a long table, adding a few columns afresh in the cache beats keeping every row's hidden sums.
_LONG, _FEW_COLUMNS = 16 * _ROWS_IN_CACHE, 8

State = Singles | tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Scorer:
    """An `Estimator` in which network `model[row]` scores each row, and each row is a cell.

    `columns[player]` lists the player's positions in `key[row, position]`.
    """

    rows: Rows
    key: Codes
    model: Codes
    columns: Sequence[Indices]
    trained: Trained
    screened_out: Mapping[int, float]
    seed: int
    name: str = "crossfit"

    def estimate(self, subset: Collection[int]) -> Estimate:
        shown = [
            self.columns[player] for player in sorted(subset) if player not in self.screened_out
        ]
        if not shown:
            fitted = self._share[:, None, None] * self._observed.sum(axis=0)
            return Estimate(fitted, self._observed, self._cell, self.rows)
        columns, masses = np.concatenate(shown), []
        for first in range(0, len(self.rows), _ROWS_IN_CACHE):
            run = slice(first, first + _ROWS_IN_CACHE)
            model = self.model[run]
            hidden = add_columns(
                self._bias[model], self.trained.tables, model, self.key[run], columns
            )
            masses.append(self._masses(hidden, run))
        return Estimate(np.concatenate(masses), self._observed, self._cell, self.rows)

    def best_estimate(self) -> Estimate:
        return self.estimate(range(len(self.columns)))

    def start(self) -> State:
        """Each row's hidden sums, or on a long and narrow table only the players so far."""
        shown = sum(len(own) for p, own in enumerate(self.columns) if p not in self.screened_out)
        return () if len(self.rows) > _LONG and shown <= _FEW_COLUMNS else self._bias[self.model]

    def extend(self, state: State, player: int) -> State:
        if player in self.screened_out:
            return state
        if isinstance(state, tuple):
            return (*state, player)
        return add_columns(state, self.trained.tables, self.model, self.key, self.columns[player])

    def read(self, state: State) -> Estimate:
        if isinstance(state, tuple):
            return self.estimate(state)
        return Estimate(self._masses(state, slice(None)), self._observed, self._cell, self.rows)

    def parts(self, size: int) -> Sequence["Scorer"]:
        blocks = random_blocks(self.rows, size, np.random.default_rng(self.seed))
        return [self.on(block) for block in blocks]

    def on(self, positions: Indices) -> "Scorer":
        """The same networks on some of the rows, which no longer carry their columns."""
        rows = take(replace(self.rows, columns=(), predictions={}), positions)
        key, model = self.key[positions], self.model[positions]
        return Scorer(rows, key, model, self.columns, self.trained, self.screened_out, self.seed)

    def in_sample(self) -> "Scorer":
        return replace(self, model=(self.model + 1) % FOLDS)

    def _masses(self, hidden: Singles, run: slice) -> Floats:
        _, groups, labels = self._observed.shape
        scores = logits(hidden, self.trained.heads, self.model[run], groups * labels)
        # NumPy's exponential is vectorised, and Numba's is not.
        masses = spread_weights(np.exp(scores, out=scores), self._share[run])
        return masses.reshape(-1, groups, labels)

    @cached_property
    def _bias(self) -> Singles:
        return self.trained.heads[:, len(self.rows.groups) * len(self.rows.labels)]

    @cached_property
    def _cell(self) -> Codes:
        return np.arange(len(self.rows), dtype=np.int32)

    @cached_property
    def _share(self) -> Floats:
        return np.asarray(self.rows.weight / self.rows.weight.sum())

    @cached_property
    def _observed(self) -> Floats:
        return observe(self.rows, self._cell, len(self.rows))
