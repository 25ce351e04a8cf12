"""The masses p[cell, group, label], on which every quantity depends."""

import math

import numpy as np

from fairbound.arrays import Codes, Floats
from fairbound.compiled import kernel, vector_kernel

# The numbers of groups and labels, or None for two of each. Numba compiles None as a case of its
# own, with the inner loops unrolled.
Sizes = tuple[int, int] | None


def sizes_of(masses: Floats) -> Sizes:
    """The `sizes` argument of a kernel that visits every cell of these masses."""
    _, groups, labels = masses.shape
    return None if groups == labels == 2 else (groups, labels)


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
def _margin(masses: Floats, sizes: Sizes) -> Floats:
    """The masses [1, group, label] of all cells together."""
    groups, labels = (2, 2) if sizes is None else sizes
    margin = np.zeros((1, groups, labels))
    for cell in range(len(masses)):
        for group in range(groups):
            for label in range(labels):
                margin[0, group, label] += masses[cell, group, label]
    return margin


@kernel
def _log_share(part: float, whole: float) -> float:
    # Sparse tables are mostly pure cells, which need no logarithm.
    return 0.0 if part == whole else math.log2(part / whole)


@kernel
def _log_posteriors(
    masses: Floats, cell: np.uint32, group: np.uint32, label: np.uint32, sizes: Sizes
) -> tuple[float, float, float]:
    """log2 of p(group | cell), of p(group | cell, label) and of p(label | cell, group)."""
    groups, labels = (2, 2) if sizes is None else sizes
    of_cell = of_group = of_label = 0.0
    for other in range(groups):
        of_other = 0.0
        for outcome in range(labels):
            of_other += masses[cell, other, outcome]
        of_cell += of_other
        of_label += masses[cell, other, label]
        if other == group:
            of_group = of_other
    mass = masses[cell, group, label]
    return _log_share(of_group, of_cell), _log_share(mass, of_label), _log_share(mass, of_group)


def pointwise_information(masses: Floats, cell: Codes, group: Codes, label: Codes) -> Floats:
    """Each row's term of I(A; X), I(A; X | Y) and I(Y; X | A), as [3, row], in bits.

    The weighted mean over the rows that `masses` counts is the information itself. Over rows that
    the masses were not fitted to, it is the held-out gain in log loss.
    """
    terms = np.empty((3, len(cell)))
    fill_pointwise(terms, 0, masses, cell, group, label, sizes_of(masses))
    return terms


@kernel
def fill_pointwise(
    terms: Floats, start: int, masses: Floats, cell: Codes, group: Codes, label: Codes, sizes: Sizes
) -> None:
    """Write `pointwise_information` to `terms[:3, start:]`."""
    _, groups, labels = masses.shape
    margin, prior = _margin(masses, sizes), np.empty((groups, labels, 3))
    for a in range(groups):
        for y in range(labels):
            prior[a, y, 0], prior[a, y, 1], prior[a, y, 2] = _log_posteriors(
                margin, np.uint32(0), np.uint32(a), np.uint32(y), sizes
            )
    for row in range(len(cell)):
        own, outcome = np.uint32(group[row]), np.uint32(label[row])
        posterior = _log_posteriors(masses, np.uint32(cell[row]), own, outcome, sizes)
        for kind in range(3):
            terms[kind, start + row] = posterior[kind] - prior[own, outcome, kind]


def counting_bias(masses: Floats, size: float) -> Floats:
    """How far counting `size` rows may overstate I(A; X), I(A; X | Y) and I(Y; X | A), in bits.

    It is the bias where the cells say nothing. Cells that say much have less.
    """
    return np.array(bias_of_cells(masses, size, sizes_of(masses)))


@kernel
def bias_of_cells(masses: Floats, size: float, sizes: Sizes) -> tuple[float, float, float]:
    """`counting_bias`, for kernels."""
    cells = _spurious_bits(masses, size, sizes)
    whole = _spurious_bits(_margin(masses, sizes), size, sizes)
    return cells[0] - whole[0], cells[1] - whole[1], cells[2] - whole[2]


@kernel
def _spurious_bits(masses: Floats, size: float, sizes: Sizes) -> tuple[float, float, float]:
    """What the cells seem to say about A, about A given Y, and about Y given A.

    Miller's term is 0.5 nats for each free level. It runs a fifth higher in cells of a few rows,
    and a cell cannot seem to say more than everything.
    """
    groups, labels = (2, 2) if sizes is None else sizes
    by_level = 0.6 / (size * math.log(2.0))
    group_term, label_term = by_level * (groups - 1), by_level * (labels - 1)
    group_bits, label_bits = math.log2(groups), math.log2(labels)
    about_group = given_label = given_group = 0.0
    for cell in range(len(masses)):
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
