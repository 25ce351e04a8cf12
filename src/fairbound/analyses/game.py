"""Measures on an estimator's subsets, as a game for the Shapley solvers."""

from collections.abc import Sequence
from copy import copy
from typing import Any, Self

import numpy as np

from fairbound.analyses.measures import Quantity
from fairbound.analyses.quantities import read_condensed
from fairbound.arrays import Codes, Flags, Floats
from fairbound.compiled import kernel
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
        self._wanted = sorted({quantity for product in products for quantity in product})
        self._is_factor = np.array([[q in product for q in self._wanted] for product in products])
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
        worth = np.empty((len(self.products), TERMS.start + len(self.estimator.rows)))
        if size == 0:
            worth.fill(0.0)
            return worth
        readings, place = read_condensed(self.estimator.read(fit), self._wanted, self._size)
        self.visited.append((size, {quantity: r.value for quantity, r in readings.items()}))
        self.gaps.append(max(reading.gap for reading in readings.values()))
        factors = [readings[quantity] for quantity in self._wanted]
        values, biases = (
            np.array(own) for own in zip(*((f.value, f.bias) for f in factors), strict=True)
        )
        _multiply_out(
            worth, self._is_factor, values, biases, np.array([f.terms for f in factors]), place
        )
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


@kernel
def _multiply_out(
    worth: Floats, is_factor: Flags, values: Floats, biases: Floats, terms: Floats, place: Codes
) -> None:
    """Fill each product's worth from its factors' values, biases and `terms[quantity, place]`."""
    combined = np.empty(terms.shape[1])
    for product in range(len(worth)):
        value, bias, is_first = 1.0, 0.0, True
        for factor in range(len(values)):
            if is_factor[product, factor]:
                own = values[factor]
                for entry in range(len(combined)):
                    before = 0.0 if is_first else own * combined[entry]
                    combined[entry] = before + value * terms[factor, entry]
                if is_first:
                    bias = biases[factor]
                elif bias or biases[factor]:
                    bias = value * own - max(value - bias, 0.0) * max(own - biases[factor], 0.0)
                value, is_first = value * own, False
        worth[product, VALUE], worth[product, BIAS] = value, bias
        for row in range(len(place)):
            worth[product, 2 + row] = combined[np.uint32(place[row])]
