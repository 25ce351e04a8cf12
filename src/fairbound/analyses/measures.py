"""The measures of Aldarmini and Nafea, each declared once, with the properties of their Table 3.

A is the group, Y the label, X_S a subset of the columns and X_Sc the rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from fairbound.errors import InputError, require_known


class Quantity(StrEnum):
    """A number that the masses p[cell, group, label] of one subset determine."""

    GROUP = "I(A; X_S)"
    GROUP_GIVEN_LABEL = "I(A; X_S | Y)"
    LABEL_GIVEN_GROUP = "I(Y; X_S | A)"
    SHARED_ABOUT_COLUMNS = "SI(X_S; A, Y)"
    SHARED_ABOUT_GROUP = "SI(A; X_S, Y)"
    SHARED_ABOUT_LABEL = "SI(Y; X_S, A)"


@dataclass(frozen=True)
class Measure:
    """A set function on columns.

    Its plain form is the product of its `factors`. The `unique` form keeps the part that the other
    columns do not share, and the `conditional` form is what the subset adds to them. By the
    paper's Theorem 3.4 all three have the same Shapley values, so impacts use the plain one.

    A `relaxed_` property is the one-way form: independence makes the measure zero.
    `needs_predictive_columns` and `needs_unequal_base_rates` are the paper's Conditions 1 and 2.
    """

    name: str
    paper: str
    formula: str
    criteria: tuple[str, ...]
    factors: tuple[Quantity, ...]
    properties: frozenset[str]
    form: Literal["plain", "unique", "conditional"] = "plain"

    @property
    def signed(self) -> bool:
        """Whether a column's impact can be negative."""
        return "non_decreasing" not in self.properties


def _rising(*others: str) -> frozenset[str]:
    return frozenset({"non_negative", "non_decreasing", *others})


_DP, _EO = ("demographic_parity",), ("equalized_odds",)
_GROUP, _GIVEN_LABEL = (Quantity.GROUP,), (Quantity.GROUP_GIVEN_LABEL,)
_BOTH_RELAXED = ("relaxed_dp_independence", "relaxed_eo_independence")

# fmt: off
MEASURES = {measure.name: measure for measure in (
    Measure("dp", "v1", "I(A; X_S)", _DP, _GROUP,
            _rising("dp_independence", "relaxed_dp_independence")),
    Measure("dp_unique", "v1,u", "UI(A; X_S \\ X_Sc)", _DP, _GROUP,
            _rising("relaxed_dp_independence", "dp_blocking"), "unique"),
    Measure("dp_conditional", "v1,c", "I(A; X_S | X_Sc)", _DP, _GROUP,
            _rising("dp_blocking"), "conditional"),
    Measure("dp_shared", "v2", "SI(A; X_S, Y)", _DP, (Quantity.SHARED_ABOUT_GROUP,),
            _rising("relaxed_dp_independence", "needs_unequal_base_rates")),
    Measure("dp_signed", "v3", "SI(X_S; A, Y)", _DP, (Quantity.SHARED_ABOUT_COLUMNS,),
            frozenset({"non_negative", "relaxed_dp_independence", "needs_predictive_columns"})),
    Measure("eo", "v4", "I(A; X_S | Y)", _EO, _GIVEN_LABEL,
            _rising("eo_independence", "relaxed_eo_independence")),
    Measure("eo_unique", "v4,u", "UI(A; X_S \\ X_Sc | Y)", _EO, _GIVEN_LABEL,
            _rising("relaxed_eo_independence", "eo_blocking"), "unique"),
    Measure("eo_conditional", "v4,c", "I(A; X_S | X_Sc, Y)", _EO, _GIVEN_LABEL,
            _rising("eo_blocking"), "conditional"),
    Measure("dp_eo", "v5", "I(A; X_S) · I(A; X_S | Y)", _DP + _EO, _GROUP + _GIVEN_LABEL,
            _rising(*_BOTH_RELAXED)),
    Measure("khodadadian", "v_kh", "I(A; X_S) · I(A; X_S | Y) · SI(Y; X_S, A)", _DP + _EO,
            (*_GROUP, *_GIVEN_LABEL, Quantity.SHARED_ABOUT_LABEL),
            _rising(*_BOTH_RELAXED, "needs_predictive_columns", "needs_unequal_base_rates")),
    Measure("accuracy", "v^A", "I(Y; X_S | A, X_Sc)", (), (Quantity.LABEL_GIVEN_GROUP,),
            _rising("label_blocking"), "conditional"),
)}
# fmt: on

DEFAULT_MEASURES = ("dp", "dp_signed", "eo", "accuracy")


def named_measures(names: str | Sequence[str]) -> list[Measure]:
    """The measures with these names, once each and in order. `"all"` names every one."""
    asked = [names] if isinstance(names, str) else list(names)
    if not asked:
        raise InputError("measures is empty. Name at least one, or use 'all'.")
    for name in asked:
        require_known("measure", name, [*MEASURES, "all"])
    return [MEASURES[name] for name in (MEASURES if "all" in asked else dict.fromkeys(asked))]
