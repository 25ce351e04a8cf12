"""The masses p[cell, group, label], on which every quantity depends."""

import math

import numpy as np

from fairbound.arrays import Codes, Floats
from fairbound.compiled import kernel


@kernel
def tabulate(
    cell: Codes, group: Codes, label: Codes, weight: Floats, shape: tuple[int, int, int]
) -> Floats:
    """Add up the rows' weights into masses [cell, group, label] that sum to 1."""
    masses = np.zeros(shape)
    total = 0.0
    for row in range(len(weight)):
        total += weight[row]
    for row in range(len(weight)):
        masses[cell[row], group[row], label[row]] += weight[row] / total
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
def _spurious_bits(mass: float, size: float, levels: int) -> float:
    """What `size * mass` rows of one cell seem to say about a variable with this many levels.

    Miller's term is 0.5 nats for each free level. It runs a fifth higher in cells of a few rows,
    and a cell cannot seem to say more than everything.
    """
    return min(mass * math.log2(levels), 0.6 * (levels - 1) / (size * math.log(2.0)))


@kernel
def counting_bias(masses: Floats, size: float) -> Floats:
    """How far counting `size` rows may overstate I(A; X), I(A; X | Y) and I(Y; X | A), in bits.

    It is the bias where the cells say nothing. Cells that say much have less.
    """
    _, groups, labels = masses.shape
    bias = np.zeros(3)
    margin = _margin(masses).reshape((1, groups, labels))
    for table, sign in ((masses, 1.0), (margin, -1.0)):
        for cell in range(len(table)):
            of_cell = 0.0
            for group in range(groups):
                mass = 0.0
                for label in range(labels):
                    mass += table[cell, group, label]
                of_cell += mass
                bias[2] += sign * _spurious_bits(mass, size, labels)
            for label in range(labels):
                mass = 0.0
                for group in range(groups):
                    mass += table[cell, group, label]
                bias[1] += sign * _spurious_bits(mass, size, groups)
            bias[0] += sign * _spurious_bits(of_cell, size, groups)
    return bias
