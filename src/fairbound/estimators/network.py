"""One small network a fold for P(group, label | any subset of the columns)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairbound.arrays import Codes, Flags, Floats, Indices, Singles
from fairbound.data.rows import Rows
from fairbound.estimators import network_kernels as kernels
from fairbound.estimators.encoding import Encoding
from fairbound.estimators.folds import FOLDS, evenly_spaced
from fairbound.estimators.network_kernels import BATCH, HIDDEN

_LEARNING_RATE = 0.006
_FIRST_WEIGHTS = 0.1
# The penalties fade with the rows, as a prior does. The lasso silences whole blocks of inputs; it
# is strong while noise columns are still there, and then eases so as not to shrink the rest.
_RIDGE = 20.0
_SCREENING_LASSO, _FINAL_LASSO = 0.3, 0.2
# Columns that speak only together have no slope at first, and a full penalty would silence them
# before they meet. So it grows over this share of the first fit.
_LENIENT_SHARE = 0.25
# A fit sees each row this often, beyond a start that every table needs, up to a limit.
_EPOCHS, _STARTING_SAMPLES, _MOST_SAMPLES, _MOST_EPOCHS = 7, 180_000, 2_000_000, 150
# Steps between returns to Python, which bounds both memory and the wait after Ctrl-C.
_STEPS_AT_ONCE = 1000


@dataclass(frozen=True, eq=False)
class Trained:
    """The fold models, ready to score. Column keys index `tables[model, key, HIDDEN]`."""

    tables: Singles
    heads: Singles


class Layout:
    """Where every column's keys and inputs lie in the networks' shared arrays."""

    def __init__(self, rows: Rows, encodings: Sequence[Encoding], fold: Codes) -> None:
        members = list(rows.players.values())
        self.encodings = [encodings[column] for columns in members for column in columns]
        self.player = np.repeat(np.arange(len(members), dtype=np.int32), list(map(len, members)))
        self.fold = fold
        self.labels = len(rows.labels)
        self.classes = len(rows.groups) * self.labels
        self.outcome = (rows.group * self.labels + rows.label).astype(np.int32)
        self.key = np.empty((len(rows), len(self.encodings)), np.int32)
        #: Each block of inputs as (player, first, last). A column's first says that it is shown.
        self.blocks: list[tuple[int, int, int]] = []
        sizes, index, fixed = [], [], []
        keys = inputs = 0
        for place, encoding in enumerate(self.encodings):
            self.key[:, place] = keys + encoding.key
            scores = 0 if encoding.tallies is None else encoding.tallies.shape[2]
            # NaN holds the place of the target scores, which differ from fold to fold.
            blocks = [
                np.ones((encoding.keys, 1)),
                *encoding.blocks,
                np.full((encoding.keys, scores), np.nan),
            ]
            dense = np.hstack(blocks)
            key, column = np.nonzero(dense)
            sizes.append(np.bincount(key))
            index.append(inputs + column)
            fixed.append(dense[key, column])
            for block in filter(np.size, blocks):
                self.blocks.append((self.player[place], inputs, inputs + block.shape[1]))
                inputs += block.shape[1]
            keys += encoding.keys
        self.first_class = inputs
        self._most_entries = sum(int(size.max()) for size in sizes)
        self.start = np.concatenate([[0], np.cumsum(np.concatenate(sizes))]).astype(np.int32)
        self.index = np.concatenate(index).astype(np.int32)
        self._fixed = np.concatenate(fixed).astype(np.float32)

    def inputs(self, held_out: int) -> kernels.Inputs:
        """The inputs of the model that does not see this fold."""
        value = np.tile(self._fixed, (FOLDS, 1))
        scores = [
            encoding.target_scores(held_out).reshape(FOLDS, -1) for encoding in self.encodings
        ]
        value[:, np.isnan(self._fixed)] = np.hstack(scores)
        return kernels.Inputs(
            self.key, self.player, self.start, self.index, value, self.fold, self._most_entries
        )


class FoldNetwork:
    """The network that never sees one fold."""

    def __init__(
        self, layout: Layout, people: Floats, held_out: int, rng: np.random.Generator
    ) -> None:
        self.layout, self.held_out, self.rng = layout, held_out, rng
        self.people = np.where(layout.fold == held_out, 0.0, people)
        self.size = float(self.people.sum())
        self.inputs = layout.inputs(held_out)
        classes = layout.classes
        tally = np.bincount(layout.outcome, self.people, classes) + 0.5
        class_bias = np.pad(np.log(tally / tally.sum()), (0, -classes % HIDDEN))
        biases = layout.first_class + classes
        self.weights = kernels.aligned_zeros(biases + 1 + len(class_bias) // HIDDEN)
        self.weights[:biases] = rng.normal(0, _FIRST_WEIGHTS, (biases, HIDDEN))
        self.weights[biases + 1 :] = class_bias.reshape(-1, HIDDEN)

    def train(self, playing: Flags, *, screening: bool) -> None:
        """Go on from the present weights, with only these players ever shown."""
        if self.size == 0:
            return
        layout = self.layout
        samples = min(
            _STARTING_SAMPLES + _EPOCHS * self.size,
            _MOST_SAMPLES,
            _MOST_EPOCHS * max(self.size, BATCH),
        )
        steps = int(samples) // BATCH
        warm_up = np.minimum(1, np.arange(1, steps + 1) / 50)
        rates = _LEARNING_RATE * warm_up * np.linspace(1, 0, steps)
        penalty = self._penalty(playing, _SCREENING_LASSO if screening else _FINAL_LASSO)
        strictness = np.linspace(0 if screening else 1, 1 / _LENIENT_SHARE, steps).clip(max=1)
        moments = kernels.aligned_zeros(2 * len(self.weights)).reshape(2, -1, HIDDEN)
        order = self._sample(steps * BATCH)
        for done in range(0, steps, _STEPS_AT_ONCE):
            kernels.train(
                self.weights, moments, self.inputs, playing, layout.outcome, layout.classes,
                layout.first_class, penalty, order[done * BATCH :],
                rates[done : done + _STEPS_AT_ONCE], strictness[done:], done,
                int(self.rng.integers(2**62)),
            )  # fmt: skip

    def _sample(self, count: int) -> Indices:
        """Rows in proportion to their weights, shuffled one pass at a time."""
        in_pass = min(max(int(self.size), BATCH * 16), count)
        offsets = self.rng.uniform(0.01, 0.99, -(-count // in_pass))
        passes = (evenly_spaced(self.people, in_pass, offset) for offset in offsets)
        return np.concatenate([self.rng.permutation(rows) for rows in passes])

    def _penalty(self, playing: Flags, lasso: float) -> kernels.Penalty:
        layout = self.layout
        ridge = _RIDGE / self.size
        blocks = [
            (first, last, ridge, lasso / np.sqrt(self.size))
            for player, first, last in layout.blocks
            if playing[player]
        ]
        blocks.append((layout.first_class, len(self.weights), 0, 0))
        first, last, ridges, lassos = np.array(blocks).T.copy()
        return kernels.Penalty(
            first.astype(np.int32), last.astype(np.int32), ridges, lassos, layout.labels, ridge
        )


def freeze(networks: Sequence[FoldNetwork]) -> Trained:
    """Turn each key's inputs into one vector, so that scoring a column is one look-up."""
    layout = networks[0].layout
    tables = [
        kernels.embed(n.weights, layout.start, layout.index, n.inputs.value[n.held_out])
        for n in networks
    ]
    return Trained(np.stack(tables), np.stack([n.weights[layout.first_class :] for n in networks]))
