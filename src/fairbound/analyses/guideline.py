"""Which measure to read: the guideline of Aldarmini and Nafea's section 16, applied to a table.

The paper gives its conditions in words. The thresholds that make them decidable are ours.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from math import sqrt
from typing import TYPE_CHECKING, Any, Literal, Unpack

import numpy as np

from fairbound.analyses.attribute import Attribution, attribute_of
from fairbound.analyses.fit import Fit, fit_table
from fairbound.analyses.frontier.rates import pair_sums
from fairbound.analyses.frontier.request import check_request
from fairbound.analyses.result import Result
from fairbound.analyses.subset import player_positions, values_of
from fairbound.data import Common, Options
from fairbound.data.rows import Rows
from fairbound.errors import require_known

if TYPE_CHECKING:
    import pandas as pd

Predictor = Literal["trained", "any"]

#: The measures that the diagnostics are read from.
DIAGNOSTIC_MEASURES = ("dp", "dp_shared", "dp_signed", "eo", "accuracy")
#: Only a mean over subsets is needed of this one, so its impacts can be rough.
ROUGH_MEASURES = frozenset({"dp_shared"})
THRESHOLDS = {
    "dependence": 0.1,
    "dependence_p": 0.05,
    "predictability": 0.05,
    "R_A": 0.5,
    "R_X": 0.5,
    "conditioning": 0.1,
    "redundancy": 0.25,
}
_MOST_PROXIES = 12


@dataclass(frozen=True)
class Diagnostics:
    """What the guideline asks of a table. A ratio with nothing to divide by is None.

    `dependence` is Cramér's V between group and label, and `dependence_p` its test.
    `predictability` is the share of the label's entropy that the columns remove, given the group.
    `R_A` and `R_X` are the paper's equations 16 and 17. `conditioning` is how far the `eo` impacts
    lie from the `dp` ones, as a share of those. `redundancy` is the share of what the top proxies
    reveal one by one that they do not add together.
    """

    dependence: float
    dependence_p: float
    predictability: float
    R_A: float | None
    R_X: float | None
    conditioning: float | None
    redundancy: float | None

    def reaches(self, name: str) -> bool:
        """Whether this diagnostic is at or above its threshold."""
        return bool((getattr(self, name) or 0.0) >= THRESHOLDS[name])

    @property
    def dependent(self) -> bool:
        """Whether group and label are related, clearly and more than slightly."""
        return self.reaches("dependence") and not self.reaches("dependence_p")


@dataclass(frozen=True)
class Advice:
    """The measure to read for one criterion, and why."""

    measure: str
    reasons: tuple[str, ...]


@dataclass(frozen=True, repr=False)
class Guideline(Result):
    """`advice[criterion]`, for the criteria asked and then for the paper's two."""

    kind = "guideline"
    fairness: tuple[str, ...]
    predictor: Predictor
    advice: Mapping[str, Advice]
    cautions: tuple[str, ...]
    diagnostics: Diagnostics

    @property
    def measure(self) -> str:
        """The measure to read for the first criterion asked."""
        return self.advice[self.fairness[0]].measure

    def content(self) -> dict[str, Any]:
        return {
            "measure": self.measure,
            "fairness": list(self.fairness),
            "predictor": self.predictor,
            "advice": {
                criterion: {"measure": advice.measure, "reasons": list(advice.reasons)}
                for criterion, advice in self.advice.items()
            },
            "cautions": list(self.cautions),
            "diagnostics": asdict(self.diagnostics),
            "thresholds": dict(THRESHOLDS),
        }

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        rows = [(name, one.measure, " ".join(one.reasons)) for name, one in self.advice.items()]
        return pd.DataFrame(rows, columns=["criterion", "measure", "reasons"])


def guideline(
    data: object,
    *,
    label: str,
    sensitive: str | Sequence[str],
    fairness: str | Sequence[str] = "equalized_odds",
    predictor: Predictor = "trained",
    **options: Unpack[Common],
) -> Guideline:
    """Which measure of discrimination to read for a fairness criterion on this table, and why.

    `predictor` is `"trained"` for a model trained to predict the label, and `"any"` if the columns
    may be put to any use, even a hostile one.

    >>> import fairbound as fb
    >>> fb.guideline(
    ...     fb.datasets.adult(), label="income", sensitive="sex", fairness="demographic_parity",
    ...     predictor="any", features=["relationship", "race"],
    ... ).measure
    'dp'
    """
    criteria = check_request(fairness=fairness).fairness
    require_known("predictor", predictor, ("trained", "any"))
    fit = fit_table(data, Options(label, sensitive, **options))
    impacts = attribute_of(fit, measures=DIAGNOSTIC_MEASURES, rough=ROUGH_MEASURES)
    return guideline_of(fit, impacts, fairness=criteria, predictor=predictor)


def guideline_of(
    fit: Fit, impacts: Attribution, *, fairness: Sequence[str], predictor: Predictor = "trained"
) -> Guideline:
    """The guideline from impacts that include the `DIAGNOSTIC_MEASURES`."""
    found = _diagnose(fit, impacts)
    criteria = dict.fromkeys([*fairness, "demographic_parity", "equalized_odds"])
    advice = {criterion: advise(criterion, predictor, found) for criterion in criteria}
    return Guideline(impacts.about, tuple(fairness), predictor, advice, _cautions(found), found)


def proxies(impacts: Attribution) -> list[str]:
    """The columns that are a finding for `dp` or `eo`, by falling `dp`."""
    dp, eo = impacts.impacts["dp"], impacts.impacts["eo"]
    found = [column for column in dp if dp[column]["finding"] or eo[column]["finding"]]
    return sorted(found, key=lambda column: -dp[column]["value"])


def _diagnose(fit: Fit, impacts: Attribution) -> Diagnostics:
    dp, eo = (np.array([e["value"] for e in impacts.impacts[m].values()]) for m in ("dp", "eo"))
    top = player_positions(fit, proxies(impacts)[:_MOST_PROXIES])
    alone = sum(values_of(fit, [player], "dp")["dp"] for player in top)
    predicted = impacts.totals["accuracy"]
    dependence, chance = _dependence(fit.estimator.rows)
    return Diagnostics(
        dependence=dependence,
        dependence_p=chance,
        predictability=(predicted["low"] > 0) * predicted["value"] / impacts.entropy["label"],
        R_A=impacts.ratios["R_A"] if top else None,
        R_X=impacts.ratios["R_X"] if top else None,
        conditioning=float(np.abs(dp - eo).sum() / dp.sum()) if top and dp.any() else None,
        redundancy=max(1 - values_of(fit, top, "dp")["dp"] / alone, 0.0) if alone else None,
    )


def _dependence(rows: Rows) -> tuple[float, float]:
    """Cramér's V between group and label, and the p-value of Pearson's test."""
    from scipy.special import chdtrc

    joint = pair_sums(rows, rows.weight) / rows.weight.sum()
    independent = np.outer(joint.sum(axis=1), joint.sum(axis=0))
    distance = float(((joint - independent) ** 2 / independent).sum())
    freedom = (joint.shape[0] - 1) * (joint.shape[1] - 1)
    chance = float(chdtrc(freedom, distance * rows.effective_size))
    return sqrt(distance / (min(joint.shape) - 1)), chance


def advise(criterion: str, predictor: Predictor, found: Diagnostics) -> Advice:
    """The guideline itself."""
    if criterion == "demographic_parity":
        return _for_parity(predictor, found)
    reasons = [
        "Equalized odds compares people who have the same label, and eo is the measure that does."
    ]
    if criterion != "equalized_odds":
        reasons.insert(0, "The guideline does not cover this criterion; equalized odds is nearest.")
    if found.conditioning is not None and not found.reaches("conditioning"):
        reasons.append(
            f"Here knowing the label moves the impacts by only {found.conditioning:.0%}, so "
            "dp_signed is also worth reading: it shows columns whose removal could widen a gap."
        )
    return Advice("eo", tuple(reasons))


def _for_parity(predictor: Predictor, found: Diagnostics) -> Advice:
    general = "dp counts all that the columns reveal of the group, whatever a model does with it."
    if predictor == "any":
        return Advice("dp", ("The columns may be put to any use.", general))
    if found.R_A is None or found.R_X is None:
        return Advice("dp", ("No column was found to carry information on the group.", general))
    if not found.reaches("predictability"):
        first = "The columns say little about the label, which dp_signed relies on."
    elif found.reaches("R_X"):
        first = (
            f"Much of what the group says about the columns is absent from the label (R_X = "
            f"{found.R_X:.2f}). A model could still pick that up, and dp_signed would miss it."
        )
    else:
        fits = (
            "The label can be predicted, and it holds most of what the group says about the "
            f"columns (R_X = {found.R_X:.2f})."
        )
        signed = "dp_signed then also shows the columns whose removal could widen the gap."
        return Advice("dp_signed", (fits, signed))
    if not found.dependent:
        weak = "Group and label are weakly related at most, so dp_shared would be near zero."
        return Advice("dp", (first, weak, general))
    if found.reaches("R_A"):
        second = (
            f"Much of what the columns reveal of the group is absent from the label too (R_A = "
            f"{found.R_A:.2f}), so dp would overstate what a model trained on that label uses."
        )
        third = "Group and label are related, and dp_shared finds the columns that share in that."
        return Advice("dp_shared", (first, second, third))
    second = (
        f"The label holds most of what the columns reveal of the group (R_A = {found.R_A:.2f})."
    )
    return Advice("dp", (first, second, general))


def _cautions(found: Diagnostics) -> tuple[str, ...]:
    if not found.reaches("redundancy"):
        return ()
    return (
        f"The top proxies overlap: {found.redundancy:.0%} of what they reveal one by one is "
        "repeated. Columns that repeat each other split their impact, so a small impact does not "
        "clear a column, and dropping one may change little.",
    )
