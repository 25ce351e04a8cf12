"""The public `interventions` function and its result."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from fairbound.analyses.fit import fit_table
from fairbound.analyses.result import Result
from fairbound.data import Common, Options
from fairbound.studies.interventions.methods import METHODS
from fairbound.studies.interventions.plan import Plan, check_plan
from fairbound.studies.interventions.sweep import Sweep, curve_of, sweep
from fairbound.studies.people import one_row_each

if TYPE_CHECKING:
    import pandas as pd

USUAL = tuple(name for name in METHODS if name != "fair_projection_drawn")


@dataclass(frozen=True, repr=False)
class Interventions(Result):
    """`sweep.outcomes` holds each method at each setting, and `sweep.frontier` the frontier."""

    kind = "interventions"
    plan: Plan
    sweep: Sweep

    def content(self) -> dict[str, Any]:
        return {**self.plan.to_dict(), **self.sweep.to_dict()}

    def to_frame(self) -> "pd.DataFrame":
        """One row for each method and setting."""
        import pandas as pd

        return pd.DataFrame([outcome.to_dict() for outcome in self.sweep.outcomes])


def interventions(
    data: object,
    *,
    label: str,
    sensitive: str | Sequence[str],
    methods: str | Sequence[str] | None = None,
    model: Any = None,
    fairness: str | Sequence[str] = "equalized_odds",
    tolerances: float | Iterable[float] | None = None,
    use_sensitive: bool = True,
    held_out: bool = True,
    **options: Unpack[Common],
) -> Interventions:
    """Train published fairness interventions on a table, and place each against its frontier.

    Parameters
    ----------
    methods
        Any of `reduction`, `fair_projection`, `eq_odds`, `cal_eq_odds`, `lev_eq_opp` and
        `fair_classifier`, which by default all run where they can, and `fair_projection_drawn`.
        The base model always runs.
    model
        A scikit-learn classifier with `predict_proba`, or its name. By default, small boosting.
    tolerances
        The settings of the methods that have one. Each has its own by default, and reads them in
        its own way, so compare the measured violations.
    use_sensitive
        Whether the models and the frontier see the group. Most of the methods must.
    held_out
        Score each row with models trained on the other two of three folds. Otherwise train and
        score on all rows.

    Examples
    --------
    >>> import fairbound as fb
    >>> result = fb.interventions(
    ...     fb.datasets.adult(), label="income", sensitive="sex", methods="lev_eq_opp",
    ...     features=["education", "relationship"], model="LogisticRegression",
    ... )
    >>> result.to_frame().title.tolist()
    ['Base model', 'LevEqOpp']
    """
    plan = check_plan(
        methods=methods, usual=USUAL, model=model, fairness=fairness, tolerances=tolerances,
        use_sensitive=use_sensitive, held_out=held_out,
    )  # fmt: skip
    fit = fit_table(data, Options(label, sensitive, **options), check=plan.check_size)
    people, sampled = one_row_each(fit.dataset.rows(), np.random.default_rng(fit.options.seed))
    found = sweep(fit, curve_of(fit, plan), people, plan)
    return Interventions({**fit.about(), "warnings": [*found.warnings, *sampled]}, plan, found)
