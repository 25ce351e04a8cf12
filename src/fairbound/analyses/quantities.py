"""The value of each information quantity on one estimate, and each row's influence on it.

One rule serves both estimators: take the quantity F on the fitted masses, and correct it by
⟨∇F, observed − fitted⟩. For counts the correction is zero. For held-out rows it turns a mutual
information into the gain in log loss, and leaves a shared information wrong only to second order
in the model's error.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from fairbound.analyses.measures import Quantity
from fairbound.arrays import Codes, Floats, Indices
from fairbound.compiled import inlined_kernel, kernel, vector_kernel
from fairbound.data.rows import Rows
from fairbound.estimators.estimate import Estimate
from fairbound.estimators.pooling import pool_cells
from fairbound.solvers.pid import (
    EVERYTHING,
    binary_shared_information,
    merge_cells,
    require_certified,
    shared_information,
)
from fairbound.table import Sizes, bias_of_cells, fill_pointwise, sizes_of

MUTUAL = (Quantity.GROUP, Quantity.GROUP_GIVEN_LABEL, Quantity.LABEL_GIVEN_GROUP)
# In the order of the axis of the masses that is their target.
_SHARED = (Quantity.SHARED_ABOUT_COLUMNS, Quantity.SHARED_ABOUT_GROUP, Quantity.SHARED_ABOUT_LABEL)
QUANTITIES = (*MUTUAL, *_SHARED)
# The layout of a reading as one line of numbers.
VALUE, BIAS, FIRST_TERM = 0, 1, 2
_LINES, _FIRST_SHARED = len(QUANTITIES), len(MUTUAL)
# For each target, the line of a mutual information of like size and bias.
_PART_OF = (0, 0, 2)
_POOLING_DEPTH = 8
_FEW_LEVELS = 4
_NO_BIAS = (0.0, 0.0, 0.0)

# Masses, and the cell, group, label and weight of each thing that is scored on them.
_Scored = tuple[Floats, Codes, Codes, Codes, Floats]


class Reading(NamedTuple):
    """In bits: a value, the allowance for its counting bias, and the terms of its variance."""

    value: float
    bias: float
    terms: Floats
    gap: float = 0.0


def read_quantities(
    estimate: Estimate, wanted: Collection[Quantity], size: float
) -> dict[Quantity, Reading]:
    """The three mutual informations, and any shared ones wanted, with a term for each row.

    `size` is the effective number of rows.
    """
    lines, place, gap = read_condensed(estimate, targets_of(wanted), size)
    readings = {}
    for quantity, line in zip(QUANTITIES, lines, strict=True):
        if quantity in MUTUAL or quantity in wanted:
            value, bias = line[:FIRST_TERM].tolist()
            terms = line[place[FIRST_TERM:]]
            readings[quantity] = Reading(value, bias, terms, gap if quantity in _SHARED else 0.0)
    return readings


def targets_of(wanted: Collection[Quantity]) -> Indices:
    """The axes of the masses about which a shared information is wanted."""
    return np.flatnonzero([quantity in wanted for quantity in _SHARED])


def read_condensed(
    estimate: Estimate, targets: Indices, size: float
) -> tuple[Floats, Codes, float]:
    """A line of numbers for each of `QUANTITIES`, a `place` in the lines, and the largest gap.

    `line[place]` is the value, the bias and each row's term. Counted cells with equal posteriors
    merge without loss, which leaves few terms to compute. Shared lines not in `targets` are unset.
    """
    rows, sizes = estimate.rows, sizes_of(estimate.fitted)
    scored = estimate.fitted, estimate.cell, rows.group, rows.label, rows.weight
    if estimate.counted:
        scored, place, bias = _condense(scored, size, sizes)
    else:
        place, bias = np.arange(FIRST_TERM + len(rows), dtype=np.int32), _NO_BIAS
    lines, gap = _read_mutual(scored, bias, sizes), 0.0
    if not len(targets):
        return lines, place, gap
    if sizes is None:
        gap = _read_binary_shared(lines, targets, scored if estimate.counted else _pooled(scored))
        require_certified(gap)
        return lines, place, gap
    pooled = None
    for target in targets.tolist():
        own = scored
        if not estimate.counted and _can_pool(target, *sizes):
            own = pooled = pooled or _pooled(scored)
        value, influence, own_gap = shared_information(own[0], target)
        _fill_shared(lines, target, value, influence, own)
        gap = max(gap, own_gap)
    return lines, place, gap


def _can_pool(target: int, groups: int, labels: int) -> bool:
    """Pools resolve a posterior of few dimensions to within 3%, and solve ten times faster.

    They lose a sixth of SI(A; X_S, Y) at eight groups, and little of SI(X_S; A, Y) at any number.
    """
    return (0, groups, labels)[target] <= _FEW_LEVELS


def _pooled(scored: _Scored) -> _Scored:
    """Each row is a cell, so its pool becomes its cell."""
    return *pool_cells(scored[0], _POOLING_DEPTH), *scored[2:]


def cost_of_a_row(wanted: Collection[Quantity], rows: Rows, *, counted: bool) -> float:
    """The work of reading, where mutual information on two groups and labels takes 1."""
    groups, labels = len(rows.groups), len(rows.labels)
    classes = groups * labels
    cost = 0.5 + classes / 8
    for target in targets_of(wanted).tolist():
        if not counted and _can_pool(target, groups, labels):
            cost += 1 if classes == 4 else classes
        else:
            cost += 1 if classes == 4 else 4 * classes
    return cost


@kernel
def _condense(
    rows: _Scored, size: float, sizes: Sizes
) -> tuple[_Scored, Codes, tuple[float, float, float]]:
    """The merged masses and their entries that have mass; each row's place; and the bias."""
    masses, cell, group, label, _ = rows
    merged, merged_cell = merge_cells(masses, EVERYTHING, sizes)
    entries, number = _entries(merged)
    place = np.empty(FIRST_TERM + len(cell), np.int32)
    place[VALUE], place[BIAS] = VALUE, BIAS
    for row in range(len(cell)):
        home = np.uint32(merged_cell[np.uint32(cell[row])])
        place[FIRST_TERM + row] = number[home, np.uint32(group[row]), np.uint32(label[row])]
    return entries, place, bias_of_cells(masses, size, sizes)


@inlined_kernel
def _entries(masses: Floats) -> tuple[_Scored, Codes]:
    """The entries that have mass, and the place in a line of each [cell, group, label]."""
    cells, groups, labels = masses.shape
    number = np.empty(masses.shape, np.int32)
    where, mass = np.empty((3, masses.size), np.int32), np.empty(masses.size)
    count = 0
    for c in range(cells):
        for a in range(groups):
            for y in range(labels):
                where[0, count], where[1, count], where[2, count] = c, a, y
                # A row too light for its cell to be kept takes the term of some other entry.
                mass[count] = masses[c, a, y]
                count += masses[c, a, y] > 0
                number[c, a, y] = FIRST_TERM + max(count - 1, 0)
    return (masses, where[0][:count], where[1][:count], where[2][:count], mass[:count]), number


@kernel
def _read_mutual(scored: _Scored, bias: tuple[float, float, float], sizes: Sizes) -> Floats:
    """New lines, with those of the mutual informations filled."""
    masses, cell, group, label, weight = scored
    lines = np.empty((_LINES, FIRST_TERM + len(cell)))
    fill_pointwise(lines, FIRST_TERM, masses, cell, group, label, sizes)
    for line in range(_FIRST_SHARED):
        lines[line, VALUE] = weighted_mean(lines[line][FIRST_TERM:], weight)
        lines[line, BIAS] = bias[line]
    return lines


@kernel
def _read_binary_shared(lines: Floats, targets: Indices, scored: _Scored) -> float:
    """Fill the shared lines for two groups and labels. Returns the largest gap."""
    largest = 0.0
    for target in targets:
        value, influence, gap = binary_shared_information(scored[0], target)
        _fill_shared(lines, target, value, influence, scored)
        largest = gap if gap > largest or np.isnan(gap) else largest
    return largest


@kernel
def _fill_shared(
    lines: Floats, target: int, value: float, influence: Floats, scored: _Scored
) -> None:
    """The terms are influences, and the value is corrected by ⟨influence, observed − fitted⟩."""
    masses, cell, group, label, weight = scored
    line, whole = lines[_FIRST_SHARED + target], lines[_PART_OF[target]]
    for row in range(len(cell)):
        line[FIRST_TERM + row] = influence[cell[row], group[row], label[row]]
    line[VALUE] = value + (
        weighted_mean(line[FIRST_TERM:], weight)
        - weighted_mean(influence.reshape(-1), masses.reshape(-1))
    )
    # A shared information is part of a mutual one, and takes that share of its bias.
    share = min(1.0, line[VALUE] / whole[VALUE]) if whole[VALUE] > 0 else 0.0
    # SI(X_S; A, Y) can also fall as cells empty, and by more than its share.
    line[BIAS] = (share if target else 0.5) * whole[BIAS]


@vector_kernel
def weighted_mean(terms: Floats, weight: Floats) -> float:
    """Unlike a BLAS product, its rounding does not depend on the thread count."""
    total = mass = 0.0
    for row in range(len(terms)):
        total += terms[row] * weight[row]
        mass += weight[row]
    return total / mass
