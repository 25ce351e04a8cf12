"""One split into training and test rows, with the base model's scores on both."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fairbound.analyses.classifier.posterior import chances, seeded, train
from fairbound.arrays import Floats, Indices, Singles
from fairbound.data.rows import Rows
from fairbound.errors import InputError
from fairbound.studies.design import design_matrix
from fairbound.studies.people import evenly_drawn

FOLDS = 3


@dataclass(frozen=True, eq=False)
class Trial:
    """`train` and `test` are positions in `rows` and in `matrix`.

    Training rows are drawn by weight, because fairlearn takes no weights. `inner_fold` splits
    them again.
    """

    model: Any
    rows: Rows
    matrix: Singles
    train: Indices
    test: Indices
    inner_fold: Indices
    held_out: bool

    @property
    def is_favorable(self) -> Indices:
        """Whether each training row has the favourable label, as 0 or 1."""
        return np.asarray(self.rows.label[self.train] == self.rows.favorable, np.int64)

    @property
    def inner_splits(self) -> list[tuple[Indices, Indices]]:
        """Pairs of training and validation positions in `train`."""
        inside = (self.inner_fold == number for number in np.unique(self.inner_fold))
        return [(np.flatnonzero(~own), np.flatnonzero(own)) for own in inside]

    @cached_property
    def test_scores(self) -> Floats:
        """The base model's probabilities [test row, label]."""
        return self._scores(self._base, self.test)

    @cached_property
    def train_scores(self) -> Floats:
        """The scores that a post-processor learns from.

        In a held-out trial they are cross-validated: a model's scores for its own training rows
        are too good, and thresholds set on them do not carry over.
        """
        if not self.held_out:
            return self._scores(self._base, self.train)
        scores = np.empty((len(self.train), len(self.rows.labels)))
        for seen, unseen in self.inner_splits:
            scores[unseen] = self._scores(self._trained(self.train[seen]), self.train[unseen])
        return scores

    @cached_property
    def _base(self) -> Any:
        return self._trained(self.train)

    def _trained(self, positions: Indices) -> Any:
        return train(self.model, self.matrix[positions], self.rows.label[positions], None)

    def _scores(self, model: Any, positions: Indices) -> Floats:
        return chances(model, self.matrix[positions], np.arange(len(self.rows.labels)))


def trials(
    people: Rows, model: Any, *, held_out: bool, use_sensitive: bool, seed: int
) -> Iterator[Trial]:
    """Trials that between them test every row once. A unit's rows stay together."""
    rng = np.random.default_rng(seed)
    matrix = design_matrix(people, with_group=use_sensitive).matrix
    person = np.arange(len(people)) if people.unit is None else people.unit
    if (count := int(person.max()) + 1) < FOLDS**2:
        raise InputError(f"Training models takes at least {FOLDS**2} people, not {count}.")
    inner, outer = np.divmod(rng.permutation(count)[person] % FOLDS**2, FOLDS)
    for tested in [outer == fold for fold in range(FOLDS)] if held_out else [outer >= 0]:
        pool = np.flatnonzero(~tested if held_out else tested)
        drawn = rng.permutation(pool[evenly_drawn(people.weight[pool], len(pool), rng)])
        test = np.flatnonzero(tested)
        yield Trial(seeded(model, seed), people, matrix, drawn, test, inner[drawn], held_out)
