"""The public decomposition of any joint distribution."""

import math
from dataclasses import asdict, astuple, dataclass

import numpy as np
from numpy.typing import ArrayLike

from fairbound.arrays import Floats
from fairbound.errors import InputError
from fairbound.solvers.pid.cells import merge_cells, pair_marginals
from fairbound.solvers.pid.shared import decompose, information
from fairbound.table import sizes_of

_AXES = ("target", "source a", "source b", "condition")
_TO_FRONT = ((0, 1, 2), (1, 0, 2), (2, 0, 1))
_FROM_FRONT = ((0, 1, 2), (1, 0, 2), (1, 2, 0))


@dataclass(frozen=True, repr=False)
class Decomposition:
    """Four parts, in bits, that add up to what two sources together say about a target.

    Each part is within `gap` of its true value.
    """

    shared: float
    unique_a: float
    unique_b: float
    synergy: float
    gap: float

    def to_dict(self) -> dict[str, float]:
        """The four parts and the gap, by name."""
        return asdict(self)

    def __repr__(self) -> str:
        return (
            f"Decomposition(shared={self.shared:.6f}, unique_a={self.unique_a:.6f}, "
            f"unique_b={self.unique_b:.6f}, synergy={self.synergy:.6f}, gap={self.gap:.0e})"
        )


def pid(joint: ArrayLike) -> Decomposition:
    """Split what two sources say about a target into shared, unique and synergistic parts.

    `joint[target, a, b]` holds probabilities or counts. Following Bertschinger et al. (Entropy
    16:2161, 2014),

        shared = I(T;A) + I(T;B) − min I_q(T; A,B),

    over the distributions q that have the same (T,A) and (T,B) marginals. The result's `gap` is a
    duality gap. Any one axis may be wide, or both sources where the target is binary.

    >>> import fairbound as fb
    >>> gate = fb.pid([[[1, 1], [1, 0]], [[0, 0], [0, 1]]])  # T = A and B
    >>> round(gate.shared, 4), round(gate.unique_a, 4), round(gate.synergy, 4)
    (0.3113, 0.0, 0.5)
    """
    return _decompose(_probabilities(joint, axes=3))


def conditional_pid(joint: ArrayLike) -> Decomposition:
    """The mean of `pid` over the values of a condition, for `joint[target, a, b, condition]`.

    The parts add up to I(T; A,B | condition).

    >>> import fairbound as fb
    >>> joint = np.zeros((2, 2, 2, 2))
    >>> joint[0, 0, 0, 0] = joint[1, 1, 1, 0] = 1  # In one condition, both sources copy T.
    >>> joint[0, 0, 0, 1] = joint[1, 1, 0, 1] = 1  # In the other, only A does.
    >>> parts = fb.conditional_pid(joint)
    >>> round(parts.shared, 4), round(parts.unique_a, 4)
    (0.5, 0.5)
    """
    mean = np.zeros(5)
    for table in np.moveaxis(_probabilities(joint, axes=4), 3, 0):
        if (share := table.sum()) > 0:
            mean += share * np.array(astuple(_decompose(np.divide(table, share, order="C"))))
    return Decomposition(*mean.tolist())


def _probabilities(joint: ArrayLike, axes: int) -> Floats:
    """Check the user's array, and scale it to sum to 1."""
    layout = f"[{', '.join(_AXES[:axes])}]"
    try:
        table = np.asarray(joint).astype(np.float64, casting="same_kind", copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"joint must be a rectangular array of real numbers, {layout}: {error}"
        ) from error
    if table.ndim != axes:
        raise InputError(f"joint must have {axes} axes, {layout}, but has shape {table.shape}.")
    if table.size == 0:
        raise InputError(f"joint is empty: it has shape {table.shape}.")
    least, largest = table.min(), table.max()
    if not 0 <= least <= largest < math.inf:
        where = np.argwhere(~(np.isfinite(table) & (table >= 0)))[0].tolist()
        entry = table[tuple(where)]
        found = "NaN" if math.isnan(entry) else f"negative ({entry:g})" if entry < 0 else "infinite"
        raise InputError(f"joint{where} is {found}. Entries must be probabilities or counts.")
    if largest == 0:
        raise InputError("joint is all zeros. At least one entry must be positive.")
    # Dividing by the largest first keeps the sum from overflowing.
    scaled: Floats = np.divide(table, largest, order="C")
    scaled /= scaled.sum()
    return scaled


def _decompose(joint: Floats) -> Decomposition:
    """Merge equal levels along each axis, and solve with the widest axis as the cells."""
    axes, merged = sorted(range(3), key=lambda axis: -joint.shape[axis]), joint
    for axis in axes:
        if merged.shape[axis] > 2:
            masses = np.ascontiguousarray(merged.transpose(_TO_FRONT[axis]))
            masses, _ = merge_cells(masses, min(axis, 1), sizes_of(masses))
            merged = masses.transpose(_FROM_FRONT[axis])

    masses = np.ascontiguousarray(merged.transpose(_TO_FRONT[axes[0]]))
    tu, tv = pair_marginals(masses, min(axes[0], 1), sizes_of(masses))
    if min(masses.shape) == 1:
        shared, in_a, in_b, gap = 0.0, information(tu), information(tv), 0.0
    else:
        shared, in_a, in_b, gap, _, _ = decompose(tu, tv)
    if axes[0] == 2:
        in_a, in_b = in_b, in_a
    synergy = information(joint.reshape(len(joint), -1)) - in_a - in_b + shared
    return Decomposition(shared, in_a - shared, in_b - shared, max(synergy, 0.0), gap)
