"""How the sources of error in an impact become one 95% interval and one test."""

from statistics import NormalDist

import numpy as np

from fairbound.arrays import Floats

Z95 = NormalDist().inv_cdf(0.975)
# Below this many bits, a counted value is rounding and a solver's tolerance.
NOTHING = 1e-8
# Held-out scores fall short of the truth by the models' error. What they lose to noise in the
# training rows is about the optimism. What they lose to their own shape no refit reveals; this
# share covers it on the worlds of `benchmarks.accuracy`.
_SHAPE_ERROR = 0.03
_LARGEST_CORRECTION = 0.25


def family_wise_z(tests: int) -> float:
    """The standard errors by which to clear zero, for 2.5% of false alarms over all the tests."""
    return NormalDist().inv_cdf(1 - 0.025 / max(tests, 1))


def corrected(value: Floats, optimism: Floats) -> Floats:
    """A held-out value, moved half way to the in-sample one.

    Noise in a fit costs held-out rows as much as it flatters the fitted ones (Akaike's argument).
    The move is capped in proportion to the value, so that it cannot make something of nothing.
    """
    most = _LARGEST_CORRECTION * np.abs(value)
    return value + np.clip(optimism / 2, -most, most)


def bounds(
    value: Floats, error: Floats, bias: Floats, optimism: Floats, *, modelled: bool, z: float = Z95
) -> tuple[Floats, Floats]:
    """The low and high ends around `value`, whose standard error is `error`.

    Counting pushes a value away from the truth by up to `bias`. A model's error mostly pulls it
    towards zero, but one column's loss can be another's gain, so some room is left on both sides.
    """
    shortfall = np.abs(optimism) + _SHAPE_ERROR * modelled * np.abs(value)
    outward, inward = (
        np.hypot(z * error, shortfall / 2) + shortfall / 2,
        np.hypot(z * error, shortfall / 2),
    )
    low = value - np.where(value < 0, outward, inward) - np.maximum(bias, 0)
    high = value + np.where(value < 0, inward, outward) - np.minimum(bias, 0)
    return low, high
