"""One split of the rows, one model, and what happens to it when columns are removed."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from fairbound.analyses.classifier.posterior import seeded
from fairbound.arrays import Codes, Flags, Floats, Indices, Singles
from fairbound.data.ranks import rank, rank_rows
from fairbound.data.rows import Rows
from fairbound.errors import InputError
from fairbound.solvers.frontier import row_confusion
from fairbound.studies.design import design_matrix
from fairbound.studies.impact.models import fitted, predictions
from fairbound.studies.impact.scores import scores

METHODS = ("mean", "retrain")
PAPER_TEST_SHARE = 0.33
# With fewer test inputs than this, predicting equal rows again is cheaper than finding them.
_WORTH_MERGING = 100_000


class Trial:
    """A model trained on some people and judged on the rest. Subsets are positions of players."""

    def __init__(self, rows: Rows, model: Any, test_share: float, rng: np.random.Generator) -> None:
        people = np.ceil(rows.people).astype(np.int64)
        held_out = _held_out(rows, people, test_share, rng)
        self.rows = rows
        self.model = seeded(model, int(rng.integers(2**31)))
        self.test = np.flatnonzero(held_out)
        self.test_weight = (rows.weight * held_out / people)[self.test]
        self.train = np.flatnonzero(people - held_out)
        self.train_people = (people - held_out)[self.train]
        self.train_weight = (rows.weight * (1 - held_out / people))[self.train]
        if len(np.unique(rows.label[self.train])) < 2:
            raise InputError("The training rows hold fewer than two labels. Lower test_share.")
        if len(np.unique(rows.group[self.test])) < 2:
            raise InputError("The test rows hold fewer than two groups. Raise test_share.")
        design = design_matrix(rows)
        self._positions = list(design.players.values())
        self._train_matrix, self._test_matrix = design.matrix[self.train], design.matrix[self.test]
        self.everyone = frozenset(range(len(self._positions)))
        self._substituted: dict[frozenset[int], Floats] = {}

    def substituted(self, kept: Collection[int]) -> Floats:
        """The test confusion of the whole model, when other columns are set to their means."""
        if (subset := frozenset(kept)) not in self._substituted:
            matrix, place = self._test_matrix, np.arange(len(self.test), dtype=np.int32)
            if matrix.size >= _WORTH_MERGING:
                place, distinct = rank_rows((self._test_keys[p] for p in subset), len(matrix))
                matrix = matrix[distinct]
            matrix = np.where(self._inputs(kept), matrix, self._means)
            self._substituted[subset] = self._confusion(
                predictions(self._whole_model, matrix)[place]
            )
        return self._substituted[subset]

    def retrained(self, kept: Collection[int]) -> Floats:
        """The test confusion of a model trained on these columns alone."""
        inputs = self._inputs(kept)
        if not inputs.any():
            commonest = np.bincount(self.rows.label[self.train], self.train_weight).argmax()
            return self._confusion(np.full(len(self.test), commonest))
        model = self._fitted(self._train_matrix[:, inputs])
        return self._confusion(predictions(model, self._test_matrix[:, inputs]))

    def baseline(self) -> Floats:
        """The scores with every column."""
        return scores(self.substituted(self.everyone), self.rows.favorable)

    def without(self, method: str, player: int) -> Floats:
        """The test confusion with one column removed, by one of the `METHODS`."""
        remove = self.substituted if method == "mean" else self.retrained
        return remove(self.everyone - {player})

    @cached_property
    def _whole_model(self) -> Any:
        return self._fitted(self._train_matrix)

    @cached_property
    def _test_keys(self) -> list[tuple[Codes, int]]:
        """For each player, a code for what the model sees in each test row, and their number."""
        keys = []
        for positions in self._positions:
            inputs = (rank(self._test_matrix[:, position]) for position in positions)
            codes, distinct = rank_rows(((own, len(seen)) for seen, own in inputs), len(self.test))
            keys.append((codes, len(distinct)))
        return keys

    @cached_property
    def _means(self) -> Singles:
        means = np.average(self._train_matrix, axis=0, weights=self.train_weight)
        return np.asarray(means, dtype=np.float32)

    def _fitted(self, matrix: Singles) -> Any:
        label = self.rows.label[self.train]
        return fitted(self.model, matrix, label, self.train_people, self.train_weight)

    def _inputs(self, kept: Collection[int]) -> Flags:
        chosen = np.zeros(self._test_matrix.shape[1], dtype=bool)
        for player in kept:
            chosen[self._positions[player]] = True
        return chosen

    def _confusion(self, predicted: Indices) -> Floats:
        rows, test = self.rows, self.test
        decisions = np.eye(len(rows.labels))[predicted]
        return row_confusion(
            rows.group[test], rows.label[test], self.test_weight, decisions, len(rows.groups)
        )


def with_bins_as_numbers(rows: Rows, numeric: Collection[str]) -> Rows:
    """Show a model each numeric column as the position of its bin, as the paper does."""
    columns = tuple(
        replace(column, numbers=np.where(column.codes == column.missing, np.nan, column.codes))
        if column.name in numeric
        else column
        for column in rows.columns
    )
    return replace(rows, columns=columns)


def _held_out(rows: Rows, people: Indices, share: float, rng: np.random.Generator) -> Indices:
    """How many of each entry's people go to the test rows. A unit is never split."""
    if rows.unit is None:
        return rng.binomial(people, share)
    return np.asarray(people * (rng.random(rows.unit.max() + 1) < share)[rows.unit])
