"""The masses p[cell, group, label], on which every quantity depends."""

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
