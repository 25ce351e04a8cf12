"""How the sources of error in an impact become one 95% interval and one test."""

from statistics import NormalDist

import numpy as np

from fairbound.arrays import Floats

Z95 = NormalDist().inv_cdf(0.975)
# Below this many bits, a counted value is rounding and a solver's tolerance.
NOTHING = 1e-8
# Held-out scores fall short of the truth by the models' error. This share of the optimism covers
# what is left of their noise after correcting for it. What they lose to their own shape no refit
# reveals, and a share of the value covers that. Both were set on `benchmarks.worlds`.
_NOISE_ERROR, _SHAPE_ERROR = 0.7, 0.02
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
    """The low and high ends for `value`, whose standard error is `error`.

    Counting pushes a value away from the truth by up to `bias`. The ends allow for the correction
    for `optimism` with and without its cap, and for a model's shape pulling values towards zero.
    """
    centres = corrected(value, optimism), value + optimism / 2
    noise, shape = _NOISE_ERROR * np.abs(optimism), _SHAPE_ERROR * modelled * value
    low = np.minimum(*centres) - np.hypot(z * error, noise - np.minimum(shape, 0))
    high = np.maximum(*centres) + np.hypot(z * error, noise + np.maximum(shape, 0))
    return low - np.maximum(bias, 0), high - np.minimum(bias, 0)
