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
from fairbound.arrays import Codes, Floats
from fairbound.compiled import kernel, vector_kernel
from fairbound.data.rows import Rows
from fairbound.estimators.estimate import Estimate
from fairbound.estimators.pooling import pool_cells
from fairbound.solvers.pid import merge_equal_cells, shared_information
from fairbound.table import counting_bias, pointwise_information

MUTUAL = (Quantity.GROUP, Quantity.GROUP_GIVEN_LABEL, Quantity.LABEL_GIVEN_GROUP)
# The axis of the masses that is the target, and a mutual information of like size and bias.
_SHARED = {
    Quantity.SHARED_ABOUT_COLUMNS: (0, Quantity.GROUP),
    Quantity.SHARED_ABOUT_GROUP: (1, Quantity.GROUP),
    Quantity.SHARED_ABOUT_LABEL: (2, Quantity.LABEL_GIVEN_GROUP),
}
_POOLING_DEPTH = 8
_FEW_LEVELS = 4


class Reading(NamedTuple):
    """In bits: a value, the allowance for its counting bias, and the terms of its variance."""

    value: float
    bias: float
    terms: Floats
    gap: float = 0.0


class _Scored(NamedTuple):
    """Masses, and the cell, group, label and weight of each thing that is scored on them."""

    masses: Floats
    cell: Codes
    group: Codes
    label: Codes
    weight: Floats


def read_quantities(
    estimate: Estimate, wanted: Collection[Quantity], size: float
) -> dict[Quantity, Reading]:
    """The three mutual informations, and any shared ones wanted, with a term for each row.

    `size` is the effective number of rows.
    """
    readings, place = read_condensed(estimate, wanted, size)
    return {quantity: r._replace(terms=r.terms[place]) for quantity, r in readings.items()}


def read_condensed(
    estimate: Estimate, wanted: Collection[Quantity], size: float
) -> tuple[dict[Quantity, Reading], Codes]:
    """The same readings, where a row's term is `terms[place[row]]`.

    Counted cells with equal posteriors merge without loss, which leaves few terms to compute.
    """
    rows = estimate.rows
    if estimate.counted:
        # With each (group, label) pair as one level, cells merge only if all their odds agree.
        cells, groups, labels = estimate.fitted.shape
        merged, merged_cell = merge_equal_cells(estimate.fitted.reshape(cells, -1, 1))
        merged = merged.reshape(-1, groups, labels)
        entries, place = _entries(merged, merged_cell, estimate.cell, rows.group, rows.label)
        scored, bias = _Scored(merged, *entries), counting_bias(estimate.fitted, size).tolist()
    else:
        scored = _Scored(estimate.fitted, estimate.cell, rows.group, rows.label, rows.weight)
        place, bias = np.arange(len(rows), dtype=np.int32), [0.0] * len(MUTUAL)
    terms = pointwise_information(scored.masses, scored.cell, scored.group, scored.label)
    readings = {
        quantity: Reading(weighted_mean(own, scored.weight), allowance, own)
        for quantity, allowance, own in zip(MUTUAL, bias, terms, strict=True)
    }
    pooled = None
    for quantity in wanted:
        if quantity in _SHARED:
            target, part_of = _SHARED[quantity]
            own = scored
            if not estimate.counted and _can_pool(quantity, *estimate.fitted.shape[1:]):
                pooled = pooled or _pooled(scored)
                own = pooled
            readings[quantity] = _read_shared(own, target, readings[part_of])
    return readings, place


def _can_pool(quantity: Quantity, groups: int, labels: int) -> bool:
    """Pools resolve a posterior of few dimensions to within 3%, and solve ten times faster.

    They lose a sixth of SI(A; X_S, Y) at eight groups, and little of SI(X_S; A, Y) at any number.
    """
    return (0, groups, labels)[_SHARED[quantity][0]] <= _FEW_LEVELS


def _pooled(scored: _Scored) -> _Scored:
    """Each row is a cell, so its pool becomes its cell."""
    masses, pool = pool_cells(scored.masses, _POOLING_DEPTH)
    return scored._replace(masses=masses, cell=pool)


def cost_of_a_row(wanted: Collection[Quantity], rows: Rows, *, counted: bool) -> float:
    """The work of reading, where mutual information on two groups and labels takes 1."""
    groups, labels = len(rows.groups), len(rows.labels)
    classes = groups * labels
    cost = 0.5 + classes / 8
    for quantity in _SHARED.keys() & set(wanted):
        if not counted and _can_pool(quantity, groups, labels):
            cost += 1 if classes == 4 else classes
        else:
            cost += 1 if classes == 4 else 4 * classes
    return cost


@kernel
def _entries(
    merged: Floats, merged_cell: Codes, cell: Codes, group: Codes, label: Codes
) -> tuple[tuple[Codes, Codes, Codes, Floats], Codes]:
    """The cell, group, label and mass of each entry that has mass, and each row's entry."""
    cells, groups, labels = merged.shape
    number = np.zeros(merged.shape, np.int32)
    where, mass = np.empty((3, merged.size), np.int32), np.empty(merged.size)
    count = 0
    for c in range(cells):
        for a in range(groups):
            for y in range(labels):
                if merged[c, a, y] > 0:
                    where[0, count], where[1, count], where[2, count] = c, a, y
                    number[c, a, y], mass[count] = count, merged[c, a, y]
                    count += 1
    place = np.empty(len(cell), np.int32)
    for row in range(len(cell)):
        home = np.uint32(merged_cell[np.uint32(cell[row])])
        place[row] = number[home, np.uint32(group[row]), np.uint32(label[row])]
    return (where[0][:count], where[1][:count], where[2][:count], mass[:count]), place


def _read_shared(scored: _Scored, target: int, whole: Reading) -> Reading:
    """A shared information is part of a mutual one, and takes that share of its bias."""
    value, influence, gap = shared_information(scored.masses, target)
    terms, correction = _correct(influence, *scored)
    value += correction
    share = min(1.0, value / whole.value) if whole.value > 0 else 0.0
    # SI(X_S; A, Y) can also fall as cells empty, and by more than its share.
    share = share if target else 0.5
    return Reading(value, share * whole.bias, terms, gap)


@kernel
def _correct(
    influence: Floats, masses: Floats, cell: Codes, group: Codes, label: Codes, weight: Floats
) -> tuple[Floats, float]:
    """Each scored thing's influence, and ⟨influence, observed − fitted⟩."""
    terms = np.empty(len(cell))
    for row in range(len(cell)):
        terms[row] = influence[cell[row], group[row], label[row]]
    return terms, weighted_mean(terms, weight) - weighted_mean(
        influence.reshape(-1), masses.reshape(-1)
    )


@vector_kernel
def weighted_mean(terms: Floats, weight: Floats) -> float:
    """Unlike a BLAS product, its rounding does not depend on the thread count."""
    total = mass = 0.0
    for row in range(len(terms)):
        total += terms[row] * weight[row]
        mass += weight[row]
    return total / mass
