"""Run the interventions on one table, and place each against its frontier."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairbound.analyses.fit import Fit
from fairbound.analyses.frontier import Frontier
from fairbound.analyses.frontier.curve import Curve
from fairbound.analyses.frontier.levels import default_alphas, levels_at
from fairbound.analyses.frontier.rates import measured_violation
from fairbound.analyses.frontier.result import describe, spares_tiny
from fairbound.analyses.intervals import Z95
from fairbound.analyses.result import Interval
from fairbound.arrays import Floats
from fairbound.data.rows import Rows
from fairbound.progress import progress_bar
from fairbound.solvers.frontier import accuracy, row_confusion
from fairbound.studies.interventions.methods import METHODS
from fairbound.studies.interventions.plan import Plan
from fairbound.studies.interventions.trial import FOLDS, trials


@dataclass(frozen=True, eq=False)
class Outcome:
    """One method at one setting, scored by its expected decisions on every row.

    `frontier_accuracy` is the frontier at this very violation. `confusion` is
    [group, label, prediction].
    """

    method: str
    setting: str
    violation: Interval
    accuracy: Interval
    frontier_accuracy: float
    confusion: Floats

    @property
    def epistemic_gap(self) -> float:
        """The accuracy that a better method could add at the same violation."""
        return self.frontier_accuracy - self.accuracy.value

    def to_dict(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "title": METHODS[self.method].title,
            "setting": self.setting,
            "violation": self.violation.value,
            "violation_low": self.violation.low,
            "violation_high": self.violation.high,
            "accuracy": self.accuracy.value,
            "low": self.accuracy.low,
            "high": self.accuracy.high,
            "frontier_accuracy": self.frontier_accuracy,
            "epistemic_gap": self.epistemic_gap,
        }


@dataclass(frozen=True)
class Sweep:
    """A table's frontier, the methods' outcomes on it, and what the run had to warn of."""

    frontier: Frontier
    outcomes: tuple[Outcome, ...]
    warnings: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return {
            "frontier": self.frontier.content(),
            "outcomes": [outcome.to_dict() for outcome in self.outcomes],
        }


def curve_of(fit: Fit, plan: Plan) -> Curve:
    """The frontier that the plan's methods are measured against."""
    return Curve(fit.estimator.best_estimate(), plan.request, spare_tiny=spares_tiny(fit))


def sweep(fit: Fit, curve: Curve, people: Rows, plan: Plan) -> Sweep:
    """Run the plan on `people`, which are the fit's rows with one person each."""
    skipped = plan.obstacles(len(people.labels))
    names = [name for name in plan.methods if name not in skipped]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        decided = _decisions(people, names, plan, fit.options.seed) if names else {}
    # Where several rules are optimal, the one found depends on the alphas that were solved before.
    # So the curve comes first, and is the same whichever methods ran.
    frontier = describe(fit, curve, plan.request.alphas or default_alphas(curve))
    scored = {key: _scored(decisions, people, curve) for key, decisions in decided.items()}
    # Read together, so that a wider violation never meets a lower frontier.
    levels = levels_at(curve, [gap.value for gap, _, _ in scored.values()])
    outcomes = [
        Outcome(*key, gap, reached, level.accuracy.value, confusion)
        for (key, (gap, reached, confusion)), level in zip(scored.items(), levels, strict=True)
    ]
    said = [str(w.message).splitlines()[0] for w in caught if issubclass(w.category, UserWarning)]
    notes = [
        *frontier.about["warnings"],
        *(f"Skipped: {reason}" for reason in skipped.values()),
        *(f"While training: {text}" for text in dict.fromkeys(said)),
    ]
    if outcomes and not plan.held_out:
        notes.append("The models are scored on their own training rows, which flatters them.")
    return Sweep(frontier, tuple(outcomes), tuple(notes))


def _decisions(
    people: Rows, names: list[str], plan: Plan, seed: int
) -> dict[tuple[str, str], Floats]:
    """The decisions [row, prediction] of each method and setting."""
    request, steps = plan.request, len(names) * (FOLDS if plan.held_out else 1)
    splits = trials(
        people, plan.model, held_out=plan.held_out, use_sensitive=request.use_sensitive, seed=seed
    )
    decided: dict[tuple[str, str], Floats] = {}
    with progress_bar("Running the interventions") as advance:
        for done, (trial, name) in enumerate(((t, n) for t in splits for n in names), 1):
            method = METHODS[name]
            tolerances = plan.tolerances or method.tolerances
            for setting, found in method.sweep(trial, request.fairness[0], tolerances):
                whole = decided.setdefault((name, setting), np.zeros((len(people), found.shape[1])))
                whole[trial.test] = found
            advance(done / steps)
    return decided


def _scored(decisions: Floats, people: Rows, curve: Curve) -> tuple[Interval, Interval, Floats]:
    """The violation, the accuracy and the confusion masses."""
    fairness, groups = curve.request.fairness, len(people.groups)
    confusion = row_confusion(people.group, people.label, people.weight, decisions, groups)
    gap = measured_violation(people, confusion, fairness, curve.judged)
    right = float(accuracy(confusion))
    hits = decisions[np.arange(len(people)), people.label]
    margin = Z95 * float(np.sqrt(people.variance_of_mean(hits)))
    return gap, Interval.around(right, right - margin, right + margin), confusion
