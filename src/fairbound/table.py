"""The masses p[cell, group, label], on which every quantity depends."""

import math

import numpy as np

from fairbound.arrays import Codes, Floats
from fairbound.compiled import kernel, vector_kernel


@vector_kernel
def tabulate(
    cell: Codes, group: Codes, label: Codes, weight: Floats, shape: tuple[int, int, int]
) -> Floats:
    """Add up the rows' weights into masses [cell, group, label] that sum to 1."""
    masses = np.zeros(shape)
    total = 0.0
    for row in range(len(weight)):
        total += weight[row]
    scale = 1 / total
    for row in range(len(weight)):
        # Unsigned indices spare the test for a negative one.
        masses[np.uint32(cell[row]), np.uint32(group[row]), np.uint32(label[row])] += (
            weight[row] * scale
        )
    return masses


def entropy(masses: Floats) -> float:
    """The entropy, in bits, of masses that sum to 1."""
    present = masses[masses > 0]
    return float(-(present * np.log2(present)).sum())


@kernel
def _margin(masses: Floats) -> Floats:
    """The masses [group, label] of all cells together."""
    cells, groups, labels = masses.shape
    margin = np.zeros((groups, labels))
    for cell in range(cells):
        for group in range(groups):
            for label in range(labels):
                margin[group, label] += masses[cell, group, label]
    return margin


@kernel
def _log_share(part: float, whole: float) -> float:
    # Sparse tables are mostly pure cells, which need no logarithm.
    return 0.0 if part == whole else math.log2(part / whole)


@kernel
def _log_posteriors(
    masses: Floats, cell: np.int32, group: np.int32, label: np.int32
) -> tuple[float, float, float]:
    """log2 of p(group | cell), of p(group | cell, label) and of p(label | cell, group)."""
    of_cell = of_group = of_label = 0.0
    for other in range(masses.shape[1]):
        of_other = 0.0
        for outcome in range(masses.shape[2]):
            of_other += masses[cell, other, outcome]
        of_cell += of_other
        of_label += masses[cell, other, label]
        if other == group:
            of_group = of_other
    mass = masses[cell, group, label]
    return _log_share(of_group, of_cell), _log_share(mass, of_label), _log_share(mass, of_group)


@kernel
def pointwise_information(masses: Floats, cell: Codes, group: Codes, label: Codes) -> Floats:
    """Each row's term of I(A; X), I(A; X | Y) and I(Y; X | A), as [3, row], in bits.

    The weighted mean over the rows that `masses` counts is the information itself. Over rows that
    the masses were not fitted to, it is the held-out gain in log loss.
    """
    _, groups, labels = masses.shape
    margin = _margin(masses).reshape((1, groups, labels))
    prior = np.empty((groups, labels, 3))
    for a in range(groups):
        for y in range(labels):
            prior[a, y, 0], prior[a, y, 1], prior[a, y, 2] = _log_posteriors(
                margin, np.int32(0), np.int32(a), np.int32(y)
            )
    terms = np.empty((3, len(cell)))
    for row in range(len(cell)):
        a, y = group[row], label[row]
        posterior = _log_posteriors(masses, cell[row], np.int32(a), np.int32(y))
        for kind in range(3):
            terms[kind, row] = posterior[kind] - prior[a, y, kind]
    return terms


@kernel
def counting_bias(masses: Floats, size: float) -> Floats:
    """How far counting `size` rows may overstate I(A; X), I(A; X | Y) and I(Y; X | A), in bits.

    It is the bias where the cells say nothing. Cells that say much have less.
    """
    margin = _margin(masses)
    cells, whole = (
        _spurious_bits(masses, size),
        _spurious_bits(margin.reshape((1, *margin.shape)), size),
    )
    return np.array([cells[0] - whole[0], cells[1] - whole[1], cells[2] - whole[2]])


@kernel
def _spurious_bits(masses: Floats, size: float) -> tuple[float, float, float]:
    """What the cells seem to say about A, about A given Y, and about Y given A.

    Miller's term is 0.5 nats for each free level. It runs a fifth higher in cells of a few rows,
    and a cell cannot seem to say more than everything.
    """
    cells, groups, labels = masses.shape
    by_level = 0.6 / (size * math.log(2.0))
    group_term, label_term = by_level * (groups - 1), by_level * (labels - 1)
    group_bits, label_bits = math.log2(groups), math.log2(labels)
    about_group = given_label = given_group = 0.0
    for cell in range(cells):
        of_cell = 0.0
        for group in range(groups):
            mass = 0.0
            for label in range(labels):
                mass += masses[cell, group, label]
            of_cell += mass
            given_group += min(mass * label_bits, label_term)
        for label in range(labels):
            mass = 0.0
            for group in range(groups):
                mass += masses[cell, group, label]
            given_label += min(mass * group_bits, group_term)
        about_group += min(of_cell * group_bits, group_term)
    return about_group, given_label, given_group
