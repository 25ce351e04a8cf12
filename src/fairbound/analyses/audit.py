"""Every analysis of one table, from one read, one fit and one pass over the subsets."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

from fairbound.analyses.arguments import check_share
from fairbound.analyses.attribute import Attribution, attribute_of
from fairbound.analyses.compare import Comparison, compare_of
from fairbound.analyses.fit import fit_table
from fairbound.analyses.frontier import Frontier, check_request, frontier_of
from fairbound.analyses.guideline import (
    DIAGNOSTIC_MEASURES,
    ROUGH_MEASURES,
    Guideline,
    guideline_of,
    proxies,
)
from fairbound.analyses.interactions import Interactions, interactions_of
from fairbound.analyses.measures import named_measures
from fairbound.analyses.profile import profile_of
from fairbound.analyses.provenance import provenance_of
from fairbound.analyses.result import Result, in_plain_words, warnings_of
from fairbound.analyses.search import Search, search_of
from fairbound.analyses.subset import player_positions
from fairbound.analyses.whatif import WhatIf, whatif_of
from fairbound.data import Common, Options
from fairbound.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_PROXIES_SHOWN = 4
_PROXIES_DROPPED = 8


@dataclass(frozen=True, repr=False)
class Audit(Result):
    """Each part is the result that its own function gives. `compare` needs predictions."""

    kind = "audit"
    profile: Mapping[str, Any]
    attribution: Attribution
    frontier: Frontier
    frontier_with_group: Frontier
    guideline: Guideline
    whatif: WhatIf
    search: Search
    interactions: Interactions
    compare: Comparison | None
    provenance: Mapping[str, Any]

    def content(self) -> dict[str, Any]:
        blind = self.frontier.content()
        return {
            "profile": dict(self.profile),
            **self.attribution.content(),
            "points": blind["points"],
            "frontier": blind,
            "frontier_with_group": self.frontier_with_group.content(),
            "guideline": self.guideline.content(),
            "whatif": self.whatif.content(),
            "search": self.search.content(),
            "interactions": self.interactions.content()["interactions"],
            "leading": list(self.interactions.leading),
            "compare": None if self.compare is None else self.compare.content(),
            "provenance": dict(self.provenance),
        }

    def to_dict(self) -> dict[str, Any]:
        """The whole audit as plain JSON values, with its findings in words under `summary`."""
        document = super().to_dict()
        return {**document, "summary": in_plain_words(document)}

    def to_frame(self) -> "pd.DataFrame":
        """The impacts. The other parts have frames of their own."""
        return self.attribution.to_frame()


def audit(
    data: object,
    *,
    label: str,
    sensitive: str | Sequence[str],
    fairness: str | Sequence[str] = "equalized_odds",
    alphas: float | Iterable[float] | None = None,
    limits: Mapping[str, float] | None = None,
    measures: str | Sequence[str] = (),
    keep: Sequence[str] = (),
    predictions: Sequence[str] = (),
    threshold: float = 0.5,
    exempt: Sequence[str] = (),
    **options: Unpack[Common],
) -> Audit:
    """Audit a table: which columns carry the group, what fairness costs, and what would help.

    `to_html("report.html")` then writes one page for a review board.

    Parameters
    ----------
    fairness, alphas, limits
        As for `frontier`, which is solved both without and with sight of the group.
    measures
        Measures to add to the five that the report reads. Naming `dp_shared` sharpens it.
    keep
        Columns that the search for other column sets may not drop.
    predictions, threshold, exempt
        As for `compare`, to place models on the frontier.

    Examples
    --------
    >>> import fairbound as fb
    >>> result = fb.audit(
    ...     fb.datasets.adult(), label="income", sensitive="sex", features=["relationship", "race"]
    ... )
    >>> result.attribution.findings
    ['relationship', 'race']
    >>> "<svg" in result.to_html()
    True
    """
    request = check_request(fairness=fairness, alphas=alphas, limits=limits)
    criteria, threshold = request.fairness, check_share("threshold", threshold)
    added = [measure.name for measure in named_measures(measures)] if measures else []
    keep, exempt, predictions = (_listed(names) for names in (keep, exempt, predictions))
    if exempt and not predictions:
        raise InputError("exempt applies to models. Name their columns with predictions.")
    common = Options(label, sensitive, **options)
    fit = fit_table(data, common, predictions=predictions, check=request.check_size)
    player_positions(fit, [*keep, *exempt])

    rough = ROUGH_MEASURES.difference(added)
    impacts = attribute_of(fit, measures=[*DIAGNOSTIC_MEASURES, *added], rough=rough)
    top = proxies(impacts)
    blind = frontier_of(fit, **vars(request))
    aware = frontier_of(
        fit,
        fairness=criteria,
        alphas=[point.alpha for point in blind.points],
        limits=request.limits,
        use_sensitive=True,
    )
    advice = guideline_of(fit, impacts, fairness=criteria)
    dropped = whatif_of(fit, drop=_scenarios(top, impacts))
    gap = "dp_gap" if criteria[0] == "demographic_parity" else "eo_gap"
    sets = search_of(fit, gap=gap, keep=keep)
    pairs = interactions_of(fit)
    parts: list[Result] = [impacts, blind, aware, dropped, sets, pairs]
    models = None
    if predictions:
        models = compare_of(
            fit, fairness=criteria, threshold=threshold, exempt=exempt, source=(data, predictions)
        )
        parts.append(models)

    asked = {
        "fairness": list(criteria),
        "alphas": list(request.alphas or ()),
        "limits": dict(request.limits),
        "measures": added,
        "keep": keep,
        "predictions": predictions,
        "exempt": exempt,
    }
    own = {name: value for name, value in asked.items() if value}
    return Audit(
        about={**fit.about(), "warnings": warnings_of(parts)},
        profile=profile_of(fit.dataset, top[:_PROXIES_SHOWN]),
        attribution=impacts,
        frontier=blind,
        frontier_with_group=aware,
        guideline=advice,
        whatif=dropped,
        search=sets,
        interactions=pairs,
        compare=models,
        provenance=provenance_of(data, fit, own | ({"threshold": threshold} if models else {})),
    )


def _listed(names: Any) -> Any:
    """A list of names, or the mapping that `predictions` may be."""
    if isinstance(names, Mapping):
        return dict(names)
    return [names] if isinstance(names, str) else [] if names is None else list(map(str, names))


def _scenarios(top: Sequence[str], impacts: Attribution) -> list[list[str]]:
    """Each top proxy alone, and the first three together. Without proxies, the nearest to one."""
    dp = impacts.impacts["dp"]
    alone = top[:_PROXIES_DROPPED] or [max(dp, key=lambda column: dp[column]["high"])]
    together = [list(top[:3])] if 1 < len(top[:3]) < len(dp) else []
    return [*([column] for column in alone), *together]
