"""The public `missingness` function and its result."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from fairbound.analyses.arguments import check_share
from fairbound.analyses.fit import Fit, fit_table
from fairbound.analyses.frontier.curve import Curve
from fairbound.analyses.frontier.levels import levels_at
from fairbound.analyses.result import Result
from fairbound.arrays import Flags
from fairbound.data import Common, Options
from fairbound.data.rows import Rows
from fairbound.errors import InputError, listed, require_known
from fairbound.estimators.choice import fit_estimator
from fairbound.studies.interventions.plan import Plan, check_plan
from fairbound.studies.interventions.sweep import Sweep, curve_of, sweep
from fairbound.studies.missingness import gaps
from fairbound.studies.people import one_row_each

if TYPE_CHECKING:
    import pandas as pd

Rates = Mapping[str, float] | Sequence[float]
ALPHAS = (0.0, 0.01, 0.02, 0.05, 0.1, 0.2)


@dataclass(frozen=True)
class Scenario:
    """One version of the table, whose gaps are `kept` as a value or `imputed`.

    `rates` were injected, and `missing` is each group's share of gaps, real ones included.
    For an imputed table, `cost` holds the accuracy lost against keeping the same gaps, at each
    alpha and then unconstrained (alpha 1), with a paired 95% interval.
    """

    rates: Mapping[str, float]
    treatment: str
    missing: Mapping[str, float]
    sweep: Sweep
    cost: Sequence[Mapping[str, float]] = ()

    def to_dict(self) -> dict[str, Any]:
        return {
            "rates": dict(self.rates),
            "treatment": self.treatment,
            "missing": dict(self.missing),
            **self.sweep.to_dict(),
            "imputation_cost": [dict(entry) for entry in self.cost],
        }


@dataclass(frozen=True, repr=False)
class Missingness(Result):
    """The first of the `scenarios` is the table as given."""

    kind = "missingness"
    plan: Plan
    impute: str
    scenarios: tuple[Scenario, ...]

    def content(self) -> dict[str, Any]:
        scenarios = [scenario.to_dict() for scenario in self.scenarios]
        return {**self.plan.to_dict(), "impute": self.impute, "scenarios": scenarios}

    def to_frame(self) -> "pd.DataFrame":
        """One row for each scenario and alpha."""
        import pandas as pd

        frames = []
        for scenario in self.scenarios:
            frame = scenario.sweep.frontier.to_frame()[["alpha", "accuracy", "low", "high"]]
            rates = ", ".join(f"{group}={rate:g}" for group, rate in scenario.rates.items())
            frame.insert(0, "treatment", scenario.treatment)
            frame.insert(0, "injected", rates)
            cost = {entry["alpha"]: entry["value"] for entry in scenario.cost}
            frames.append(frame.assign(imputation_cost=frame.alpha.map(cost)))
        return pd.concat(frames, ignore_index=True)


def missingness(
    data: object,
    *,
    label: str,
    sensitive: str | Sequence[str],
    rates: Rates | Sequence[Rates] = (),
    impute: str = "mode",
    fill: Mapping[str, object] | None = None,
    methods: str | Sequence[str] | None = None,
    model: Any = None,
    fairness: str | Sequence[str] = "equalized_odds",
    alphas: float | Iterable[float] = ALPHAS,
    tolerances: float | Iterable[float] | None = None,
    use_sensitive: bool = True,
    held_out: bool = True,
    **options: Unpack[Common],
) -> Missingness:
    """The frontier with gaps in the features kept as a value, and with them imputed.

    It studies the table's own gaps, and further ones injected at each of the `rates`.

    Parameters
    ----------
    rates
        For each scenario, the chance that a feature value is hidden in each group: a mapping,
        in which groups that are not named lose nothing, or a list in the order of the groups.
    impute
        `mode`, `median` or `mean` for numbers, taken before any gap is injected. Categories
        always take their mode.
    fill
        The value to impute in chosen columns instead.
    methods, model, tolerances, use_sensitive, held_out
        As in `interventions`, for the table as given and each imputed one. By default the base
        model and `fair_classifier` run, and with `methods=[]` none does.

    Examples
    --------
    >>> import fairbound as fb
    >>> result = fb.missingness(
    ...     fb.datasets.adult(), label="income", sensitive="sex", rates={"Female": 0.7},
    ...     features=["education", "relationship"], methods=[], alphas=[0],
    ... )
    >>> result.to_frame().treatment.tolist()
    ['kept', 'kept', 'imputed']
    """
    plan = check_plan(
        methods=methods, usual=["fair_classifier"], model=model, fairness=fairness, alphas=alphas,
        tolerances=tolerances, use_sensitive=use_sensitive, held_out=held_out,
    )  # fmt: skip
    require_known("imputation", impute, gaps.IMPUTATIONS)
    asked = _listed_rates(rates)
    fit = fit_table(data, Options(label, sensitive, **options), check=plan.check_size)
    people, notes = one_row_each(fit.dataset.rows(), np.random.default_rng(fit.options.seed))
    injected = [_by_group(own, people.groups) for own in asked]
    if not injected and not gaps.gaps_of(people).any():
        raise InputError(
            "No feature has a missing value, so give rates= to inject some, such as "
            f"{{{people.groups[0]!r}: 0.5, {people.groups[1]!r}: 0.1}}."
        )
    donors = gaps.donors(people, impute, fill or {})
    scenarios = tuple(_scenarios(fit, people, plan, injected, donors))
    notes += [text for scenario in scenarios for text in scenario.sweep.warnings]
    return Missingness(
        {**fit.about(), "warnings": [*dict.fromkeys(notes)]}, plan, impute, scenarios
    )


def _scenarios(
    fit: Fit, people: Rows, plan: Plan, injected: Sequence[Mapping[str, float]], donors: list[int]
) -> Iterator[Scenario]:
    real = gaps.gaps_of(people)
    for rates in [{}, *injected]:
        hidden: Flags = real
        if rates:
            hidden = real | gaps.hidden_by(people, np.array([*rates.values()]), fit.options.seed)
        shares = gaps.gap_shares(people, hidden)
        shares = {g: share for g, share in shares.items() if g not in fit.dataset.withheld.groups}
        frontier_only = replace(plan, methods=()) if rates else plan
        kept, kept_sweep = swept(fit, gaps.with_gaps(people, hidden), frontier_only)
        yield Scenario(rates, "kept", shares, kept_sweep)
        if rates or hidden.any():
            filled, filled_sweep = swept(fit, gaps.imputed(people, hidden, donors), plan)
            yield Scenario(rates, "imputed", shares, filled_sweep, _cost(kept, filled))


def swept(fit: Fit, people: Rows, plan: Plan) -> tuple[Curve, Sweep]:
    """Another version of the fit's table, under the same estimator, bins and folds."""
    fit = replace(fit, estimator=fit_estimator(fit.estimator.name, people, fit.options.seed))
    curve = curve_of(fit, plan)
    return curve, sweep(fit, curve, people, plan)


def _cost(kept: Curve, filled: Curve) -> list[dict[str, float]]:
    """Both curves score the same people, so most of their sampling error cancels."""
    alphas = [*dict.fromkeys([*(kept.request.alphas or ()), 1.0])]
    costs = []
    levels = zip(alphas, levels_at(kept, alphas), levels_at(filled, alphas), strict=True)
    for alpha, with_gaps, without in levels:
        first, second = kept.at(alpha), filled.at(alpha)
        value = with_gaps.accuracy.value - without.accuracy.value
        margin = float(kept.margin(first.terms - second.terms))
        # Marked gaps split the cells further, so counting flatters that table more.
        flattery = first.overstated - second.overstated
        low, high = value - margin - max(flattery, 0), value + margin - min(flattery, 0)
        costs.append({"alpha": alpha, "value": value, "low": low, "high": high})
    return costs


def _listed_rates(rates: Any) -> list[Any]:
    """One scenario or several, as a list whose rates are all shares."""

    def is_scenario(own: object) -> bool:
        return isinstance(own, Iterable) and not isinstance(own, str)

    if not is_scenario(rates):
        raise InputError(f"rates must give each group's rate, as {{'a': 0.5}} does, not {rates!r}.")
    asked = list(rates)
    if isinstance(rates, Mapping) or not all(map(is_scenario, asked)):
        asked = [rates]
    for own in asked:
        for rate in own.values() if isinstance(own, Mapping) else own:
            check_share("Each of rates", rate)
    return asked


def _by_group(rates: Rates, groups: Sequence[str]) -> dict[str, float]:
    if isinstance(rates, Mapping):
        named = {str(group): float(rate) for group, rate in rates.items()}
        for group in named:
            require_known("group", group, groups)
        return dict.fromkeys(groups, 0.0) | named
    if len(rates) != len(groups):
        raise InputError(f"rates needs one rate for each of {listed(groups)}, not {len(rates)}.")
    return dict(zip(groups, map(float, rates), strict=True))
