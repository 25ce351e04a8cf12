"""The coded rows that the data layer hands to the estimators."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from fairbound.arrays import Codes, Floats


@dataclass(frozen=True, eq=False)
class Column:
    """One feature.

    `codes[row]` indexes `levels`, which names each category or bin; a missing value has the code
    `missing`. A numeric column (dates too) also keeps its `numbers`, with NaN for missing, unless
    the rows are counts. `binned` says that some code covers more than one distinct value.
    """

    name: str
    codes: Codes
    levels: tuple[str, ...]
    missing: int | None = None
    numbers: Floats | None = None
    binned: bool = False


@dataclass(frozen=True, eq=False)
class Rows:
    """Coded rows, in an order that depends on their content and not on the source's order.

    Each entry may stand for several equal rows of the source. `weight` is their total weight,
    above zero; `people` is how many observations they are; and `squared_weight` is the sum of
    those observations' squared weights, which is what sampling error grows with. So a frequency
    weight w gives (w, w, w), exactly as w repeated rows do, and a survey weight gives (w, 1, w²).

    Entries with the same `unit` are one person. `players` maps each name that gets an impact to
    the positions of its columns. `predictions` holds a model's probability of each label, as
    [row, label]; a decision is a row of zeros and a one.
    """

    columns: tuple[Column, ...]
    players: Mapping[str, tuple[int, ...]]
    group: Codes
    label: Codes
    groups: tuple[str, ...]
    labels: tuple[str, ...]
    favorable: int
    weight: Floats
    people: Floats
    squared_weight: Floats
    unit: Codes | None = None
    predictions: Mapping[str, Floats] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.weight)

    @property
    def effective_size(self) -> float:
        """The number of equally weighted, independent rows that would be as precise."""
        if self.unit is None:
            return float(self.weight.sum() ** 2 / self.squared_weight.sum())
        return float(self.weight.sum() ** 2 / np.square(np.bincount(self.unit, self.weight)).sum())

    def variance_of_mean(self, terms: Floats) -> Floats:
        """The sampling variance of the weighted mean of `terms[..., row]` over the rows."""
        total = self.weight.sum()
        centred = terms - (terms * self.weight).sum(axis=-1, keepdims=True) / total
        if self.unit is None:
            return np.asarray((np.square(centred) * self.squared_weight).sum(axis=-1) / total**2)
        by_unit = (np.bincount(self.unit, r * self.weight) for r in centred.reshape(-1, len(self)))
        squares = np.reshape([np.square(sums).sum() for sums in by_unit], terms.shape[:-1])
        # This factor turns a normal interval into Student's, to within 1% from ten units up.
        units = int(self.unit.max()) + 1
        return np.asarray(squares / total**2 * units / max(units - 3.3, 1))
