"""Shapley values of any set function, exactly or from sampled orders.

A subset's worth is an array. Shapley values are linear in it, so one walk serves every measure,
together with whatever else is linear, such as each row's influence.
"""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import reduce
from math import comb
from typing import Any, NamedTuple, Protocol

import numpy as np

from fairbound.arrays import Codes, Floats
from fairbound.compiled import vector_kernel
from fairbound.threads import in_threads

# Subtrees are fixed by the game alone, so the sums do not depend on the thread count.
_LARGE_GAME_SUBTREE_BITS = 5
_SMALL_GAME = 8
# The subsets of the last few players are added up together, in pieces that fit the cache.
_CUBE_PLAYERS = 3
_CORNERS = 2**_CUBE_PLAYERS
_PIECE = 2048


class Worth(NamedTuple):
    """The array `table[:, place]`. A table that holds each repeated column once is cheap to add."""

    table: Floats
    place: Codes

    @classmethod
    def whole(cls, array: Floats) -> "Worth":
        """Any C-contiguous array of two axes."""
        return cls(array, np.arange(array.shape[1], dtype=np.int32))

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of the array."""
        return len(self.table), len(self.place)

    def expanded(self) -> Floats:
        """The array, in new memory."""
        return self.table.take(self.place, axis=1)


class Game(Protocol):
    """A set function whose subsets are built one player at a time."""

    players: int

    def start(self) -> Any:
        """The state of the empty subset."""

    def extend(self, state: Any, player: int) -> Any:
        """The state with one more player. The given state stays as it is."""

    def worth(self, state: Any) -> Worth:
        """An array of the same shape for every subset."""


def exact_shapley(game: Game, progress: Callable[[float], None] = lambda _: None) -> Floats:
    """The Shapley values [player, ...], from one depth-first walk over all subsets."""
    fixed = min(game.players, _LARGE_GAME_SUBTREE_BITS if game.players > _SMALL_GAME else 2)
    # Large subsets cost most, so they go first, and no thread is left with a long last job.
    roots = [[p for p in range(fixed) if not bits >> p & 1] for bits in range(2**fixed)]
    empty = game.worth(game.start())
    credit = np.zeros((game.players, *empty.shape))
    shares = in_threads(lambda root: _Subtree(game, root, fixed, empty.shape).credit(), roots)
    with closing(shares):
        for done, root in enumerate(roots, start=1):
            _pay(credit, root, *next(shares))
            progress(done / len(roots))
    if game.players:
        everyone = reduce(game.extend, range(game.players), game.start())
        whole = game.worth(everyone).expanded() - empty.expanded()
        credit -= (credit.sum(axis=0) - whole) / game.players
    return credit


def _pay(credit: Floats, root: Sequence[int], to_root: Floats, to_rest: Floats) -> None:
    for player in root:
        credit[player] += to_root
    credit[len(credit) - len(to_rest) :] += to_rest


class _Subtree:
    """The subsets that hold exactly `root` among the first `fixed` players.

    With w(s) the weight of a subset of size s that a player joins, a subset credits
    (w(s − 1) + w(s)) · worth to each of its members, and takes w(s) · worth from everybody alike.
    What is taken need not be tracked, since the values must add up to the whole. All subsets below
    a node hold the player who joined there, so their sum is credited once.
    """

    def __init__(self, game: Game, root: Sequence[int], fixed: int, shape: tuple[int, int]) -> None:
        self.game, self.root, self.fixed = game, root, fixed
        count = game.players
        joining = [0.0, *(1 / (count * comb(count - 1, size)) for size in range(count)), 0.0]
        self.weight = [joining[size] + joining[size + 1] for size in range(count + 1)]
        self.first_in_cube = max(fixed, count - _CUBE_PLAYERS)
        self.rest = np.zeros((count - fixed, *shape))
        self.sums = [np.empty(shape) for _ in range(self.first_in_cube - fixed + 1)]

    def credit(self) -> tuple[Floats, Floats]:
        """The credit of each member of the root, and that of the players after the fixed ones."""
        self._walk(reduce(self.game.extend, self.root, self.game.start()), 0, self.fixed)
        return self.sums[0], self.rest

    def _walk(self, state: Any, depth: int, first: int) -> None:
        """Set `sums[depth]` to the weighted worth of this subset and of all those below it."""
        self._sum_cube(state, depth)
        for player in range(first, self.first_in_cube):
            self._walk(self.game.extend(state, player), depth + 1, player + 1)
            below, own = self.sums[depth + 1], self.sums[depth]
            _add_to_both(below.ravel(), self.rest[player - self.fixed].ravel(), own.ravel())

    def _sum_cube(self, state: Any, depth: int) -> None:
        """The same for this subset joined by any of the last players."""
        worths = self._corners(state, self.game.players)
        size = len(self.root) + depth
        weights = np.zeros(_CORNERS)
        weights[: len(worths)] = [self.weight[size + b.bit_count()] for b in range(len(worths))]
        # A smaller cube is repeated without weight, which keeps the kernel to one signature.
        tables, places = zip(*worths * (_CORNERS // len(worths)), strict=True)
        credit = self.rest[self.first_in_cube - self.fixed :]
        _add_cube(tables, places, weights, credit, self.sums[depth])

    def _corners(self, state: Any, end: int) -> list[Worth]:
        """The worths with any of the cube's players before `end`, whose bits give their order.

        States can be far larger than worths, so few are held at once.
        """
        if end == self.first_in_cube:
            return [self.game.worth(state)]
        without = self._corners(state, end - 1)
        return without + self._corners(self.game.extend(state, end - 1), end - 1)


@vector_kernel
def _add_cube(
    tables: Sequence[Floats],
    places: Sequence[Codes],
    weights: Floats,
    credit: Floats,
    total: Floats,
) -> None:
    """Set `total` to the weighted sum of the worths, and add to `credit[p]` those with bit p."""
    kinds, items = total.shape
    for start in range(0, items, _PIECE):
        for kind in range(kinds):
            for item in range(np.uint64(start), np.uint64(min(start + _PIECE, items))):
                summed = first = second = third = 0.0
                for corner in range(_CORNERS):
                    worth = weights[corner] * tables[corner][kind, np.uint32(places[corner][item])]
                    summed += worth
                    first += worth if corner & 1 else 0.0
                    second += worth if corner & 2 else 0.0
                    third += worth if corner & 4 else 0.0
                total[kind, item] = summed
                for player in range(_CUBE_PLAYERS):
                    if player < len(credit):
                        credit[player, kind, item] += (first, second, third)[player]


@vector_kernel
def _add_to_both(amount: Floats, first: Floats, second: Floats) -> None:
    for entry in range(len(amount)):
        first[entry] += amount[entry]
        second[entry] += amount[entry]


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
            _add_half_gain(gains[player], *before, *after)
            before = after
    return gains


@vector_kernel
def _add_half_gain(
    gains: Floats, before: Floats, place_before: Codes, after: Floats, place_after: Codes
) -> None:
    for kind in range(len(gains)):
        for item in range(gains.shape[1]):
            old, new = np.uint32(place_before[item]), np.uint32(place_after[item])
            gains[kind, item] += 0.5 * (after[kind, new] - before[kind, old])
