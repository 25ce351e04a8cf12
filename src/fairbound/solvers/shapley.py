"""Shapley values of any set function, exactly or from sampled orders.

A subset's worth is an array. Shapley values are linear in it, so one walk serves every measure,
together with whatever else is linear, such as each row's influence.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from math import comb
from typing import Any, Protocol

import numpy as np

from fairbound.arrays import Floats
from fairbound.compiled import vector_kernel
from fairbound.threads import in_threads

# Subtrees are fixed by the game alone, so the sums do not depend on the thread count.
_LARGE_GAME_SUBTREE_BITS = 5
_SMALL_GAME = 8


class Game(Protocol):
    """A set function whose subsets are built one player at a time."""

    players: int

    def start(self) -> Any:
        """The state of the empty subset."""

    def extend(self, state: Any, player: int) -> Any:
        """The state with one more player. The given state stays as it is."""

    def worth(self, state: Any) -> Floats:
        """A new array, of the same shape for every subset."""


def exact_shapley(game: Game, progress: Callable[[float], None] = lambda _: None) -> Floats:
    """The Shapley values [player, ...], from one depth-first walk over all subsets."""
    fixed = min(game.players, _LARGE_GAME_SUBTREE_BITS if game.players > _SMALL_GAME else 2)
    roots = [[p for p in range(fixed) if bits >> p & 1] for bits in range(2**fixed)]
    empty = game.worth(game.start())
    credit = np.zeros((game.players, *empty.shape))
    shares = in_threads(lambda root: _Subtree(game, root, fixed).credit(), roots)
    for done, (root, (to_root, to_rest)) in enumerate(zip(roots, shares, strict=True), start=1):
        for player in root:
            credit[player] += to_root
        credit[fixed:] += to_rest
        progress(done / len(roots))
    if game.players:
        everyone = reduce(game.extend, range(game.players), game.start())
        whole = game.worth(everyone) - empty
        credit -= (credit.sum(axis=0) - whole) / game.players
    return credit


class _Subtree:
    """The subsets that hold exactly `root` among the first `fixed` players.

    With w(s) the weight of a subset of size s that a player joins, a subset credits
    (w(s − 1) + w(s)) · worth to each of its members, and takes w(s) · worth from everybody alike.
    What is taken need not be tracked, since the values must add up to the whole. All subsets below
    a node hold the player who joined there, so their sum is credited once.
    """

    def __init__(self, game: Game, root: Sequence[int], fixed: int) -> None:
        self.game, self.root, self.fixed = game, root, fixed
        count = game.players
        joining = [0.0, *(1 / (count * comb(count - 1, size)) for size in range(count)), 0.0]
        self.weight = [joining[size] + joining[size + 1] for size in range(count + 1)]

    def credit(self) -> tuple[Floats, Floats]:
        """The credit of each member of the root, and that of the players after the fixed ones."""
        state, size = reduce(self.game.extend, self.root, self.game.start()), len(self.root)
        worth = self.game.worth(state)
        credit = np.zeros((self.game.players - self.fixed, *worth.shape))
        self._walk(state, worth, size, self.fixed, credit)
        return self.weight[size] * worth, credit

    def _walk(self, state: Any, worth: Floats, size: int, first: int, credit: Floats) -> None:
        """Add to `worth` that of every subset below, in units of this subset's weight."""
        for player in range(first, self.game.players):
            child = self.game.extend(state, player)
            below = self.game.worth(child)
            self._walk(child, below, size + 1, player + 1, credit)
            weight = self.weight[size + 1]
            _add_to_both(
                below.ravel(),
                credit[player - self.fixed].ravel(),
                weight,
                worth.ravel(),
                weight / self.weight[size],
            )


@vector_kernel
def _add_to_both(
    amount: Floats, first: Floats, to_first: float, second: Floats, to_second: float
) -> None:
    for entry in range(len(amount)):
        first[entry] += to_first * amount[entry]
        second[entry] += to_second * amount[entry]


def paired_order_shapley(game: Game, order: Sequence[int]) -> Floats:
    """The mean gains [player, ...] along `order` and its reverse.

    Over random orders this is an unbiased estimate of the Shapley values. Each one sums to the
    whole game's worth, and is exact where players interact only in pairs.
    """
    empty = game.worth(game.start())
    gains = np.zeros((game.players, *empty.shape))
    for direction in (order, order[::-1]):
        state, before = game.start(), empty
        for player in direction:
            state = game.extend(state, player)
            after = game.worth(state)
            _add_half_gain(gains[player].ravel(), before.ravel(), after.ravel())
            before = after
    return gains


@vector_kernel
def _add_half_gain(gains: Floats, before: Floats, after: Floats) -> None:
    for entry in range(len(gains)):
        gains[entry] += 0.5 * (after[entry] - before[entry])
