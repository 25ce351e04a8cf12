"""Which columns carry discrimination: the Shapley impacts of information measures."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from math import comb, fsum, hypot, log, prod
from typing import TYPE_CHECKING, Any, ClassVar, Unpack

import numpy as np

from fairbound.analyses.fit import Fit, fit_table
from fairbound.analyses.game import MeasureGame
from fairbound.analyses.impacts import USUAL_PRECISION, Impacts, shapley_impacts
from fairbound.analyses.intervals import NOTHING, family_wise_z
from fairbound.analyses.measures import (
    DEFAULT_MEASURES,
    MEASURES,
    Measure,
    Quantity,
    named_measures,
)
from fairbound.analyses.result import Result
from fairbound.data import Common, Options
from fairbound.estimators.estimate import Estimator
from fairbound.table import entropy

if TYPE_CHECKING:
    import pandas as pd

_RATIOS = {"R_A": "dp_shared", "R_X": "dp_signed"}
# A rough measure may have this many times the error from sampled subsets.
_ROUGH = 3
_ABOUT_LABEL = (Quantity.LABEL_GIVEN_GROUP, Quantity.SHARED_ABOUT_LABEL)


@dataclass(frozen=True, repr=False)
class Attribution(Result):
    """`impacts[measure][column]` has a `value` in bits, its 95% interval and `finding`.

    A finding clears zero in a test over all columns and measures together. `findings` lists the
    columns that are one for some measure of discrimination.
    """

    kind: ClassVar[str] = "attribute"
    impacts: Mapping[str, Mapping[str, Mapping[str, Any]]]
    totals: Mapping[str, Mapping[str, float]]
    findings: Sequence[str]
    screened_out: Sequence[str]
    entropy: Mapping[str, float]
    shapley: Mapping[str, Any]
    ratios: Mapping[str, float | None]

    def content(self) -> dict[str, Any]:
        keys = ("impacts", "totals", "findings", "screened_out", "entropy", "shapley", "ratios")
        return {key: getattr(self, key) for key in keys}

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(
            {"measure": measure, "column": column, **impact}
            for measure, columns in self.impacts.items()
            for column, impact in columns.items()
        )


def attribute(
    data: object,
    *,
    label: str,
    sensitive: str | Sequence[str],
    measures: str | Sequence[str] = DEFAULT_MEASURES,
    **options: Unpack[Common],
) -> Attribution:
    """Share out among the columns what they say about the group.

    `measures` are names from `fairbound.MEASURES`, or `"all"`. The method is that of Aldarmini and
    Nafea, "Information-theoretic quantification of inherent discrimination bias in training data
    for supervised learning".

    >>> import fairbound as fb
    >>> adult = fb.datasets.adult()
    >>> result = fb.attribute(
    ...     adult, label="income", sensitive="sex", features=["relationship", "race"]
    ... )
    >>> round(result.impacts["dp"]["relationship"]["value"], 2)
    0.39
    """
    named_measures(measures)
    return attribute_of(fit_table(data, Options(label, sensitive, **options)), measures=measures)


def attribute_of(
    fit: Fit, *, measures: str | Sequence[str] = DEFAULT_MEASURES, rough: Collection[str] = ()
) -> Attribution:
    """The impacts on a table that is already fitted. `rough` measures get far less sampling."""
    options, warnings = fit.options, []
    content = attribution(
        fit.estimator, measures, rough=rough, precision=options.precision, seed=options.seed
    )
    sampling = content["shapley"]
    if sampling["cut_short"]:
        warnings.append(
            f"Sampling of subsets stopped at its work limit "
            f"with an error of {sampling['error']:.0%}, which the intervals include. "
            "A smaller `precision` allows more work."
        )
    if sampled := sampling["rows_scored"]:
        scored = ", ".join(f"{name} on {count:,}" for name, count in sampled.items())
        warnings.append(
            f"Some impacts were scored on a random sample of the rows ({scored}), as their "
            "intervals reflect. A smaller `precision` scores more."
        )
    return Attribution(fit.about(warnings), **content)


def attribution(
    estimator: Estimator,
    measures: str | Sequence[str],
    *,
    rough: Collection[str] = (),
    precision: float = USUAL_PRECISION,
    seed: int = 0,
) -> dict[str, Any]:
    """The content of an `Attribution`, from an estimator alone."""
    asked, rows = named_measures(measures), estimator.rows
    names = list(rows.players)
    members = [player for player in range(len(names)) if player not in estimator.screened_out]
    found: dict[str, Impacts] = {}
    for (_, is_rough), own in _passes(asked, rough, estimator).items():
        game = MeasureGame(estimator, members, list(dict.fromkeys(m.factors for m in own)))
        impacts = shapley_impacts(
            game, precision=precision * (_ROUGH if is_rough else 1), seed=seed
        )
        found |= {measure.name: impacts for measure in own}
    z = family_wise_z(len(names) * len({m.factors for m in asked if m.criteria}))
    entropies = {
        name: entropy(np.bincount(codes, rows.weight) / rows.weight.sum())
        for name, codes in (("group", rows.group), ("label", rows.label))
    }
    columns, totals = {}, {}
    for measure in asked:
        columns[measure.name], totals[measure.name] = _share_out(
            found[measure.name], measure, z, entropies
        )
    discriminating = [columns[measure.name] for measure in asked if measure.criteria]
    return {
        "impacts": columns,
        "totals": totals,
        "findings": [name for name in names if any(own[name]["finding"] for own in discriminating)],
        "screened_out": [names[player] for player in sorted(estimator.screened_out)],
        "entropy": entropies,
        "shapley": _sampling(found, rough, float(rows.people.sum())),
        "ratios": {
            ratio: _unique_ratio(found[name], MEASURES[name].factors[0])
            for ratio, name in _RATIOS.items()
            if name in found
        },
    }


def _passes(
    asked: Sequence[Measure], rough: Collection[str], estimator: Estimator
) -> dict[tuple[bool, bool], list[Measure]]:
    """The measures that share a pass over the subsets, by whether they are products and rough.

    Counted measures all share one. Held-out products need every row at once, which would slow the
    sampling of the others.
    """
    passes: dict[tuple[bool, bool], list[Measure]] = {}
    apart = estimator.name != "counts"
    for measure in asked:
        kind = (apart and len(measure.factors) > 1, apart and measure.name in rough)
        passes.setdefault(kind, []).append(measure)
    return passes


def _sampling(
    found: Mapping[str, Impacts], rough: Collection[str], people: float
) -> dict[str, Any]:
    """How the subsets were covered. `rows_scored` lists only the measures that used a sample."""
    passes = list(dict.fromkeys(found.values()))
    careful = [impacts for name, impacts in found.items() if name not in rough]
    games = [game for impacts in passes for game in impacts.games]
    exact = all(impacts.exact for impacts in passes)
    return {
        "method": "exact" if exact else "sampled",
        "subsets": 2 ** games[0].players if exact else sum(len(game.visited) for game in games),
        "error": max(impacts.subset_error for impacts in careful or passes),
        "cut_short": any(impacts.cut_short for impacts in careful),
        "rows_scored": {
            name: round(impacts.people)
            for name, impacts in found.items()
            if impacts.people < 0.999 * people
        },
        "gap": max((gap for game in games for gap in game.gaps), default=0.0),
    }


def _share_out(
    found: Impacts, measure: Measure, z: float, entropies: Mapping[str, float]
) -> tuple[dict[str, Any], dict[str, float]]:
    """One measure's entry for every column, those screened out too, and their total."""
    game = found.games[0]
    *kept, total = _entries(found, game.products.index(measure.factors), measure, z)
    by_player = dict(zip(game.members, kept, strict=True))
    slope = _largest_slope(found, measure)
    reaches = {player: most * slope for player, most in game.estimator.screened_out.items()}
    for player, reach in reaches.items():
        by_player[player] = _entry(0.0, -reach if measure.signed else 0.0, reach, finding=False)
    value = fsum(entry["value"] for entry in kept)
    total = {
        "value": value,
        "low": max(total["low"], 0.0),
        "high": total["high"] + hypot(*reaches.values()),
    }
    # No subset says more about the group or the label than there is to know.
    ceiling = prod(entropies["label" if q in _ABOUT_LABEL else "group"] for q in measure.factors)
    for entry in (total, *by_player.values()):
        entry["low"] = min(max(entry["low"], -ceiling), entry["value"])
        entry["high"] = max(min(entry["high"], ceiling), entry["value"])
    names = game.estimator.rows.players
    return {name: by_player[player] for player, name in enumerate(names)}, total


def _entries(found: Impacts, product: int, measure: Measure, z: float) -> list[dict[str, Any]]:
    """An entry for each member, and last one for their sum."""
    ends = (found.estimate, *found.bounds(), *found.test_bounds(z))
    value, low, high, test_low, test_high = (end[:, product] for end in ends)
    finding = (test_low > NOTHING) | (measure.signed & (test_high < -NOTHING))
    if not measure.signed:
        # The truth cannot be negative, so a negative score is the models' error alone.
        high -= np.minimum(value, 0)
        value, low = np.maximum(value, 0), np.maximum(low, 0)
    return [
        _entry(*ends, finding=bool(is_finding))
        for *ends, is_finding in zip(value, low, high, finding, strict=True)
    ]


def _entry(value: float, low: float, high: float, *, finding: bool) -> dict[str, Any]:
    return {"value": float(value), "low": float(low), "high": float(high), "finding": finding}


def _largest_slope(found: Impacts, measure: Measure) -> float:
    """How far one more bit in each factor could move the measure."""
    seen = [values for game in found.games for _, values in game.visited]
    largest = [
        max([NOTHING, *(values[quantity] for values in seen)]) for quantity in measure.factors
    ]
    return sum(prod(largest) / factor for factor in largest)


def _unique_ratio(found: Impacts, shared: Quantity) -> float | None:
    """The paper's equations 16 and 17: the mean share of I(A; X_S) that the label lacks."""
    estimator = found.games[0].estimator
    floor = NOTHING if estimator.name == "counts" else 1 / (estimator.rows.effective_size * log(2))
    visited = [visit for game in found.games for visit in game.visited]
    visits, players = Counter(size for size, _ in visited), found.games[0].players
    # Sampled orders visit every size equally often, though the middle sizes hold most subsets.
    weight = {size: comb(players, size) / 2**players / count for size, count in visits.items()}
    shares = [
        (weight[size], min(1.0, max(0.0, 1 - values[shared] / values[Quantity.GROUP])))
        for size, values in visited
        if values[Quantity.GROUP] > floor
    ]
    return fsum(w * share for w, share in shares) / fsum(w for w, _ in shares) if shares else None
