"""What a model's decisions say about the group, and which columns account for it.

These are equations 7 to 9 of Aldarmini and Nafea, after Dutta and others. Each is one of the
table's own quantities, with the decision standing in for the label.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from fairbound.analyses.attribute import attribution
from fairbound.analyses.compare.model import decide
from fairbound.analyses.fit import Fit
from fairbound.analyses.intervals import bounds
from fairbound.analyses.measures import Quantity
from fairbound.analyses.quantities import Reading, read_quantities
from fairbound.data.rows import Rows
from fairbound.estimators.choice import fit_estimator
from fairbound.estimators.estimate import Estimate, Estimator, observe

_NOTHING = {"value": 0.0, "low": 0.0, "high": 0.0}


def disparity_of(fit: Fit, name: str, threshold: float, exempt: Collection[int]) -> dict[str, Any]:
    """In bits: the `total`, I(A; Ŷ); each column's `shared` part; and the `non_exempt` parts."""
    is_counted = fit.estimator.name == "counts"
    rows = _decided(fit.estimator.rows if is_counted else fit.dataset.rows(), name, threshold)
    if len(rows.labels) == 1:
        shared = {player: {**_NOTHING, "finding": False} for player in rows.players}
        rest = {"non_exempt": {"unique": _NOTHING, "conditional": _NOTHING}} if exempt else {}
        return {"total": _NOTHING, "shared": shared, **rest}
    estimator = fit_estimator(fit.estimator.name, rows, fit.options.seed)
    total = _total(estimator.rows)
    found = attribution(
        estimator, "dp_shared", precision=fit.options.precision, seed=fit.options.seed
    )
    return {
        "total": _entry(estimator.rows, total),
        "shared": found["impacts"]["dp_shared"],
        **({"non_exempt": _non_exempt(estimator, exempt, total)} if exempt else {}),
    }


def _decided(rows: Rows, name: str, threshold: float) -> Rows:
    """The rows, labelled with the model's decisions."""
    decision = decide(rows.predictions[name], rows.favorable, threshold)
    made, label = np.unique(decision, return_inverse=True)
    labels = tuple(rows.labels[position] for position in made)
    return replace(rows, label=label.astype(np.int32), labels=labels, favorable=0, predictions={})


def _total(rows: Rows) -> Reading:
    """I(A; Ŷ), counted with the decision as the only column."""
    masses = observe(rows, rows.label, len(rows.labels))
    estimate = Estimate(masses, masses, rows.label, rows)
    return read_quantities(estimate, (), rows.effective_size)[Quantity.GROUP]


def _non_exempt(
    estimator: Estimator, exempt: Collection[int], total: Reading
) -> dict[str, dict[str, float]]:
    """UI(A; Ŷ \\ X_C) = I(A; Ŷ) − SI(A; Ŷ, X_C), and I(A; Ŷ | X_C) by the chain rule."""
    rows = estimator.rows

    def read(fitted: Estimator) -> tuple[Reading, Reading]:
        wanted = [Quantity.SHARED_ABOUT_GROUP]
        parts = read_quantities(fitted.estimate(exempt), wanted, rows.effective_size)
        given = _sum(total, parts[Quantity.GROUP_GIVEN_LABEL], 1)
        return _sum(total, parts[wanted[0]], -1), _sum(given, parts[Quantity.GROUP], -1)

    seen = estimator.in_sample()
    held_out = read(estimator)
    in_sample = held_out if seen is estimator else read(seen)
    unique, conditional = (
        _entry(rows, reading, other.value - reading.value, modelled=seen is not estimator)
        for reading, other in zip(held_out, in_sample, strict=True)
    )
    # The unique part is within both of these, which noise in a fitted estimate can upset.
    unique["value"] = min(unique["value"], conditional["value"], total.value)
    unique["low"] = min(unique["low"], unique["value"])
    return {"unique": unique, "conditional": conditional}


def _sum(first: Reading, second: Reading, sign: int) -> Reading:
    value, bias = first.value + sign * second.value, first.bias + sign * second.bias
    return Reading(value, bias, first.terms + sign * second.terms)


def _entry(
    rows: Rows, reading: Reading, optimism: float = 0.0, *, modelled: bool = False
) -> dict[str, float]:
    error = np.sqrt(rows.variance_of_mean(reading.terms))
    value, bias = np.array(max(reading.value, 0.0)), np.array(reading.bias)
    low, high = bounds(value, error, bias, np.array(optimism), modelled=modelled)
    return {"value": float(value), "low": max(float(low), 0.0), "high": float(high)}
