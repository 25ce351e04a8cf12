"""The value of each information quantity on one estimate, and each row's influence on it.

One rule serves both estimators: take the quantity F on the fitted masses, and correct it by
⟨∇F, observed − fitted⟩. For counts the correction is zero. For held-out rows it turns a mutual
information into the gain in log loss, and leaves a shared information wrong only to second order
in the model's error.
"""

from collections.abc import Collection, Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from fairbound.analyses.measures import Quantity
from fairbound.arrays import Floats
from fairbound.compiled import vector_kernel
from fairbound.estimators.estimate import Estimate
from fairbound.solvers.pid import shared_information
from fairbound.table import counting_bias, pointwise_information

MUTUAL = (Quantity.GROUP, Quantity.GROUP_GIVEN_LABEL, Quantity.LABEL_GIVEN_GROUP)
_PID_TARGET = {
    Quantity.SHARED_ABOUT_COLUMNS: 0,
    Quantity.SHARED_ABOUT_GROUP: 1,
    Quantity.SHARED_ABOUT_LABEL: 2,
}


class Reading(NamedTuple):
    """In bits: a value, the allowance for its counting bias, and `terms[row]` for its variance."""

    value: float
    bias: float
    terms: Floats
    gap: float = 0.0


def read_quantities(
    estimate: Estimate, wanted: Collection[Quantity], size: float
) -> dict[Quantity, Reading]:
    """The three mutual informations, and any shared ones wanted, for `size` effective rows."""
    rows = estimate.rows
    terms = pointwise_information(estimate.fitted, estimate.cell, rows.group, rows.label)
    bias = counting_bias(estimate.fitted, size) if estimate.counted else np.zeros(len(MUTUAL))
    readings = {
        quantity: Reading(weighted_mean(terms[kind], rows.weight), bias[kind], terms[kind])
        for kind, quantity in enumerate(MUTUAL)
    }
    for quantity, target in _PID_TARGET.items():
        if quantity in wanted:
            is_about_label = quantity is Quantity.SHARED_ABOUT_LABEL
            whole = readings[Quantity.LABEL_GIVEN_GROUP if is_about_label else Quantity.GROUP]
            readings[quantity] = _read_shared(estimate, target, whole)
    return readings


def _read_shared(estimate: Estimate, target: int, whole: Reading) -> Reading:
    """A shared information is part of a mutual one, and takes that share of its bias."""
    value, influence, gap = shared_information(estimate.fitted, target)
    terms = estimate.per_row(influence)
    if not estimate.counted:
        expected = weighted_mean(influence.ravel(), estimate.fitted.ravel())
        value += weighted_mean(terms, estimate.rows.weight) - expected
    share = min(1.0, value / whole.value) if whole.value > 0 else 0.0
    return Reading(value, share * whole.bias, terms, gap)


def slopes(values: Sequence[float]) -> list[float]:
    """The derivative of the values' product with respect to each."""
    return [prod(values[:place]) * prod(values[place + 1 :]) for place in range(len(values))]


@vector_kernel
def weighted_mean(terms: Floats, weight: Floats) -> float:
    """Unlike a BLAS product, its rounding does not depend on the thread count."""
    total = mass = 0.0
    for row in range(len(terms)):
        total += terms[row] * weight[row]
        mass += weight[row]
    return total / mass
