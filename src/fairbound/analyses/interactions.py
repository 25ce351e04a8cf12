"""Columns that work only together, or that repeat each other: pairwise Shapley interactions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Unpack

import numpy as np

from fairbound.analyses.fit import Fit, fit_table
from fairbound.analyses.game import VALUE, MeasureGame, PartnerGame
from fairbound.analyses.impacts import BLOCK, USUAL_PRECISION, shapley_impacts
from fairbound.analyses.intervals import NOTHING, family_wise_z
from fairbound.analyses.measures import MEASURES
from fairbound.analyses.result import Result
from fairbound.data import Common, Options
from fairbound.estimators.estimate import Estimator
from fairbound.progress import progress_bar
from fairbound.solvers.shapley import paired_order_shapley

if TYPE_CHECKING:
    import pandas as pd

# Theorem 3.4 does not extend to interactions, so these are the plain mutual informations.
_MEASURES = ("dp", "eo", "accuracy")
_PRODUCTS = [MEASURES[name].factors for name in _MEASURES]
_ALL_PAIRS_UP_TO = 16
_LEADING_COLUMNS = 8
_ROW_READINGS = 1.2e7


@dataclass(frozen=True, repr=False)
class Interactions(Result):
    """`interactions[measure]` lists pairs of columns, from most synergy to most redundancy.

    Every pair holds one of `leading`. Held-out scores use `rows_scored` rows.
    """

    kind: ClassVar[str] = "interactions"
    interactions: Mapping[str, Sequence[Mapping[str, Any]]]
    leading: Sequence[str]
    screened_out: Sequence[str]
    rows_scored: int

    def content(self) -> dict[str, Any]:
        keys = ("interactions", "leading", "screened_out", "rows_scored")
        return {key: getattr(self, key) for key in keys}

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        keys = ["value", "low", "high", "kind"]
        return pd.DataFrame(
            [
                [measure, *entry["pair"], *(entry[key] for key in keys)]
                for measure, entries in self.interactions.items()
                for entry in entries
            ],
            columns=["measure", "first", "second", *keys],
        )


def interactions(
    data: object, *, label: str, sensitive: str | Sequence[str], **options: Unpack[Common]
) -> Interactions:
    """What each pair of columns says together, beyond what the two say apart, in bits.

    The value is the Shapley interaction index (Grabisch and Roubens) of I(A; X_S), I(A; X_S | Y)
    and I(Y; X_S | A). It is positive for proxies that work only together, and negative for
    columns that can stand in for each other.

    >>> import fairbound as fb
    >>> result = fb.interactions(
    ...     fb.datasets.adult(), label="income", sensitive="sex",
    ...     features=["relationship", "marital-status"],
    ... )
    >>> result.interactions["dp"][0]["kind"]
    'redundancy'
    """
    return interactions_of(fit_table(data, Options(label, sensitive, **options)))


def interactions_of(fit: Fit) -> Interactions:
    """The interactions on a table that is already fitted."""
    estimator, precision, seed = fit.estimator, fit.options.precision, fit.options.seed
    names = list(estimator.rows.players)
    members = [player for player in range(len(names)) if player not in estimator.screened_out]
    leading = _leading(estimator, members, seed) if len(members) > 1 else []
    # Two sweeps read each row eight times for every pair.
    affordable = _ROW_READINGS * (USUAL_PRECISION / precision) ** 2 / 8
    sample = estimator.parts(max(2 * BLOCK, int(affordable / max(1, len(leading) * len(members)))))[
        0
    ]
    z = family_wise_z(2 * len(leading) * len(members))
    ends: dict[tuple[int, int], list[Any]] = {}
    with progress_bar("Looking for interactions") as advance:
        for done, partner in enumerate(leading, start=1):
            others = [player for player in members if player != partner]
            game = PartnerGame(sample, others, _PRODUCTS, partner)
            found = shapley_impacts(
                game, precision=precision, seed=seed, work_share=0.05 / len(leading)
            )
            numbers = np.stack([found.estimate, *found.bounds(), *found.test_bounds(z)], axis=-1)
            for other, own in zip(others, numbers, strict=False):
                ends.setdefault((min(partner, other), max(partner, other)), []).append(own)
            advance(done / len(leading))
    # A pair of leading columns is measured from both sides.
    pairs = {(names[a], names[b]): np.mean(sides, axis=0) for (a, b), sides in ends.items()}
    ranked = {
        measure: sorted(
            (_entry(pair, *numbers[place].tolist()) for pair, numbers in pairs.items()),
            key=lambda entry: -entry["value"],
        )
        for place, measure in enumerate(_MEASURES)
    }
    scored, warnings = round(sample.rows.people.sum()), []
    if len(sample.rows) < len(estimator.rows):
        warnings.append(
            f"Interactions were scored on a random {scored:,} rows, as their intervals reflect."
        )
    return Interactions(
        fit.about(warnings),
        ranked,
        [names[player] for player in leading],
        [names[player] for player in sorted(estimator.screened_out)],
        scored,
    )


def _leading(estimator: Estimator, members: Sequence[int], seed: int) -> Sequence[int]:
    """All columns of a narrow table; of a wide one, those with the most impact.

    A Shapley impact includes a share of every synergy, so a pair that is silent apart still ranks.
    """
    if len(members) <= _ALL_PAIRS_UP_TO:
        return members
    rng = np.random.default_rng(seed)
    game = MeasureGame(estimator.parts(2 * BLOCK)[0], members, _PRODUCTS[:2])
    orders = [rng.permutation(len(members)).tolist() for _ in range(4)]
    impact = np.sum(
        [paired_order_shapley(game, order)[..., VALUE].sum(axis=1) for order in orders], axis=0
    )
    return [members[place] for place in np.argsort(-impact, kind="stable")[:_LEADING_COLUMNS]]


def _entry(
    pair: Sequence[str], value: float, low: float, high: float, test_low: float, test_high: float
) -> dict[str, Any]:
    kind = "synergy" if test_low > NOTHING else "redundancy" if test_high < -NOTHING else "unclear"
    return {"pair": list(pair), "value": value, "low": low, "high": high, "kind": kind}
