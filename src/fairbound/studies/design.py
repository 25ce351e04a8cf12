"""Coded rows as a numeric matrix, for scikit-learn models."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fairbound.arrays import Floats, Indices, Singles
from fairbound.data.rows import Column, Rows

# Rarer levels share one indicator, so that a code with thousands of levels stays affordable.
MOST_LEVELS = 64


@dataclass(frozen=True, eq=False)
class Design:
    """`matrix[row, position]`, and the positions that belong to each player."""

    matrix: Singles
    players: Mapping[str, Indices]


def design_matrix(rows: Rows, *, with_group: bool = False) -> Design:
    """Encode the features, and after them the group if asked, which belongs to no player.

    A number is standardised. Where it has gaps they take its mean, and an indicator marks them.
    Any other column has an indicator for each level, the missing one included. Labels are never
    read, so the matrix may be split into training and test rows afterwards.
    """
    blocks: list[Singles] = []
    players: dict[str, Indices] = {}
    width = 0
    for player, positions in rows.players.items():
        start = width
        for position in positions:
            blocks.append(_encode(rows.columns[position], rows.weight))
            width += blocks[-1].shape[1]
        players[player] = np.arange(start, width)
    if with_group:
        blocks.append(_indicators(rows.group.astype(np.int64), len(rows.groups)))
    return Design(np.hstack(blocks), players)


def _encode(column: Column, weight: Floats) -> Singles:
    if column.numbers is not None:
        return _standardised(column.numbers, weight)
    mass = np.bincount(column.codes, weight)
    rank = np.argsort(np.argsort(-mass, kind="stable"))
    levels = min(int(np.count_nonzero(mass)), MOST_LEVELS)
    return _indicators(np.minimum(rank, levels - 1)[column.codes], levels)


def _indicators(codes: Indices, levels: int) -> Singles:
    """One column a level, except that two levels need only one."""
    shown = np.arange(levels)[1 if levels == 2 else 0 :]
    return np.asarray(codes[:, None] == shown, dtype=np.float32)


def _standardised(numbers: Floats, weight: Floats) -> Singles:
    known = np.isfinite(numbers)
    scaled = np.zeros(len(numbers))
    if known.any():
        scaled[known] = numbers[known] - np.average(numbers[known], weights=weight[known])
        scaled /= np.sqrt(np.average(np.square(scaled), weights=weight)) or 1.0
    return np.column_stack([scaled] if known.all() else [scaled, ~known]).astype(np.float32)
