"""Measures on an estimator's subsets, as a game for the Shapley solvers."""

from collections.abc import Sequence
from copy import copy
from typing import Any, Self

import numpy as np

from fairbound.analyses.measures import Quantity
from fairbound.analyses.quantities import (
    BIAS,
    FIRST_TERM,
    MUTUAL,
    QUANTITIES,
    VALUE,
    read_condensed,
    targets_of,
)
from fairbound.arrays import Flags, Floats
from fairbound.compiled import kernel
from fairbound.estimators.estimate import Estimator
from fairbound.solvers.shapley import Worth

__all__ = ["BIAS", "TERMS", "VALUE", "MeasureGame", "PartnerGame", "Product"]

Product = tuple[Quantity, ...]
# A worth's last axis has the layout of a reading.
TERMS = slice(FIRST_TERM, None)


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
        self._is_factor = np.array([[q in product for q in QUANTITIES] for product in products])
        known = {*MUTUAL, *(quantity for product in products for quantity in product)}
        self._lines = {quantity: QUANTITIES.index(quantity) for quantity in known}
        self._targets = targets_of(known)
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

    def worth(self, state: tuple[int, Any]) -> Worth:
        size, fit = state
        if size == 0:
            place = np.zeros(FIRST_TERM + len(self.estimator.rows), np.int32)
            return Worth(np.zeros((len(self.products), 1)), place)
        lines, place, gap = read_condensed(self.estimator.read(fit), self._targets, self._size)
        values = lines[:, VALUE].tolist()
        self.visited.append((size, {quantity: values[at] for quantity, at in self._lines.items()}))
        self.gaps.append(gap)
        return Worth(_multiply_out(self._is_factor, lines), place)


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

    def worth(self, state: tuple[int, Any]) -> Worth:
        size, fit = state
        together = super().worth((size + 1, self.estimator.extend(fit, self.partner))).expanded()
        together -= super().worth(state).expanded()
        return Worth.whole(together)


@kernel
def _multiply_out(is_factor: Flags, factors: Floats) -> Floats:
    """Each product's line, from the lines of the quantities that are its factors."""
    lines = np.empty((len(is_factor), factors.shape[1]))
    for product in range(len(lines)):
        value, bias, is_first = 1.0, 0.0, True
        for factor in range(len(factors)):
            if is_factor[product, factor]:
                own, own_bias = factors[factor, VALUE], factors[factor, BIAS]
                for entry in range(lines.shape[1]):
                    before = 0.0 if is_first else own * lines[product, entry]
                    lines[product, entry] = before + value * factors[factor, entry]
                if is_first:
                    bias = own_bias
                elif bias or own_bias:
                    bias = value * own - max(value - bias, 0.0) * max(own - own_bias, 0.0)
                value, is_first = value * own, False
        lines[product, VALUE], lines[product, BIAS] = value, bias
    return lines
