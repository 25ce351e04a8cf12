"""Logarithms of whole arrays. Those of the C library come one at a time, at thrice the cost."""

import math

import numpy as np

from fairbound.arrays import Floats
from fairbound.compiled import vector_kernel

_LEAST = 1e-300
_LOG_2 = math.log(2)
_FRACTION_BITS = 52
_ROOT_HALF = int(np.float64(math.sqrt(0.5)).view(np.int64))
# 2·atanh(s)/s in powers of s², highest first. The next term is under 1e-16 for |s| < 0.172.
_SERIES = tuple(2 / odd for odd in range(19, 0, -2))


@vector_kernel
def take_logs(flat: Floats) -> None:
    """Replace each number by its natural logarithm, to within a few roundings. Zero stays zero."""
    for at in range(len(flat)):
        bits = np.float64(flat[at] if flat[at] > _LEAST else 1.0).view(np.int64)
        # The number is 2**power times a `near_one` between √½ and √2.
        power = np.int32((bits - _ROOT_HALF) >> 32) >> (_FRACTION_BITS - 32)
        near_one = np.int64(bits - (np.int64(power) << _FRACTION_BITS)).view(np.float64)
        s = (near_one - 1) / (near_one + 1)
        series = 0.0
        for coefficient in _SERIES:
            series = series * (s * s) + coefficient
        flat[at] = np.int32(power) * _LOG_2 + s * series
