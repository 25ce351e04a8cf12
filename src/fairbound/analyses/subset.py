"""The value of any measure on one subset of the columns."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from math import prod
from typing import TYPE_CHECKING, Any, ClassVar, Unpack

import numpy as np

from fairbound.analyses.fit import Fit, fit_table
from fairbound.analyses.measures import DEFAULT_MEASURES, Measure, Quantity, named_measures
from fairbound.analyses.quantities import read_quantities
from fairbound.analyses.result import Result
from fairbound.arrays import Floats
from fairbound.data import Common, Options
from fairbound.data.roles import Finder
from fairbound.errors import InputError, listed
from fairbound.estimators.estimate import Estimate, Estimator
from fairbound.solvers.pid import unique_information

if TYPE_CHECKING:
    import pandas as pd

# A fitted posterior is cut into about one cell for this many rows before it is decomposed.
_ROWS_A_CELL = 200
_MOST_CELLS = 40


@dataclass(frozen=True, repr=False)
class SubsetValues(Result):
    """`values[measure]`, in bits, for the columns in `subset` taken together."""

    kind: ClassVar[str] = "measure"
    subset: Sequence[str]
    values: Mapping[str, float]

    def content(self) -> dict[str, Any]:
        return {"subset": list(self.subset), "values": dict(self.values)}

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame({"measure": list(self.values), "value": list(self.values.values())})


def measure(
    data: object,
    *,
    label: str,
    sensitive: str | Sequence[str],
    subset: str | Sequence[str],
    measures: str | Sequence[str] = DEFAULT_MEASURES,
    **options: Unpack[Common],
) -> SubsetValues:
    """What a set of columns is worth under each measure. The other features are its complement.

    >>> import fairbound as fb
    >>> result = fb.measure(
    ...     fb.datasets.adult(), label="income", sensitive="sex", subset=["race"],
    ...     features=["relationship", "race"], measures=["dp", "dp_unique"],
    ... )
    >>> {name: round(bits, 3) for name, bits in result.values.items()}
    {'dp': 0.009, 'dp_unique': 0.0}
    """
    named_measures(measures)
    fit = fit_table(data, Options(label, sensitive, **options))
    positions = player_positions(fit, [subset] if isinstance(subset, str) else subset)
    names = [list(fit.estimator.rows.players)[player] for player in positions]
    return SubsetValues(fit.about(), names, values_of(fit, positions, measures))


def player_positions(fit: Fit, names: Collection[str]) -> list[int]:
    """The positions of these features, once each. Names match as they do in `features`."""
    players = list(fit.estimator.rows.players)
    columns = fit.dataset.describe()["columns"]
    found = Finder([*players, *columns]).several(names)
    for name in found:
        if name not in players:
            role = columns[name]["role"]
            what = {"feature": "part of a family", "left_out": "left out"}.get(
                role, f"the {role} column"
            )
            raise InputError(f"{name!r} is {what}. Choose among the features: {listed(players)}.")
    return [players.index(name) for name in found]


def values_of(fit: Fit, subset: Collection[int], measures: str | Sequence[str]) -> dict[str, float]:
    """Each measure's value, in bits, on the players at these positions."""
    estimator, asked = fit.estimator, named_measures(measures)
    everyone = range(len(estimator.rows.players))
    rest = [player for player in everyone if player not in subset]
    plain = _plain_values(estimator, subset, [m for m in asked if m.form == "plain"])
    conditional = [m for m in asked if m.form == "conditional"]
    whole, others = (_plain_values(estimator, own, conditional) for own in (everyone, rest))
    values = plain | {name: max(whole[name] - others[name], 0.0) for name in whole}
    for unique in (m for m in asked if m.form == "unique"):
        given_label = unique.factors == (Quantity.GROUP_GIVEN_LABEL,)
        values[unique.name] = _unique(
            estimator.estimate(subset), estimator.estimate(rest), given_label
        )
    return {m.name: values[m.name] for m in asked}


def _plain_values(
    estimator: Estimator, subset: Collection[int], measures: Sequence[Measure]
) -> dict[str, float]:
    if not measures:
        return {}
    wanted = {quantity for m in measures for quantity in m.factors}
    readings = read_quantities(estimator.estimate(subset), wanted, estimator.rows.effective_size)
    return {m.name: float(prod(max(readings[q].value, 0.0) for q in m.factors)) for m in measures}


def _unique(own: Estimate, rest: Estimate, given_label: bool) -> float:
    """UI(A; X_S \\ X_Sc), overall or as a mean over the labels."""
    labels = len(own.rows.labels)
    total = 0.0
    for chosen in [[label] for label in range(labels)] if given_label else [range(labels)]:
        first, second = (_cells_by_group(side, list(chosen)) for side in (own, rest))
        if (share := first.sum()) > 0:
            total += share * unique_information(first / share, second / share)
    return float(total)


def _cells_by_group(estimate: Estimate, labels: Sequence[int]) -> Floats:
    """Observed masses [cell, group] within these labels, held-out rows pooled by posterior."""
    fitted, observed = (m[:, :, labels].sum(axis=2) for m in (estimate.fitted, estimate.observed))
    if estimate.counted:
        return np.asarray(observed)
    from sklearn.cluster import BisectingKMeans

    scored = observed.any(axis=1)
    roots = np.sqrt(fitted / fitted.sum(axis=1, keepdims=True))[scored].round(4)
    cells = min(_MOST_CELLS, 2 + len(roots) // _ROWS_A_CELL, len(np.unique(roots, axis=0)))
    pooled = np.zeros((cells, observed.shape[1]))
    if cells:
        np.add.at(
            pooled, BisectingKMeans(cells, random_state=0).fit_predict(roots), observed[scored]
        )
    return pooled
