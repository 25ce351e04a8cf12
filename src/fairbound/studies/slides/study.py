"""Run the slides' experiments under both protocols."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from fairbound.analyses.fit import fit_table
from fairbound.analyses.result import Result
from fairbound.data import Options
from fairbound.data.rows import Rows
from fairbound.errors import InputError, listed
from fairbound.estimators.counts import Counts
from fairbound.files import PathLike
from fairbound.solvers.frontier import FrontierSolver, violation
from fairbound.studies.impact.jobs import Record, run_jobs
from fairbound.studies.interventions.plan import Plan, check_plan
from fairbound.studies.interventions.study import USUAL
from fairbound.studies.interventions.sweep import Sweep, curve_of, sweep
from fairbound.studies.missingness import gaps
from fairbound.studies.missingness.study import swept
from fairbound.studies.people import one_row_each
from fairbound.studies.slides.published import published
from fairbound.studies.slides.tables import SlideTable, adult_table, compas_table

if TYPE_CHECKING:
    import pandas as pd

FIGURES = (1, 2, 3)
_ALPHAS = (0, 0.005, 0.01, 0.02, 0.03, 0.04, 0.06, 0.08, 0.1, 0.15, 0.2, 0.3)
_GAP_RATES = (0.1, 0.5, 0.7)
_OTHER_GAP_RATE = 0.1
# The authors score on resamples of this share of the rows.
_RESAMPLED_SHARE = 0.3
_RESAMPLES = 1000
_DRAWS = 21


@dataclass(frozen=True, repr=False)
class Slides(Result):
    """Each of the `runs` is one frontier and its outcomes, in one panel of one figure."""

    kind = "slides"
    runs: Sequence[dict[str, Any]]

    def content(self) -> dict[str, Any]:
        return {"runs": list(self.runs)}

    def to_frame(self) -> "pd.DataFrame":
        """One row for each outcome of each run."""
        import pandas as pd

        keys = ["figure", "table", "held_out", "missing"]
        return pd.json_normalize(list(self.runs), "outcomes", keys)


def slides(
    *,
    compas: PathLike | None = None,
    adult: PathLike | None = None,
    figures: Iterable[int] = FIGURES,
    methods: Sequence[str] | None = None,
    tolerances: Iterable[float] | None = None,
    seed: int = 0,
) -> Slides:
    """The figures of Wang, He, Gao and Calmon (NeurIPS 2023), as published and on held-out rows.

    `compas` is ProPublica's file or the authors' table, and is left out if not given. `adult` is
    the authors' table, which by default is rebuilt from the bundled data. `methods` keeps only
    these of each figure's methods; Reduction takes nearly all of the time.

    >>> in_sample, held_out = slides(figures=[1], methods=[]).runs
    >>> round(in_sample["frontier"]["points"][0]["accuracy"], 4)
    0.8279
    """
    figures = sorted(set(figures))
    if not figures or not set(figures) <= set(FIGURES):
        raise InputError(f"figures must be among {listed(FIGURES)}, not {figures}.")
    plan = check_plan(
        methods=methods, usual=USUAL, model=None, fairness="equalized_odds", alphas=_ALPHAS,
        tolerances=tolerances, use_sensitive=True, held_out=False,
    )  # fmt: skip
    tables = [adult_table(adult), *([] if compas is None else [compas_table(compas)])]
    jobs = [
        {"table": table, "plan": replace(plan, held_out=held_out), "figures": figures, "seed": seed}
        for table in tables
        for held_out in (False, True)
    ]
    panels = run_jobs(_panel, jobs, folder=None, description="Redrawing the figures")
    runs = [run for panel in panels for run in panel["runs"]]
    notes = [f"Skipped: {reason}" for reason in plan.obstacles(labels=2).values()]
    if compas is None:
        notes.append("COMPAS is left out, because no compas= file was given.")
    inputs = [Path(path).expanduser() for path in (compas, adult) if path is not None]
    return Slides({"seed": seed, "inputs": inputs, "warnings": notes}, runs)


def _panel(table: SlideTable, plan: Plan, figures: Sequence[int], seed: int) -> Record:
    """One table's runs under one protocol. Those that follow the authors' have their figures."""
    runs = [
        {"table": table.name, "held_out": plan.held_out, **run}
        for run in _runs(table, plan, figures, seed)
    ]
    if not plan.held_out:
        for run in runs:
            run["authors"] = published(table.name, run["figure"], run["missing"])
    return {"runs": runs}


def _runs(
    table: SlideTable, plan: Plan, figures: Sequence[int], seed: int
) -> Iterator[dict[str, Any]]:
    *_, sensitive, label = table.frame.columns
    options = Options(
        label, sensitive, estimator="crossfit" if plan.held_out else "counts", binning="none",
        seed=seed,
    )  # fmt: skip
    fit = fit_table(table.frame, options)
    rng = np.random.default_rng(seed)
    people, _ = one_row_each(fit.dataset.rows(), rng)
    forest = table.forest

    def planned(model: Any, *shown: str) -> Plan:
        return replace(plan, model=model, methods=tuple(m for m in plan.methods if m in shown))

    def record(figure: int, found: Sweep, missing: float | None = None) -> dict[str, Any]:
        run: dict[str, Any] = {"figure": figure, "missing": missing, **found.to_dict()}
        for entry, outcome in zip(run["outcomes"], found.outcomes, strict=True):
            shares = outcome.confusion.ravel().clip(0)
            size = round(_RESAMPLED_SHARE * len(people))
            drawn = rng.multinomial(size, shares / shares.sum(), _RESAMPLES).astype(np.float64)
            tables = drawn.reshape(-1, *outcome.confusion.shape)
            entry["resampled_violation"] = float(violation(tables, "equalized_odds", 1).mean())
        return run

    if 1 in figures:
        # A tree grown in full predicts each cell's own frequencies: Bayes's rule for these rows.
        tree = planned(DecisionTreeClassifier(), "base", "reduction", "fair_projection")
        yield record(1, sweep(fit, curve_of(fit, plan), people, tree))
    if 2 in figures:
        yield record(2, sweep(fit, curve_of(fit, plan), people, replace(plan, model=forest)))
    if 3 in figures:
        donors = gaps.donors(people, "mode", table.fill)
        for rate in _GAP_RATES:
            rates = np.where(np.array(people.groups) == table.gapped, rate, _OTHER_GAP_RATE)
            draws = (
                gaps.imputed(people, gaps.hidden_by(people, rates, seed + draw), donors)
                for draw in range(_DRAWS)
            )
            run = record(3, swept(fit, next(draws), planned(forest, "base", "reduction"))[1], rate)
            yield run if plan.held_out else {**run, "other_draws": _mean_frontier(draws)}


def _mean_frontier(tables: Iterable[Rows]) -> dict[str, Any]:
    """The counted frontier, averaged over these tables, with the lowest and highest of them.

    One draw of the gaps moves it by about half a point on a table of COMPAS's size.
    """
    alphas = [*_ALPHAS, 1]
    solvers = (
        FrontierSolver(Counts(rows).best_estimate().seeing_group().fitted) for rows in tables
    )
    curves = np.array([[point.accuracy for point in solver.curve(alphas)] for solver in solvers])
    points = [
        {"alpha": alpha, "accuracy": sum(own) / len(own), "low": min(own), "high": max(own)}
        for alpha, own in zip(alphas, curves.T.tolist(), strict=True)
    ]
    ends = {"strictest": points[0]["accuracy"], "unconstrained": points[-1]["accuracy"]}
    return {"draws": len(curves), **ends, "points": points}
