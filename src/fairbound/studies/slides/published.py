"""The authors' own figures, from their saved runs, to show beside ours."""

from typing import Any

# The frontier's accuracy at alpha 0 and unconstrained, by the first group's share of gaps.
_FRONTIERS = {
    "Adult": {
        None: (0.827881, 0.846449),
        0.1: (0.8278, 0.8450), 0.5: (0.8278, 0.8388), 0.7: (0.8164, 0.8352),
    },
    "COMPAS": {
        None: (0.761973, 0.771504),
        0.1: (0.7468, 0.7537), 0.5: (0.6493, 0.6970), 0.7: (0.5965, 0.6764),
    },
}  # fmt: skip
# Figure 2's equalized-odds gap and accuracy, at each method's tightest setting.
_METHODS = {
    "Adult": {
        "base": (0.097, 0.842), "reduction": (0.021, 0.831), "fair_projection": (0.065, 0.842),
        "eq_odds": (0.022, 0.817), "cal_eq_odds": (0.076, 0.822), "lev_eq_opp": (0.059, 0.840),
    },
    "COMPAS": {
        "base": (0.162, 0.769), "reduction": (0.034, 0.759), "fair_projection": (0.037, 0.761),
        "eq_odds": (0.035, 0.725), "cal_eq_odds": (0.188, 0.763), "lev_eq_opp": (0.049, 0.757),
    },
}  # fmt: skip


def published(table: str, figure: int, missing: float | None) -> dict[str, Any]:
    """What the authors found in one panel."""
    strictest, unconstrained = _FRONTIERS[table][missing]
    methods = _METHODS[table] if figure == 2 else {}
    return {
        "strictest": strictest,
        "unconstrained": unconstrained,
        "methods": {
            name: {"violation": gap, "accuracy": accuracy}
            for name, (gap, accuracy) in methods.items()
        },
    }
