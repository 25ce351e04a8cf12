"""From masses [cell, group, label] to the two small marginals that the solvers need, and back."""

import numpy as np

from fairbound.arrays import Codes, Floats
from fairbound.compiled import inlined_kernel, kernel
from fairbound.table import Sizes

# In place of a target: keep what the cells say about anything.
EVERYTHING = 3
# Posteriors are compared on this grid, so that rounding does not keep equal ones apart.
_GRID = 2.0**46
_FREE = 2**32 - 1
_IRRATIONAL = 0.7548776662466927
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
# A smaller mass moves no result by as much as rounding does, and its products would underflow.
_NEGLIGIBLE = 1e-24


@kernel
def merge_cells(masses: Floats, target: int, sizes: Sizes) -> tuple[Floats, Codes]:
    """Merge the cells that shared information cannot tell apart, and drop the empty ones.

    As a source, a cell matters only by its posterior of the target. As the target, it matters by
    its posterior of each source. For `EVERYTHING`, it matters by its posterior of group and label
    together. Returns the merged masses, and `place[cell]` among them.
    """
    groups, labels = (2, 2) if sizes is None else sizes
    cells, bits = len(masses), 4
    while 1 << bits < 2 * cells:
        bits += 1
    slots = np.empty(1 << bits, np.uint32)
    for index in range(len(slots)):
        slots[index] = _FREE
    place = np.empty(cells, np.int32)
    merged = np.empty((cells, groups, labels))
    width = groups * labels if target == EVERYTHING else groups + labels
    posteriors = np.empty((cells, width))
    by_pair, found = masses.reshape((cells, groups * labels)), 0
    pure_home = np.zeros(groups * labels, np.int32)  # One more than the merged cell's number.
    for cell in range(cells):
        total = 0.0
        for group in range(groups):
            for label in range(labels):
                total += masses[cell, group, label]
        if total < _NEGLIGIBLE:
            place[cell] = 0
            continue

        # Most cells of a sparse table hold one pair of group and label, and need no hashing.
        only = -1
        if target == EVERYTHING or labels == 1:
            for pair in range(groups * labels):
                only = pair if by_pair[cell, pair] == total else only
            if only >= 0 and pure_home[only]:
                place[cell] = pure_home[only] - 1
                merged[pure_home[only] - 1, only // labels, only % labels] += total
                continue

        # The posterior is written to the next free row, which it keeps only if it is new.
        group_scale = 0.0 if target == 2 else _GRID / total
        label_scale = 0.0 if target == 1 else _GRID / total
        digest = 0.0
        for level in range(width):
            mass = 0.0
            if target == EVERYTHING:
                mass = by_pair[cell, level] * group_scale
            elif level < groups:
                for label in range(labels):
                    mass += masses[cell, level, label] * group_scale
            else:
                for group in range(groups):
                    mass += masses[cell, group, level - groups] * label_scale
            posteriors[found, level] = np.rint(mass)
            digest = digest * _IRRATIONAL + np.rint(mass)

        slot = np.uint64(np.int64(digest)) * _HASH_MULTIPLIER >> np.uint64(64 - bits)
        while slots[slot] != _FREE:
            same = True
            for level in range(width):
                same &= posteriors[slots[slot], level] == posteriors[found, level]
            if same:
                break
            slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
        if slots[slot] == _FREE:
            slots[slot] = found
            for group in range(groups):
                for label in range(labels):
                    merged[found, group, label] = 0.0
            found += 1

        home = place[cell] = slots[slot]
        if only >= 0:
            pure_home[only] = home + 1
        for group in range(groups):
            for label in range(labels):
                merged[home, group, label] += masses[cell, group, label]
    return merged[:found], place


@inlined_kernel
def _axes(cell: int, group: int, label: int, target: int) -> tuple[int, int, int]:
    """Reorder as (target, first source, second source)."""
    if target == 0:
        return cell, group, label
    return (group, cell, label) if target == 1 else (label, cell, group)


@kernel
def pair_marginals(masses: Floats, target: int, sizes: Sizes) -> tuple[Floats, Floats]:
    """The marginals [t, u] and [t, v] of the target with each source."""
    groups, labels = (2, 2) if sizes is None else sizes
    targets, firsts, seconds = _axes(len(masses), groups, labels, target)
    tu, tv = np.zeros((targets, firsts)), np.zeros((targets, seconds))
    for cell in range(len(masses)):
        for group in range(groups):
            for label in range(labels):
                mass = masses[cell, group, label]
                mass = mass if mass > _NEGLIGIBLE else 0.0
                t, u, v = _axes(cell, group, label, target)
                tu[t, u] += mass
                tv[t, v] += mass
    return tu, tv


@kernel
def spread(on_tu: Floats, on_tv: Floats, place: Codes, target: int, sizes: Sizes) -> Floats:
    """The sum of `on_tu[t, u]` and `on_tv[t, v]` at each [cell, group, label] before merging."""
    groups, labels = (2, 2) if sizes is None else sizes
    sums = np.empty((len(place), groups, labels))
    for cell in range(len(place)):
        home = max(place[cell], 0)  # This spares each look-up its test for a negative index.
        for group in range(groups):
            for label in range(labels):
                t, u, v = _axes(home, group, label, target)
                sums[cell, group, label] = on_tu[t, u] + on_tv[t, v]
    return sums
