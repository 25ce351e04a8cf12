"""Where each model stands against the frontier, which those that beat it may raise."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairbound.analyses.compare.honesty import Examiner
from fairbound.analyses.compare.model import Model
from fairbound.analyses.compare.raising import with_scores
from fairbound.analyses.frontier.curve import Curve
from fairbound.analyses.frontier.levels import Level, default_alphas, levels_at
from fairbound.analyses.result import Interval
from fairbound.solvers.frontier.program import TOLERANCE


@dataclass(frozen=True)
class Placement:
    """A model's shortfall from the unconstrained accuracy, in two parts.

    The `aleatoric_gap` is what the data imposes at the model's own violation. The `epistemic_gap`
    is the rest, from `frontier_accuracy` down to the model, which a better model could close.
    """

    accuracy: Interval
    violation: Interval
    frontier_accuracy: Interval
    aleatoric_gap: Interval
    epistemic_gap: Interval
    raised_frontier: bool
    looks_in_sample: bool


def alphas_through(curve: Curve, models: Sequence[Model]) -> list[float]:
    """The default alphas and each model's violation, so that a chart shows the gaps as stated."""
    return sorted({*default_alphas(curve), *(model.violation.value for model in models)})


def _levels_of(curve: Curve, models: Sequence[Model]) -> list[Level]:
    alphas = alphas_through(curve, models)
    levels = levels_at(curve, alphas)
    return [levels[alphas.index(model.violation.value)] for model in models]


def place(
    curve: Curve, models: Sequence[Model], examiner: Examiner | None
) -> tuple[Curve, list[Placement]]:
    """The frontier, raised by any model that honestly beats it, and each model's place.

    Without an `examiner`, every model is taken to be honest.
    """
    levels = _levels_of(curve, models)
    suspects, raisers = [], []
    for model, level in zip(models, levels, strict=True):
        if examiner and examiner.looks_in_sample(model, level.accuracy):
            suspects.append(model)
        elif model.accuracy.value > level.accuracy.value + TOLERANCE:
            raisers.append(model)
    if raisers:
        honest = [model for model in models if model not in suspects]
        curve = Curve(
            with_scores(curve.estimate, raisers),
            curve.request,
            spare_tiny=curve.judged is not None,
            attained=[(model.violation.value, model.accuracy.value) for model in honest],
        )
        levels = _levels_of(curve, models)
    return curve, [
        Placement(
            model.accuracy,
            model.violation,
            level.accuracy,
            level.cost,
            _epistemic_gap(curve, model, level, is_honest=model not in suspects),
            raised_frontier=model in raisers,
            looks_in_sample=model in suspects,
        )
        for model, level in zip(models, levels, strict=True)
    ]


def _margin(curve: Curve, model: Model) -> float:
    """The gap's sampling error. It is paired, and noise in the violation slides along the curve."""
    reading = curve.at(model.violation.value)
    slope = np.maximum(reading.point.prices, 0).sum()
    return float(curve.margin(reading.terms + slope * model.violation_terms() - model.is_right))


def _epistemic_gap(curve: Curve, model: Model, level: Level, *, is_honest: bool) -> Interval:
    reading, margin = curve.at(model.violation.value), _margin(curve, model)
    gap = level.accuracy.value - model.accuracy.value
    low, high = gap - margin - reading.overstated, gap + margin + reading.understated
    return Interval.around(gap, low, high) if is_honest else Interval(gap, low, high).within(-1, 1)
