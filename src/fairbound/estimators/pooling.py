"""Pool held-out rows with like posteriors into a few cells."""

import math

import numpy as np

from fairbound.arrays import Codes, Floats
from fairbound.compiled import repeatable_kernel


@repeatable_kernel
def pool_cells(masses: Floats, depth: int) -> tuple[Floats, Codes]:
    """At most 2**depth pooled masses [pool, group, label], and each cell's pool.

    Every pool is halved, `depth` times over, at the mean of whichever group's or label's posterior
    varies most within it. Posteriors are compared by their roots, as information compares them.
    """
    cells, groups, labels = masses.shape
    roots = _root_posteriors(masses)
    pool = np.zeros(cells, np.int32)
    for level in range(depth):
        axis, middle = _widest_axes(roots, pool, 2**level)
        for cell in range(cells):
            own = pool[cell]
            pool[cell] = 2 * own + (roots[cell, axis[own]] > middle[own])
    pooled = np.zeros((2**depth, groups, labels))
    for cell in range(cells):
        for group in range(groups):
            for label in range(labels):
                pooled[pool[cell], group, label] += masses[cell, group, label]
    return pooled, pool


@repeatable_kernel
def _root_posteriors(masses: Floats) -> Floats:
    """[cell, group or label]"""
    cells, groups, labels = masses.shape
    roots = np.zeros((cells, groups + labels))
    for cell in range(cells):
        total = 0.0
        for group in range(groups):
            for label in range(labels):
                roots[cell, group] += masses[cell, group, label]
                roots[cell, groups + label] += masses[cell, group, label]
            total += roots[cell, group]
        for axis in range(groups + labels):
            roots[cell, axis] = math.sqrt(roots[cell, axis] / total)
    return roots


@repeatable_kernel
def _widest_axes(roots: Floats, pool: Codes, pools: int) -> tuple[Codes, Floats]:
    """For each pool, the axis of most variance and the mean along it."""
    cells, axes = roots.shape
    size, sums, squares = np.zeros(pools), np.zeros((pools, axes)), np.zeros((pools, axes))
    for cell in range(cells):
        own = pool[cell]
        size[own] += 1
        for axis in range(axes):
            sums[own, axis] += roots[cell, axis]
            squares[own, axis] += roots[cell, axis] ** 2
    widest, middle = np.zeros(pools, np.int32), np.full(pools, 2.0)
    for own in range(pools):
        most = 1e-10
        for axis in range(axes):
            scatter = squares[own, axis] - sums[own, axis] ** 2 / max(size[own], 1)
            if scatter > most:
                most, widest[own], middle[own] = scatter, axis, sums[own, axis] / size[own]
    return widest, middle
