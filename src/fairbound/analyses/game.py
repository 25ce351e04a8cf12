"""Measures on an estimator's subsets, as a game for the Shapley solvers."""

from collections.abc import Sequence
from copy import copy
from math import prod
from typing import Any, Self

import numpy as np

from fairbound.analyses.measures import Quantity
from fairbound.analyses.quantities import read_quantities, slopes
from fairbound.arrays import Floats
from fairbound.compiled import vector_kernel
from fairbound.estimators.estimate import Estimator

Product = tuple[Quantity, ...]
# The layout of a worth's last axis.
VALUE, BIAS, TERMS = 0, 1, slice(2, None)


class MeasureGame:
    """A subset's worth is [product, 2 + row]: each product's value, bias and row terms.

    `members[player]` is the estimator's player behind each of the game's. `visited` keeps the size
    and quantities of each subset, and `gaps` the certified gap of its decompositions.
    """

    def __init__(
        self, estimator: Estimator, members: Sequence[int], products: Sequence[Product]
    ) -> None:
        self.estimator, self.members, self.products = estimator, members, products
        self.players = len(members)
        self.visited: list[tuple[int, dict[Quantity, float]]] = []
        self.gaps: list[float] = []
        self._wanted = {quantity for product in products for quantity in product}
        self._size = estimator.rows.effective_size

    def on(self, estimator: Estimator) -> Self:
        """The same game on other rows or models."""
        game = copy(self)
        MeasureGame.__init__(game, estimator, self.members, self.products)
        return game

    def start(self) -> tuple[int, Any]:
        return 0, self.estimator.start()

    def extend(self, state: tuple[int, Any], player: int) -> tuple[int, Any]:
        return state[0] + 1, self.estimator.extend(state[1], self.members[player])

    def worth(self, state: tuple[int, Any]) -> Floats:
        size, fit = state
        worth = np.zeros((len(self.products), 2 + len(self.estimator.rows)))
        if size == 0:
            return worth
        readings = read_quantities(self.estimator.read(fit), self._wanted, self._size)
        self.visited.append((size, {quantity: r.value for quantity, r in readings.items()}))
        self.gaps.append(max(reading.gap for reading in readings.values()))
        for entry, product in zip(worth, self.products, strict=True):
            factors = [readings[quantity] for quantity in product]
            values = [factor.value for factor in factors]
            entry[VALUE] = prod(values)
            entry[BIAS] = prod(values) - prod(_less_bias(f.value, f.bias) for f in factors)
            for slope, factor in zip(slopes(values), factors, strict=True):
                _add_scaled(entry[TERMS], factor.terms, slope)
            if len(factors) == 1:
                entry[BIAS] = factors[0].bias
        return worth


class PartnerGame(MeasureGame):
    """What `partner` adds to each subset. A player's Shapley value here is their interaction."""

    def __init__(
        self,
        estimator: Estimator,
        members: Sequence[int],
        products: Sequence[Product],
        partner: int,
    ) -> None:
        super().__init__(estimator, members, products)
        self.partner = partner

    def worth(self, state: tuple[int, Any]) -> Floats:
        size, fit = state
        together = super().worth((size + 1, self.estimator.extend(fit, self.partner)))
        together -= super().worth(state)
        return together


def _less_bias(value: float, bias: float) -> float:
    return max(value - bias, min(value, 0.0))


@vector_kernel
def _add_scaled(total: Floats, terms: Floats, scale: float) -> None:
    for row in range(len(terms)):
        total[row] += scale * terms[row]
