"""Find the cells that are alike, so that each kind is worked on once."""

import numpy as np

from fairbound.arrays import Codes, Floats, Indices
from fairbound.compiled import kernel

# Equal sums, taken in different orders, differ in the last few of their 52 bits.
_IGNORED_BITS = 10


def kinds_of(rows: Floats) -> tuple[Codes, Indices]:
    """Number a matrix's distinct rows. Return each row's number, and each number's first row."""
    kind, first = np.empty(len(rows), np.int32), np.empty(len(rows), np.int64)
    slots = np.full(1 << (2 * len(rows)).bit_length(), -1, np.int32)
    count = _number_rows(np.ascontiguousarray(rows).view(np.int64), slots, kind, first)
    return kind, first[:count]


def merge_cells(masses: Floats) -> Floats:
    """Masses [pair, cell] that sum to 1, without empty cells, and with equal posteriors merged."""
    flat = masses.reshape(len(masses), -1)
    mass = flat @ np.ones(flat.shape[1])
    if not mass.all():
        flat, mass = flat[mass > 0], mass[mass > 0]
    posterior = flat / mass[:, None]
    kind, first = kinds_of(posterior)
    share = np.bincount(kind, mass) / mass.sum()
    return np.ascontiguousarray(posterior.take(first, axis=0).T * share)


@kernel
def _number_rows(bits: Indices, slots: Codes, kind: Codes, first: Indices) -> int:
    """Fill `kind` and `first` from `bits[row, column]`, with `slots` as an open hash table."""
    count, mask, half = 0, len(slots) - 1, 1 << (_IGNORED_BITS - 1)
    for row in range(len(bits)):
        code = 0
        for column in range(bits.shape[1]):
            code = (code ^ (bits[row, column] + half) >> _IGNORED_BITS) * 0x2545F4914F6CDD1D
            code ^= code >> 32
        slot = code & mask
        while slots[slot] >= 0:
            other, differs = first[slots[slot]], 0
            for column in range(bits.shape[1]):
                differs |= (bits[row, column] + half) ^ (bits[other, column] + half)
            if differs >> _IGNORED_BITS == 0:
                break
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot], first[count] = count, row
            count += 1
        kind[row] = slots[slot]
    return count
