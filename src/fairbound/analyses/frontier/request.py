"""Check what is asked of a frontier, before any data is read."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fairbound.analyses.arguments import check_share
from fairbound.errors import InputError, require_known
from fairbound.solvers.frontier import BlackwellSolver, FrontierSolver
from fairbound.solvers.frontier.metrics import metric_names

METHODS = {"exact": FrontierSolver, "blackwell": BlackwellSolver}
MOST_ALPHAS = 1001


@dataclass(frozen=True)
class Request:
    """The arguments of `frontier`, checked. `alphas` is None for the default ones."""

    fairness: tuple[str, ...]
    alphas: tuple[float, ...] | None
    limits: Mapping[str, float]
    use_sensitive: bool
    method: str

    def check_size(self, groups: int, labels: int) -> None:
        """Refuse a table with too many groups and labels for the method."""
        METHODS[self.method].check_size(groups, labels)


def check_request(
    *,
    fairness: str | Sequence[str] = "equalized_odds",
    alphas: float | Iterable[float] | None = None,
    limits: Mapping[str, float] | None = None,
    use_sensitive: bool = False,
    method: str = "exact",
) -> Request:
    """Refuse a bad argument by name."""
    metrics = metric_names(fairness)
    if not metrics:
        raise InputError("fairness must name at least one metric, such as 'equalized_odds'.")
    require_known("method", method, METHODS)
    if not isinstance(use_sensitive, bool | np.bool_):
        raise InputError(f"use_sensitive must be True or False, not {use_sensitive!r}.")
    if not isinstance(limits, Mapping | None):
        raise InputError(
            f"limits must map metrics to levels, as {{'equalized_odds': 0.1}} does, not {limits!r}."
        )
    held = {
        name: check_share(f"The limit on {name}", (limits or {})[name])
        for name in metric_names(list(limits or {}))
    }
    return Request(metrics, _alphas(alphas), held, bool(use_sensitive), method)


def _alphas(alphas: float | Iterable[float] | None) -> tuple[float, ...] | None:
    if alphas is None:
        return None
    asked = (
        list(alphas) if isinstance(alphas, Iterable) and not isinstance(alphas, str) else [alphas]
    )
    if not 1 <= len(asked) <= MOST_ALPHAS:
        raise InputError(
            f"alphas must hold from 1 to {MOST_ALPHAS:,} levels, not {len(asked):,}. "
            "Leave it out for the whole curve."
        )
    return tuple(check_share("Each of alphas", alpha) for alpha in asked)
