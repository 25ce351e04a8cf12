"""Columns that all but determine the label, or restate the group."""

from typing import Any

import numpy as np

from fairbound.estimators.estimate import Estimate, Estimator
from fairbound.table import counting_bias, entropy

_FLAGGED_SHARE = 0.75
_ROWS_LOOKED_AT = 8192
_ADVICE = {
    "determines_label": (
        "all but determines the label ({share:.0%} of its information). If it is known only after "
        "the outcome, it overstates what a model can do: leave it out with exclude=."
    ),
    "restates_group": (
        "restates the group ({share:.0%} of its information). It will take most of the impact, and "
        "a classifier that sees it is not blind to the group: to look past it, use exclude=."
    ),
}


def flag_columns(estimator: Estimator) -> list[dict[str, Any]]:
    """Each flagged column, with the share of the label's or group's entropy that it alone holds."""
    sample = estimator.parts(_ROWS_LOOKED_AT)[0]
    return [
        {"column": name, "kind": kind, "share": min(share, 1.0)}
        for player, name in enumerate(estimator.rows.players)
        if player not in estimator.screened_out
        for kind, share in _shares(sample.estimate([player])).items()
        if share >= _FLAGGED_SHARE
    ]


def flag_warning(flag: dict[str, Any]) -> str:
    """A flag in words."""
    return f"Column {flag['column']!r} " + _ADVICE[flag["kind"]].format(share=flag["share"])


def _shares(estimate: Estimate) -> dict[str, float]:
    shares = {}
    for kind, other_axis in (("determines_label", 1), ("restates_group", 2)):
        fitted, observed = (m.sum(axis=other_axis) for m in (estimate.fitted, estimate.observed))
        whole = entropy(observed.sum(axis=0))
        seen = observed > 0
        posterior = (
            fitted[seen] / np.broadcast_to(fitted.sum(axis=1, keepdims=True), seen.shape)[seen]
        )
        left = -(observed[seen] * np.log2(posterior)).sum()
        if estimate.counted:
            left += counting_bias(fitted[:, :, None].copy(), estimate.rows.effective_size)[0]
        shares[kind] = float(1 - left / whole) if whole > 0 else 0.0
    return shares
